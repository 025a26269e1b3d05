import { sum } from 'd3-array';
import { takeValues } from '../../../../engine/core/matrix/arrays';
import { groupIndicesByCode } from '../../../../engine/core/matrix/factor';
import { type Embedding, selectRows } from '../../../../engine/core/neighbors/points';
import { deriveSeed } from '../../../../engine/core/stats/random';
import type { JobContext } from '../../../../engine/execution/context';
import { mergeGroupLabels } from '../../labels';
import { type CellGroup, getMetacellCount, type Study } from '../../partitioner';
import { computeEffectiveRoundingCv, type Region, TARGET_CV } from './allocation';
import { clusterToEvenDepthTask } from './even-clusters';

const MIN_TOLERANCE = 0.05;
/** Cells are indivisible, so the depth error has a floor of about this fraction of one cell's depth. */
const CELL_GRANULARITY = 0.6;

/** The regions of one group, and the number of metacells allocated to each. */
export interface RegionPlan {
  readonly regions: readonly Region[];
  readonly allocations: readonly number[];
  /** The coefficient of variation of library size that is accepted within a region. */
  readonly tolerance: number;
}

/** Returns a metacell count proportional to the total library size, so that groups share one target depth. */
export function getMetacellCountByDepth(
  { librarySizes }: CellGroup,
  { meanLibrarySize }: Study,
  gamma: number,
): number {
  // Rounding to float32 makes this exactly the cell count if there is only one group.
  const effectiveCellCount = Math.fround(sum(librarySizes) / meanLibrarySize);
  return Math.min(getMetacellCount(effectiveCellCount, gamma), librarySizes.length);
}

/** Returns one region for each microcluster, with its depth in units of `targetDepth`. */
export function createMicroclusterRegions(
  labels: Int32Array,
  microclusterCount: number,
  librarySizes: Float64Array,
  targetDepth: number,
): Region[] {
  return groupIndicesByCode(labels, microclusterCount).map((members, microcluster) => ({
    microclusters: [microcluster],
    cellCount: members.length,
    depth: sum(members, cell => librarySizes[cell]) / targetDepth,
  }));
}

/** Returns the part of `TARGET_CV` that remains after rounding `regions` to whole metacells. */
export function computeTolerance(regions: readonly Region[], metacellCount: number): number {
  const roundingCv = computeEffectiveRoundingCv(regions, metacellCount);
  return Math.max(
    Math.sqrt(Math.max(TARGET_CV * TARGET_CV - roundingCv * roundingCv, 0)),
    MIN_TOLERANCE,
    (CELL_GRANULARITY * metacellCount) / sum(regions, region => region.cellCount),
  );
}

/** Clusters each region to an even depth. `points` and `microclusterLabels` have one row for each cell of `group`. */
export async function clusterRegions(
  context: JobContext,
  { librarySizes, seed }: CellGroup,
  points: Embedding,
  microclusterLabels: Int32Array,
  { regions, allocations, tolerance }: RegionPlan,
): Promise<Int32Array> {
  const regionIndices: number[] = [];
  regions.forEach(({ microclusters }, index) =>
    microclusters.forEach(microcluster => (regionIndices[microcluster] = index)),
  );
  const members = groupIndicesByCode(
    microclusterLabels.map(label => regionIndices[label]),
    regions.length,
  );
  const metacellCount = sum(allocations);
  const regionLabels = await Promise.all(
    members.map(async (cells, index) =>
      allocations[index] === 1
        ? new Int32Array(cells.length)
        : context.run(clusterToEvenDepthTask, {
            points: selectRows(points, cells),
            librarySizes: takeValues(librarySizes, cells),
            clusterCount: allocations[index],
            tolerance,
            seed: deriveSeed(seed, [metacellCount, index]),
          }),
    ),
  );
  return mergeGroupLabels(librarySizes.length, members, regionLabels).codes;
}
