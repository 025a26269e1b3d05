import type { JobSchema } from '../engine/declaration/schema';
import { aggregateSchema } from './aggregate/schema';
import { coexpressionSchema } from './coexpression/schema';
import { compactnessSchema } from './compactness/schema';
import { compareSchema } from './compare/schema';
import { detectSchema } from './detect/schema';
import { differentialSchema } from './differential/schema';
import { embeddingSchema } from './embedding/schema';
import { enrichmentSchema } from './enrichment/schema';
import { explainSchema } from './explain/schema';
import { linksSchema } from './links/schema';
import { moduleScoresSchema } from './module_scores/schema';
import { neighbourhoodsSchema } from './neighbourhoods/schema';
import { networkSchema } from './network/schema';
import { optimizeSchema } from './optimize/schema';
import { partitionSchema } from './partition/schema';
import { preservationSchema } from './preservation/schema';
import { simulateSchema } from './simulate/schema';
import { traitsSchema } from './traits/schema';
import { trendsSchema } from './trends/schema';
import type { JobName } from './specs';

/** The stored fields and the tables of each job's output. */
export const schemas: Record<JobName, JobSchema> = {
  partition: partitionSchema,
  compactness: compactnessSchema,
  detect: detectSchema,
  optimize: optimizeSchema,
  refine: detectSchema,
  compare: compareSchema,
  explain: explainSchema,
  aggregate: aggregateSchema,
  neighbourhoods: neighbourhoodsSchema,
  coexpression: coexpressionSchema,
  network: networkSchema,
  traits: traitsSchema,
  preservation: preservationSchema,
  enrichment: enrichmentSchema,
  module_scores: moduleScoresSchema,
  trends: trendsSchema,
  differential: differentialSchema,
  links: linksSchema,
  embedding: embeddingSchema,
  simulate: simulateSchema,
};
