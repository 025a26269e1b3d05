import type { JobContext } from '../execution/context';
import { createInlineContext } from '../execution/inline';
import type { Counts } from '../core/matrix/csr';

export function createCounts(dense: ArrayLike<number>[]): Counts {
  const indptr = [0];
  const indices: number[] = [];
  const values: number[] = [];
  for (const row of dense) {
    for (let gene = 0; gene < row.length; gene++) {
      if (row[gene] === 0) continue;
      indices.push(gene);
      values.push(row[gene]);
    }
    indptr.push(indices.length);
  }
  return {
    rows: dense.length,
    columns: dense[0].length,
    indptr: Int32Array.from(indptr),
    indices: Int32Array.from(indices),
    values: Float32Array.from(values),
  };
}

/** A context whose tasks run on this thread. */
export function createTestContext(
  counts: Counts = createCounts([[0]]),
  workers = 1,
  report?: JobContext['report'],
  matrices?: Record<string, Counts>,
): JobContext {
  return createInlineContext(counts, workers, report, matrices);
}
