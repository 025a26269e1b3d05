import type { JobView } from '../figures/job-view';
import { ViewRegistry } from '../figures/view-registry';
import { aggregateView } from './aggregate/view';
import { coexpressionView } from './coexpression/view';
import { compactnessView } from './compactness/view';
import { compareView } from './compare/view';
import { detectView } from './detect/view';
import { differentialView } from './differential/view';
import { embeddingView } from './embedding/view';
import { enrichmentView } from './enrichment/view';
import { explainView } from './explain/view';
import { linksView } from './links/view';
import { moduleScoresView } from './module_scores/view';
import { neighbourhoodsView } from './neighbourhoods/view';
import { networkView } from './network/view';
import { optimizeView } from './optimize/view';
import { partitionView } from './partition/view';
import { preservationView } from './preservation/view';
import { refineView } from './refine/view';
import { simulateView } from './simulate/view';
import { traitsView } from './traits/view';
import { trendsView } from './trends/view';
import type { JobName } from './specs';

/** The figures and the methods sentence of each job. Import it only from code that loads lazily. */
export const views = new ViewRegistry({
  partition: partitionView,
  compactness: compactnessView,
  detect: detectView,
  optimize: optimizeView,
  refine: refineView,
  compare: compareView,
  explain: explainView,
  aggregate: aggregateView,
  neighbourhoods: neighbourhoodsView,
  coexpression: coexpressionView,
  network: networkView,
  traits: traitsView,
  preservation: preservationView,
  enrichment: enrichmentView,
  module_scores: moduleScoresView,
  trends: trendsView,
  differential: differentialView,
  links: linksView,
  embedding: embeddingView,
  simulate: simulateView,
} satisfies Record<JobName, JobView<object, object>>);
