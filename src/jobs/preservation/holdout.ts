// Modules are correlated in the data that defined them, even if they are noise. Without a second
// data set, the network is therefore refitted on half of the data and tested on the other half.
import { greatest, group, mode } from 'd3-array';
import { range } from '../../engine/core/matrix/csr';
import { type Factor, groupIndicesByCode } from '../../engine/core/matrix/factor';
import { Random } from '../../engine/core/stats/random';
import type { JobContext } from '../../engine/execution/context';
import { GREY } from '../network/colors';
import { runNetwork } from '../network/run';
import type { NetworkInput } from '../network/types';

export interface Split {
  /** 1 for each held-out row, 0 for each training row, and -1 for a row without a donor. */
  readonly sides: Int32Array;
  /** The number of donors or rows that are held out. */
  readonly heldOutCount: number;
}

/** A network's genes and modules, as columns of the counts. */
export interface GeneModules {
  readonly columns: Int32Array;
  readonly modules: Int32Array[];
}

/**
 * Assigns donors, or rows if `donors` is null, to two halves at random. Each condition is divided
 * evenly, so that a module of the condition's effect can appear in both halves.
 */
export function splitRows(
  rowCount: number,
  donors: Factor | null,
  conditions: Factor | null,
  seed: number,
): Split {
  const units = donors
    ? groupIndicesByCode(donors.codes, donors.levels.length).filter(rows => rows.length > 0)
    : Array.from(range(0, rowCount), row => Int32Array.of(row));
  const strata = group(new Random(seed).shuffle(units), rows =>
    mode(rows, row => conditions?.codes[row] ?? 0),
  );
  const sides = new Int32Array(rowCount).fill(-1);
  [...strata.values()].flat().forEach((rows, index) => {
    for (const row of rows) sides[row] = index % 2;
  });
  return { sides, heldOutCount: Math.floor(units.length / 2) };
}

/** Fits one network to each of `rowSets`, with the options of the original call. */
export async function refitNetworks(
  context: JobContext,
  input: NetworkInput,
  rowSets: Int32Array[],
): Promise<GeneModules[]> {
  const codes = new Int32Array(context.shape.cells).fill(-1);
  rowSets.forEach((rows, code) => rows.forEach(row => (codes[row] = code)));
  const groupby = { codes, levels: rowSets.map((_, code) => String(code)) };
  const { groups } = await runNetwork({ ...input, groupby }, context);
  return groups!.map(({ network: { genes, modules } }) => ({
    columns: genes.column,
    modules: groupIndicesByCode(genes.module, modules.module.length)
      .filter((_, code) => modules.module[code] !== GREY)
      .map(rows => rows.map(row => genes.column[row])),
  }));
}

/** The candidate with the largest Jaccard index with `module`. The index is -1 if there is none. */
export function findBestMatch(
  module: Int32Array,
  candidates: Int32Array[],
): { index: number; overlap: number } {
  const genes = new Set(module);
  const matches = candidates.map((candidate, index) => {
    const sharedCount = candidate.filter(gene => genes.has(gene)).length;
    return { index, overlap: sharedCount / (genes.size + candidate.length - sharedCount) };
  });
  return greatest(matches, match => match.overlap) ?? { index: -1, overlap: 0 };
}
