import type { JobSpec } from '../engine/declaration/spec';
import { aggregateSpec } from './aggregate/spec';
import { coexpressionSpec } from './coexpression/spec';
import { compactnessSpec } from './compactness/spec';
import { compareSpec } from './compare/spec';
import { detectSpec } from './detect/spec';
import { differentialSpec } from './differential/spec';
import { embeddingSpec } from './embedding/spec';
import { enrichmentSpec } from './enrichment/spec';
import { explainSpec } from './explain/spec';
import { linksSpec } from './links/spec';
import { moduleScoresSpec } from './module_scores/spec';
import { neighbourhoodsSpec } from './neighbourhoods/spec';
import { networkSpec } from './network/spec';
import { optimizeSpec } from './optimize/spec';
import { partitionSpec } from './partition/spec';
import { preservationSpec } from './preservation/spec';
import { refineSpec } from './refine/spec';
import { simulateSpec } from './simulate/spec';
import { traitsSpec } from './traits/spec';
import { trendsSpec } from './trends/spec';

/** The spec of each job, in workflow order. It drives validation, forms, the magic and the docs. */
export const specs = {
  partition: partitionSpec,
  compactness: compactnessSpec,
  detect: detectSpec,
  optimize: optimizeSpec,
  refine: refineSpec,
  compare: compareSpec,
  explain: explainSpec,
  aggregate: aggregateSpec,
  neighbourhoods: neighbourhoodsSpec,
  coexpression: coexpressionSpec,
  network: networkSpec,
  traits: traitsSpec,
  preservation: preservationSpec,
  enrichment: enrichmentSpec,
  module_scores: moduleScoresSpec,
  differential: differentialSpec,
  trends: trendsSpec,
  links: linksSpec,
  embedding: embeddingSpec,
  simulate: simulateSpec,
} satisfies Record<string, JobSpec>;

export type JobName = keyof typeof specs;
