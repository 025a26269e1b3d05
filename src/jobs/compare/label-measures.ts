// The measures that need only the labels and the library sizes.
import { mean, sum } from 'd3-array';
import { type Factor, groupIndicesByCode } from '../../engine/core/matrix/factor';
import type { CountStatistics } from '../../engine/core/preprocess/count-statistics';
import { computeMajority } from '../aggregate/majority';
import { type Measurements, MIN_RECALL_PURITY, RARE_FRACTION } from './measures';

export function measureSizes(
  members: Int32Array[],
  { librarySizes, cellCount }: CountStatistics,
): Measurements {
  const depths = members.map(cells => sum(cells, cell => librarySizes[cell]));
  const meanDepth = mean(depths)!;
  const assignedCount = sum(members, cells => cells.length);
  return {
    library_size_cv:
      Math.sqrt(mean(depths, depth => (depth - meanDepth) * (depth - meanDepth))!) / meanDepth,
    n_unassigned: cellCount - assignedCount,
    n_metacells: members.length,
    gamma_reached: assignedCount / members.length,
  };
}

/** Returns the cell count of each rare label, by code. */
export function findRareLabels({ codes, levels }: Factor): Map<number, number> {
  const sizes = groupIndicesByCode(codes, levels.length).map(cells => cells.length);
  const maxSize = RARE_FRACTION * sum(sizes);
  return new Map([...sizes.entries()].filter(([, size]) => size > 0 && size <= maxSize));
}

/** Cells without a true label are ignored. An unassigned rare cell counts as not recalled. */
export function measurePurity(members: Int32Array[], truth: Factor): Measurements {
  const labeled = members.map(cells => cells.filter(cell => truth.codes[cell] >= 0));
  const { labels, purities } = computeMajority(labeled, truth);
  const majorityCounts = purities.map((purity, row) => Math.round(purity * labeled[row].length));
  const recalledCounts = new Int32Array(truth.levels.length);
  labels.codes.forEach((code, row) => {
    if (purities[row] >= MIN_RECALL_PURITY) recalledCounts[code] += majorityCounts[row];
  });
  return {
    purity: sum(majorityCounts) / sum(labeled, cells => cells.length),
    rare_recall: mean(findRareLabels(truth), ([code, size]) => recalledCounts[code] / size),
  };
}
