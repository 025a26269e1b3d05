import type { Options } from '../../engine/declaration/spec';
import { formatCount } from '../../engine/text';
import type { JobView } from '../../figures/job-view';
import { describeEmbeddingOptions } from '../partition/methods';
import type { neighbourhoodsSpec } from './spec';
import type { NeighbourhoodsOutput } from './types';

export const neighbourhoodsView: JobView<
  NeighbourhoodsOutput,
  Options<typeof neighbourhoodsSpec>
> = {
  describeMethods: ({ output, options }) =>
    `Counts were summed within ${formatCount(output.metacells.length, 'neighbourhood')} of ${options.k} cells` +
    `${describeEmbeddingOptions(options)}, any two of which shared at most ${formatCount(options.max_shared, 'cell')} (seed ${options.seed}).`,
};
