import { log1p } from '../kernels/math';
import { selectTopIndices } from '../preprocess/features';
import { TARGET_LIBRARY_SIZE } from '../preprocess/normalize';
import type { CountStatistics } from '../preprocess/count-statistics';

/**
 * Ranks genes by descending variance of their log-normalized values. Every cell is assumed to have
 * the mean library size, which avoids a second pass over the counts.
 */
export function rankByLogVariance(statistics: CountStatistics, excluded: Int32Array): Int32Array {
  const { cellCount, geneCount, totals } = statistics;
  const scale = (TARGET_LIBRARY_SIZE * cellCount) / totals.reduce((a, b) => a + b);
  const sums = new Float64Array(geneCount);
  const squares = new Float64Array(geneCount);
  const logTable = new Float64Array(1024).map((_, count) => log1p(scale * count));
  statistics.forEachCount((gene, count, frequency) => {
    const value = logTable[count] ?? log1p(scale * count);
    sums[gene] += frequency * value;
    squares[gene] += frequency * value * value;
  });
  const scatter = squares.map((square, gene) => square - (sums[gene] * sums[gene]) / cellCount);
  for (const gene of excluded) scatter[gene] = 0;
  return selectTopIndices(scatter, geneCount);
}
