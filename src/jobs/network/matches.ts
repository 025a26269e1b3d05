import { adjustBenjaminiHochberg } from '../../engine/core/stats/fdr';
import { computeHypergeometricTail } from '../../engine/core/stats/hypergeometric';
import { GREY } from './colors';
import type { ModuleMatches, NetworkTables } from './types';

const MATCH_FDR = 0.05;

/** A network, its number of modules, and the row of its first module in the table of all groups. */
interface IndexedNetwork {
  readonly moduleByColumn: Map<number, number>;
  readonly moduleCount: number;
  readonly offset: number;
}

/** Tests each pair of modules of two networks, among the genes that both include. */
function compareNetworks(first: IndexedNetwork, second: IndexedNetwork) {
  // The last row and column count the grey genes.
  const overlaps = Array.from(
    { length: first.moduleCount + 1 },
    () => new Int32Array(second.moduleCount + 1),
  );
  const [rowSizes, columnSizes] = [first, second].map(
    ({ moduleCount }) => new Int32Array(moduleCount + 1),
  );
  let sharedCount = 0;
  for (const [column, i] of first.moduleByColumn) {
    const j = second.moduleByColumn.get(column);
    if (j === undefined) continue;
    overlaps[i][j]++;
    rowSizes[i]++;
    columnSizes[j]++;
    sharedCount++;
  }
  const jaccards = overlaps
    .slice(0, -1)
    .map((row, i) =>
      Array.from(
        row.subarray(0, -1),
        (overlap, j) => overlap && overlap / (rowSizes[i] + columnSizes[j] - overlap),
      ),
    );
  return jaccards.flatMap((row, i) =>
    row.map((jaccard, j) => ({
      module: first.offset + i,
      otherModule: second.offset + j,
      overlap: overlaps[i][j],
      jaccard,
      pValue: computeHypergeometricTail(overlaps[i][j], sharedCount, rowSizes[i], columnSizes[j]),
      isBest:
        jaccard > 0 &&
        row.every(other => other <= jaccard) &&
        jaccards.every(other => other[j] <= jaccard),
    })),
  );
}

/** Lists the significantly overlapping modules of different networks, by descending Jaccard index. */
export function matchModules(networks: NetworkTables[]): ModuleMatches {
  let total = 0;
  const indexed = networks.map(({ modules, genes }): IndexedNetwork => {
    const moduleCount = modules.module.filter(name => name !== GREY).length;
    const moduleByColumn = new Map(
      Array.from(genes.column, (column, i) => [column, genes.module[i]]),
    );
    return { moduleByColumn, moduleCount, offset: (total += moduleCount) - moduleCount };
  });
  const pairs = indexed.flatMap((first, i) =>
    indexed.slice(i + 1).flatMap(second => compareNetworks(first, second)),
  );
  const qValues = adjustBenjaminiHochberg(pairs.map(({ pValue }) => pValue));
  const matches = pairs
    .map((pair, i) => ({ ...pair, qValue: qValues[i] }))
    .filter(({ qValue }) => qValue < MATCH_FDR)
    .sort((a, b) => b.jaccard - a.jaccard);
  return {
    module: Int32Array.from(matches, ({ module }) => module),
    other_module: Int32Array.from(matches, ({ otherModule }) => otherModule),
    overlap: Int32Array.from(matches, ({ overlap }) => overlap),
    jaccard: Float64Array.from(matches, ({ jaccard }) => jaccard),
    q_value: Float64Array.from(matches, ({ qValue }) => qValue),
    best_match: Uint8Array.from(matches, ({ isBest }) => Number(isBest)),
  };
}
