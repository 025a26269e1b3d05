import type { JobContext } from '../engine/execution/context';
import type { Job, JobOutput } from '../engine/execution/job';
import { aggregate } from './aggregate/run';
import { coexpression } from './coexpression/run';
import { compactness } from './compactness/run';
import { runCompare } from './compare/run';
import { detect } from './detect/run';
import { runDifferential } from './differential/run';
import { runEmbedding } from './embedding/run';
import { enrichment } from './enrichment/run';
import { explain } from './explain/run';
import { runLinks } from './links/run';
import { runModuleScores } from './module_scores/run';
import { neighbourhoods } from './neighbourhoods/run';
import { runNetwork } from './network/run';
import { optimize } from './optimize/run';
import { partition } from './partition/run';
import { preservation } from './preservation/run';
import { refine } from './refine/run';
import { runSimulate } from './simulate/run';
import { traits } from './traits/run';
import { runTrends } from './trends/run';
import type { JobName } from './specs';

const runners: Record<JobName, Job<never, JobOutput>> = {
  partition,
  compactness,
  detect,
  optimize,
  refine,
  compare: runCompare,
  explain,
  aggregate,
  neighbourhoods,
  coexpression,
  network: runNetwork,
  traits,
  preservation,
  enrichment,
  module_scores: runModuleScores,
  trends: runTrends,
  differential: runDifferential,
  links: runLinks,
  embedding: runEmbedding,
  simulate: runSimulate,
};

export function runJob(name: string, input: unknown, context: JobContext): Promise<JobOutput> {
  return runners[name as JobName](input as never, context);
}
