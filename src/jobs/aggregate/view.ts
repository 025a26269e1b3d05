import { formatCount } from '../../engine/text';
import type { JobView } from '../../figures/job-view';
import type { AggregateOutput } from './types';

export const aggregateView: JobView<AggregateOutput> = {
  describeMethods: ({ output: { metacells, cells } }) =>
    `Counts were summed within ${formatCount(metacells.length, 'metacell')}` +
    (cells.dubious
      ? `, omitting the ${formatCount(cells.dubious, 'cell')} of dubious metacells.`
      : '.'),
};
