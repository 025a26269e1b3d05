// The pass over all rows that gives size factors and each stratum's gene totals.
import { defineGroupTask, type GroupVisitor } from './group-scan';
import type { Strata } from './strata';
import { addValues } from './vectors';

interface TotalsInput {
  readonly columns: Int32Array;
  readonly isAbundant: Uint8Array;
  readonly strata: Int32Array;
}

interface RowTotals {
  /** By row: all counts, and the counts of abundant genes. */
  readonly librarySizes: Float64Array;
  readonly abundantCounts: Float64Array;
  /** By gene: the number of rows that detect it. */
  readonly detected: Int32Array;
}

/** `counts[i]` holds the gene totals of stratum `strata[i]`. */
type BlockTotals = RowTotals & { readonly strata: number[]; readonly counts: Float32Array[] };

export type GroupTotals = RowTotals & { readonly counts: Float32Array[] };

/** The index of each of `columnCount` columns in `columns`, or -1. */
export function indexColumns(columns: Int32Array, columnCount: number): Int32Array {
  const geneByColumn = new Int32Array(columnCount).fill(-1);
  columns.forEach((column, gene) => (geneByColumn[column] = gene));
  return geneByColumn;
}

export const sumStrata = defineGroupTask(
  'sumStrata',
  ({ columns, isAbundant, strata }: TotalsInput, counts, rows): BlockTotals => {
    const { indptr, indices, values } = counts;
    const geneByColumn = indexColumns(columns, counts.columns);
    const totals = new Map([...new Set(strata)].map(s => [s, new Float32Array(columns.length)]));
    const detected = new Int32Array(columns.length);
    const librarySizes = new Float64Array(rows.length);
    const abundantCounts = new Float64Array(rows.length);
    for (let i = 0; i < rows.length; i++) {
      const geneTotals = totals.get(strata[i])!;
      let librarySize = 0;
      let abundantCount = 0;
      for (let k = indptr[rows[i]], end = indptr[rows[i] + 1]; k < end; k++) {
        const gene = geneByColumn[indices[k]];
        librarySize += values[k];
        abundantCount += isAbundant[indices[k]] * values[k];
        if (gene < 0) continue;
        geneTotals[gene] += values[k];
        detected[gene]++;
      }
      librarySizes[i] = librarySize;
      abundantCounts[i] = abundantCount;
    }
    return {
      librarySizes,
      abundantCounts,
      detected,
      strata: [...totals.keys()],
      counts: [...totals.values()],
    };
  },
);

/** Returns a visitor for `sumStrata`, and the totals that it fills. */
export function createTotalsVisitor(
  rows: Int32Array,
  strata: Strata,
  columns: Int32Array,
  isAbundant: Uint8Array,
): GroupVisitor<TotalsInput, BlockTotals> & { totals: GroupTotals } {
  const totals = {
    librarySizes: new Float64Array(rows.length),
    abundantCounts: new Float64Array(rows.length),
    detected: new Int32Array(columns.length),
    counts: Array.from(strata.donors, () => new Float32Array(columns.length)),
  };
  return {
    rows,
    totals,
    createInput: (start, end) => ({ columns, isAbundant, strata: strata.codes.slice(start, end) }),
    collect: (block, start) => {
      totals.librarySizes.set(block.librarySizes, start);
      totals.abundantCounts.set(block.abundantCounts, start);
      addValues(totals.detected, block.detected);
      block.strata.forEach((stratum, i) => addValues(totals.counts[stratum], block.counts[i]));
    },
  };
}
