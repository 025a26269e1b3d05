// Describes each gene along cTET: its rank correlation, and a smoothed curve.
import { extent, quantile, sum } from 'd3-array';
import { padToLanes, withArena } from '../../engine/core/kernels/arena';
import { kernels } from '../../engine/core/kernels/wasm';
import { TARGET_LIBRARY_SIZE } from '../../engine/core/preprocess/normalize';
import { fitLine } from '../../engine/core/stats/line';
import { computeAverageRanks } from '../../engine/core/stats/ranks';
import type { JobContext } from '../../engine/execution/context';
import { defineTask } from '../../engine/execution/task';
import type { SummedCounts } from './summed-counts';

/** The number of points of a curve, a multiple of four, and the span of its local regression. */
export const GRID_SIZE = 36;
const SPAN = 0.9;

interface Batch {
  /** Genes by metacells, row-major. */
  readonly counts: Float32Array;
  readonly librarySizes: Float64Array;
  readonly ctetRanks: Float64Array;
  /** Grid points by metacells, with padded rows. */
  readonly smoother: Float32Array;
}

/** The weights of `x` in the tricube-weighted line's value at `center`. They serve every gene. */
function computeSmootherRow(x: Float64Array, center: number): Float64Array {
  const distances = x.map(value => Math.abs(value - center));
  // The margin keeps a positive weight for tied values at the edge of the window.
  const radius = 1.01 * quantile(distances, SPAN)! || Number.EPSILON;
  const weights = distances.map(distance => {
    const u = Math.min(distance / radius, 1);
    const base = 1 - u * u * u;
    return base * base * base;
  });
  const total = sum(weights);
  const mean = sum(weights, (weight, i) => weight * x[i]) / total;
  const variance = sum(weights, (weight, i) => weight * (x[i] - mean) * (x[i] - mean)) / total;
  const leverage = variance > 1e-12 ? (center - mean) / variance : 0;
  return weights.map((weight, i) => (weight / total) * (1 + leverage * (x[i] - mean)));
}

function scaleToUnitRange(curve: Float32Array): void {
  const [low = 0, high = 0] = extent(curve);
  curve.set(curve.map(value => (high > low ? (value - low) / (high - low) : 0.5)));
}

const describeBatch = defineTask('describeTrends', (batch: Batch) =>
  withArena(arena => {
    const { counts, librarySizes, ctetRanks } = batch;
    const { length } = librarySizes;
    const [width, geneCount] = [padToLanes(length), counts.length / length];
    const height = padToLanes(geneCount);
    const [genes, smoother] = [arena.f32(height * width), arena.f32(batch.smoother)];
    const curves = arena.f32(height * GRID_SIZE);
    const values = genes.view;
    const correlations = Array.from({ length: geneCount }, (_, gene) => {
      const row = values.subarray(gene * width, gene * width + length);
      librarySizes.forEach((size, i) => {
        row[i] = (TARGET_LIBRARY_SIZE * counts[gene * length + i]) / size;
      });
      return fitLine(ctetRanks, computeAverageRanks(row)).correlation;
    });
    kernels.log1pAll(genes.ptr, genes.length);
    kernels.multiplyTransposed(genes.ptr, height, smoother.ptr, GRID_SIZE, width, curves.ptr);
    const smoothed = curves.copy(0, geneCount * GRID_SIZE);
    for (let start = 0; start < smoothed.length; start += GRID_SIZE) {
      scaleToUnitRange(smoothed.subarray(start, start + GRID_SIZE));
    }
    return { correlations, smoothed };
  }),
);

/** Returns the grid, and the correlation and curve of each gene of `batches`, in that order. */
export async function computeCurves(
  context: JobContext,
  sums: SummedCounts,
  batches: Int32Array[],
  ctet: Float64Array,
): Promise<{ grid: Float64Array; correlations: number[]; curves: Float32Array[] }> {
  const [low = 0, high = 0] = extent(ctet);
  const grid = new Float64Array(GRID_SIZE).map(
    (_, i) => low + ((high - low) * i) / (GRID_SIZE - 1),
  );
  const width = padToLanes(ctet.length);
  const smoother = new Float32Array(GRID_SIZE * width);
  grid.forEach((center, point) => smoother.set(computeSmootherRow(ctet, center), point * width));
  const input = { librarySizes: sums.librarySizes, ctetRanks: computeAverageRanks(ctet), smoother };
  const parts = await context.map('Smoothing trends', batches, genes =>
    context.run(describeBatch, { ...input, counts: sums.readGenes(genes) }),
  );
  const curves = parts.flatMap(({ correlations, smoothed }) =>
    correlations.map((_, gene) => smoothed.subarray(gene * GRID_SIZE, (gene + 1) * GRID_SIZE)),
  );
  return { grid, correlations: parts.flatMap(part => part.correlations), curves };
}
