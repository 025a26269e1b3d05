import { type Counts, gatherRows } from '../../../../engine/core/matrix/csr';
import { groupIndicesByCode } from '../../../../engine/core/matrix/factor';

export function getLabelCount(labels: Int32Array): number {
  return labels.reduce((count, label) => Math.max(count, label + 1), 0);
}

/** Returns the cells of each label that occurs. */
export function listMembers(labels: Int32Array): Int32Array[] {
  return groupIndicesByCode(labels, getLabelCount(labels)).filter(cells => cells.length > 0);
}

/** The inverse of `listMembers`. Cells that are in no list get -1. */
export function createLabels(cellCount: number, members: Iterable<number>[]): Int32Array {
  const labels = new Int32Array(cellCount).fill(-1);
  members.forEach((cells, label) => {
    for (const cell of cells) labels[cell] = label;
  });
  return labels;
}

export function selectCells(counts: Counts, cells: Int32Array): Counts {
  return gatherRows([counts], counts.rows, counts.columns, cells);
}

export function sumColumns({ columns, indices, values }: Counts): Float64Array {
  const totals = new Float64Array(columns);
  for (let entry = 0; entry < values.length; entry++) totals[indices[entry]] += values[entry];
  return totals;
}

/** Returns the dense column of each gene that has a count of at least `minCount`, by gene index. */
export function extractHighGenes(
  { rows, columns, indptr, indices, values }: Counts,
  minCount: number,
): Map<number, Float32Array> {
  const offsets = new Int32Array(columns).fill(-1);
  const genes: number[] = [];
  for (let entry = 0; entry < values.length; entry++) {
    if (values[entry] >= minCount && offsets[indices[entry]] < 0)
      offsets[indices[entry]] = (genes.push(indices[entry]) - 1) * rows;
  }
  const dense = new Float32Array(genes.length * rows);
  for (let row = 0; row < rows; row++) {
    for (let entry = indptr[row]; entry < indptr[row + 1]; entry++) {
      const offset = offsets[indices[entry]];
      if (offset >= 0) dense[offset + row] = values[entry];
    }
  }
  return new Map(genes.map(gene => [gene, dense.subarray(offsets[gene], offsets[gene] + rows)]));
}
