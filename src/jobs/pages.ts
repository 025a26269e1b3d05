import { aggregatePage } from './aggregate/page';
import { coexpressionPage } from './coexpression/page';
import { detectPage } from './detect/page';
import { optimizePage } from './optimize/page';
import { partitionPage } from './partition/page';
import { refinePage } from './refine/page';
import type { JobName } from './specs';

/** The jobs that add to the panel's generic form or report page. See src/panel/page.ts. */
export const pages = {
  partition: partitionPage,
  detect: detectPage,
  optimize: optimizePage,
  refine: refinePage,
  aggregate: aggregatePage,
  coexpression: coexpressionPage,
} satisfies Partial<Record<JobName, object>>;
