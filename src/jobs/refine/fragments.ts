// Merges the metacells that a split leaves too small to test.
import { least } from 'd3-array';
import { countCodes, type Factor, filterFactor } from '../../engine/core/matrix/factor';
import {
  computeCentroid,
  computeDistance,
  type Embedding,
} from '../../engine/core/neighbors/points';
import type { JobContext } from '../../engine/execution/context';
import { defineTask } from '../../engine/execution/task';
import { SEACELLS_EMBEDDING_OPTIONS } from '../partition/methods/seacells';
import type { CellGroup } from '../partition/partitioner';

interface MergeInput {
  readonly embedding: Embedding;
  /** The metacell code of each row of `embedding`, or -1 for an unassigned cell. */
  readonly codes: Int32Array;
  readonly minSize: number;
}

/** Merges each metacell below `minSize`, smallest first, into the one with the nearest centroid. */
const mergeFragmentsTask = defineTask(
  'mergeFragments',
  ({ embedding, codes, minSize }: MergeInput): Int32Array => {
    const metacells = new Set(
      Map.groupBy(
        codes.keys().filter(row => codes[row] >= 0),
        row => codes[row],
      )
        .entries()
        .map(([code, rows]) => ({ code, rows, centroid: getCentroid(rows) })),
    );
    function getCentroid(rows: number[]): Float64Array {
      return computeCentroid(embedding, Int32Array.from(rows));
    }
    for (let size = 1; size < minSize; size++) {
      for (const fragment of metacells) {
        if (fragment.rows.length !== size || metacells.size === 1) continue;
        metacells.delete(fragment);
        const target = least(metacells, other =>
          computeDistance(fragment.centroid, other.centroid),
        )!;
        target.rows.push(...fragment.rows);
        target.centroid = getCentroid(target.rows);
      }
    }
    const merged = new Int32Array(codes.length).fill(-1);
    for (const { code, rows } of metacells) for (const row of rows) merged[row] = code;
    return merged;
  },
);

/** Returns `split` with no metacell below `minSize` cells, except in a group that is smaller. */
export async function mergeFragments(
  context: JobContext,
  groups: readonly CellGroup[],
  split: Factor,
  minSize: number,
): Promise<Factor> {
  const sizes = countCodes(split.codes, split.levels.length);
  const fragmented = groups.filter(
    ({ cells }) => cells.length > 1 && cells.some(cell => sizes[split.codes[cell]] < minSize),
  );
  const codes = split.codes.slice();
  await context.map('Merging small metacells', fragmented, async group => {
    // The default method has cached this embedding.
    const { dimensions, values } = await group.getEmbedding(SEACELLS_EMBEDDING_OPTIONS);
    const merged = await context.run(mergeFragmentsTask, {
      embedding: { dimensions, values },
      codes: group.cells.map(cell => split.codes[cell]),
      minSize,
    });
    group.cells.forEach((cell, row) => (codes[cell] = merged[row]));
  });
  return filterFactor({ codes, levels: split.levels }, () => true);
}
