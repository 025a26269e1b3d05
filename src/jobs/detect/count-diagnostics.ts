// Measures, on a sample of cells, whether counts behave as sampled molecules do.
import { maxIndex, mean, range, sum, variance } from 'd3-array';
import { padToLanes, withArena } from '../../engine/core/kernels/arena';
import { log } from '../../engine/core/kernels/math';
import { kernels } from '../../engine/core/kernels/wasm';
import { loadCsr, selectColumns } from '../../engine/core/matrix/arena-csr';
import type { Counts } from '../../engine/core/matrix/csr';
import { logNormalize } from '../../engine/core/preprocess/normalize';
import { defineCellTask } from '../../engine/execution/task';

interface DiagnosticsInput {
  readonly librarySizes: Float64Array;
  /** The even columns in which nearest neighbors are found. Dispersion uses the odd columns. */
  readonly neighborColumns: Int32Array;
  /** Per column: -1 for a rare feature, 1 for an abundant one, and 0 otherwise. */
  readonly abundanceClasses: Int8Array;
}

/** The binomial chi-square of `featureCount` features between a cell and its nearest neighbor. */
export interface PairDispersion {
  readonly chiSquare: number;
  readonly featureCount: number;
}

export interface CountDiagnostics {
  /** The fraction of non-zero values that are not integers. */
  readonly fractionalRate: number;
  readonly pairs: PairDispersion[];
  /** The regression slope of the log total of abundant features on that of rare features. */
  readonly depthSlope: number;
  /** The same slope in the differences between neighbors, which cell types do not affect. */
  readonly neighborDepthSlope: number;
  /** The variance of the log total of rare features, over its Poisson expectation. */
  readonly rareVarianceRatio: number;
}

/** Pair totals above this are pooled when the lower quartile is located. */
const MAX_PAIR_TOTAL = 1023;

/** Each cell's nearest neighbor, by Euclidean distance in log-normalized `neighborColumns`. */
function findNearestNeighbors(counts: Counts, input: DiagnosticsInput): number[] {
  return withArena(arena => {
    const matrix = selectColumns(arena, loadCsr(arena, counts), input.neighborColumns);
    logNormalize(arena, matrix, input.librarySizes);
    const [order, width] = [padToLanes(matrix.rows), padToLanes(matrix.columns)];
    const [dense, gram] = [arena.f32(order * width), arena.f32(order * order)];
    const [indptr, indices, values] = [matrix.indptr.view, matrix.indices.view, matrix.values.view];
    const [denseValues, products] = [dense.view, gram.view];
    const cells = range(matrix.rows);
    for (const cell of cells) {
      for (let k = indptr[cell]; k < indptr[cell + 1]; k++) {
        denseValues[cell * width + indices[k]] = values[k];
      }
    }
    kernels.computeGram(dense.ptr, order, width, gram.ptr);
    return cells.map(cell =>
      maxIndex(cells, other =>
        other === cell
          ? -Infinity
          : 2 * products[cell * order + other] - products[other * (order + 1)],
      ),
    );
  });
}

/** Visits the odd columns that are non-zero in either of two rows. */
function forEachOddColumn(
  { indptr, indices, values }: Counts,
  [first, second]: [number, number],
  visit: (firstCount: number, total: number) => void,
): void {
  for (let a = indptr[first], b = indptr[second]; ;) {
    const columnA = a < indptr[first + 1] ? indices[a] : 0x7fffffff;
    const columnB = b < indptr[second + 1] ? indices[b] : 0x7fffffff;
    const column = Math.min(columnA, columnB);
    if (column === 0x7fffffff) return;
    const firstCount = columnA === column ? values[a++] : 0;
    const secondCount = columnB === column ? values[b++] : 0;
    if (column & 1) visit(firstCount, Math.round(firstCount + secondCount));
  }
}

/**
 * Uses the features whose total in the two cells is at least 2 and in the lower quartile of such
 * totals, because sampling noise exceeds biological variation most at low counts.
 */
function computePairDispersion(
  counts: Counts,
  pair: [number, number],
  librarySizes: Float64Array,
): PairDispersion {
  const p = librarySizes[pair[0]] / (librarySizes[pair[0]] + librarySizes[pair[1]]);
  const frequencies = new Int32Array(MAX_PAIR_TOTAL + 1);
  const chiSquares = new Float64Array(MAX_PAIR_TOTAL + 1);
  let eligibleCount = 0;
  forEachOddColumn(counts, pair, (count, total) => {
    if (total < 2) return;
    const [bin, residual] = [Math.min(total, MAX_PAIR_TOTAL), count - total * p];
    eligibleCount++;
    frequencies[bin]++;
    chiSquares[bin] += (residual * residual) / (total * p * (1 - p));
  });
  let [chiSquare, featureCount] = [0, 0];
  for (let bin = 2; 4 * featureCount < eligibleCount; bin++) {
    chiSquare += chiSquares[bin];
    featureCount += frequencies[bin];
  }
  return { chiSquare, featureCount };
}

export const diagnoseCountsTask = defineCellTask(
  'diagnoseCounts',
  (input: DiagnosticsInput, counts): CountDiagnostics => {
    const { rows, indptr, indices, values } = counts;
    const [rare, abundant] = [new Float64Array(rows).fill(1), new Float64Array(rows).fill(1)];
    let fractionalCount = 0;
    for (let cell = 0; cell < rows; cell++) {
      for (let k = indptr[cell]; k < indptr[cell + 1]; k++) {
        const abundance = input.abundanceClasses[indices[k]];
        if (abundance !== 0) (abundance < 0 ? rare : abundant)[cell] += values[k];
        if (!Number.isInteger(values[k])) fractionalCount++;
      }
    }
    const [x, y] = [rare.map(total => log(total)), abundant.map(total => log(total))];
    const [meanX, meanY] = [mean(x)!, mean(y)!];
    const covariance = sum(x, (value, cell) => (value - meanX) * (y[cell] - meanY)) / (rows - 1);
    const poissonVariance = mean(rare, total => 1 / total)!;
    const neighbors = findNearestNeighbors(counts, input);
    const [dx, dy] = [x, y].map(logs => logs.map((value, cell) => value - logs[neighbors[cell]]));
    return {
      fractionalRate: fractionalCount / indptr[rows],
      pairs: neighbors.map((neighbor, cell) =>
        computePairDispersion(counts, [cell, neighbor], input.librarySizes),
      ),
      depthSlope: covariance / (variance(x)! - poissonVariance),
      neighborDepthSlope:
        sum(dx, (value, cell) => value * dy[cell]) / sum(dx, value => value * value),
      rareVarianceRatio: variance(x)! / poissonVariance,
    };
  },
);
