import type { JobContext } from '../../execution/context';
import { defineCellTask } from '../../execution/task';
import { exp, log1p } from '../kernels/math';
import type { CountStatistics } from './count-statistics';
import type { Modality } from './features';
import { TARGET_LIBRARY_SIZE } from './normalize';

const computeGeometricMeansTask = defineCellTask(
  'computeGeometricMeans',
  (_: null, { rows, columns, indptr, values }): Float64Array =>
    new Float64Array(rows).map((_, row) => {
      let logSum = 0;
      for (let k = indptr[row]; k < indptr[row + 1]; k++) logSum += log1p(values[k]);
      return logSum > 0 ? exp(logSum / columns) : 0;
    }),
);

/**
 * The divisor of each cell's counts in `logNormalize`, or 0 for an empty cell. It is the library
 * size, except for antibody counts, whose total is dominated by a few markers. Theirs gives the
 * centered log ratio ln(1 + count / g), where g is the cell's geometric mean of 1 + count.
 */
export async function computeSizeFactors(
  context: JobContext,
  { librarySizes }: CountStatistics,
  modality: Modality,
): Promise<Float64Array> {
  if (modality !== 'adt') return librarySizes;
  const geometricMeans = new Float64Array(librarySizes.length);
  await context.scan(
    'Normalizing antibody counts',
    computeGeometricMeansTask,
    () => null,
    (means, cells) => geometricMeans.set(means, cells[0]),
  );
  return geometricMeans.map(mean => TARGET_LIBRARY_SIZE * mean);
}
