import { extent, max, mean, median } from 'd3-array';
import type { JobContext } from '../../../engine/execution/context';
import { defineTask } from '../../../engine/execution/task';
import { withArena } from '../../../engine/core/kernels/arena';
import { log } from '../../../engine/core/kernels/math';
import { kernels } from '../../../engine/core/kernels/wasm';
import { fitLine } from '../../../engine/core/stats/line';
import {
  type BlockColumn,
  forEachAdjacencyBlock,
  mapBlockColumns,
  convertToAdjacency,
  sumConnectivities,
} from './adjacency';
import { BLOCK_SIZE, type Correlations, BLOCK_AREA, TILE_SIZE } from './correlations';
import type { NetworkType, SoftThreshold } from '../types';

/** Consecutive powers differ by one or two. */
const POWERS = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30];
const BIN_COUNT = 10;
export const R_SQUARED_CUT = 0.85;
/** A low power can fit well although the network is dense, which gives one very large module. */
const MAX_MEAN_CONNECTIVITY = 100;

const TILE_AREA = TILE_SIZE * TILE_SIZE;

/** For each power: the contribution of one block column to each gene's connectivity. */
const computeConnectivities = defineTask('connectivities', (column: BlockColumn) =>
  withArena(arena => {
    const [factors, terms] = [arena.f32(TILE_AREA), arena.f32(TILE_AREA)];
    const sums = POWERS.map(() => arena.f64(column.blocks.length * BLOCK_SIZE));
    forEachAdjacencyBlock(arena, column, 1, (adjacency, _, blockIndex) => {
      // A tile stays in the first-level cache through all the powers.
      for (let offset = 0; offset < BLOCK_AREA; offset += TILE_AREA) {
        const first =
          blockIndex * BLOCK_SIZE + TILE_SIZE * Math.floor(offset / (BLOCK_SIZE * TILE_SIZE));
        factors.view.set(adjacency.view.subarray(offset, offset + TILE_AREA));
        terms.view.fill(1);
        POWERS.forEach((power, i) => {
          kernels.raiseAndSum(terms.ptr, factors.ptr, TILE_SIZE, TILE_SIZE, sums[i].at(first));
          // The remaining powers increase by two, so the factors are squared.
          if (power === 10) convertToAdjacency(factors, 'hybrid', 2);
        });
      }
    });
    return sums.map(block => block.copy());
  }),
);

/** Regresses log frequency on log connectivity over equal bins. An empty bin uses its midpoint. */
function fitScaleFreeModel(connectivity: Float64Array): { slope: number; correlation: number } {
  const [low, high] = extent(connectivity) as [number, number];
  const step = (high - low) / BIN_COUNT;
  const counts = new Float64Array(BIN_COUNT);
  const totals = new Float64Array(BIN_COUNT);
  for (const k of connectivity) {
    const bin = Math.min(Math.max(Math.ceil((k - low) / step) - 1, 0), BIN_COUNT - 1);
    counts[bin]++;
    totals[bin] += k;
  }
  return fitLine(
    totals.map((total, bin) => log(total > 0 ? total / counts[bin] : low + (bin + 0.5) * step)),
    counts.map(count => log(count / connectivity.length + 1e-9)),
  );
}

export async function computeSoftThreshold(
  context: JobContext,
  correlations: Correlations,
  type: NetworkType,
): Promise<SoftThreshold> {
  const parts = await mapBlockColumns(
    context,
    'Choosing the power',
    computeConnectivities,
    correlations,
    {
      type,
    },
  );
  const byPower = POWERS.map((_, i) =>
    sumConnectivities(
      correlations.geneCount,
      parts.map(part => part[i]),
    ),
  );
  const fits = byPower.map(fitScaleFreeModel);
  return {
    power: Int32Array.from(POWERS),
    r_squared: Float64Array.from(fits, fit => fit.correlation ** 2),
    slope: Float64Array.from(fits, fit => fit.slope),
    mean_k: Float64Array.from(byPower, k => mean(k)!),
    median_k: Float64Array.from(byPower, k => median(k)!),
    max_k: Float64Array.from(byPower, k => max(k)!),
  };
}

/** Returns the lowest power with a good fit, a negative slope and a low mean connectivity. */
export function selectPower({
  power,
  r_squared,
  slope,
  mean_k,
}: SoftThreshold): number | undefined {
  return power.find(
    (_, i) => r_squared[i] > R_SQUARED_CUT && slope[i] < 0 && mean_k[i] <= MAX_MEAN_CONNECTIVITY,
  );
}

/** The conventional power if none qualifies: higher for fewer metacells, and doubled if signed. */
export function getDefaultPower(type: NetworkType, metacellCount: number): number {
  const unsigned = metacellCount < 20 ? 9 : metacellCount <= 30 ? 8 : metacellCount <= 40 ? 7 : 6;
  return type === 'signed' ? 2 * unsigned : unsigned;
}
