import { deviation, mean } from 'd3-array';
import { range } from '../../engine/core/matrix/csr';
import { type Factor, groupIndicesByCode } from '../../engine/core/matrix/factor';
import type { JobContext } from '../../engine/execution/context';
import { computeLinearScores, type ModuleGenes } from './scores';

/** One network of the object. A call of `network` with `groupby` has one for each level. */
export interface NetworkInput {
  /** The prefix of its module names, which is empty without `groupby`. */
  readonly prefix: string;
  /** The ascending rows of the object that the network describes. */
  readonly rows: Int32Array;
  readonly modules: string[];
  /** One value for each module and row of the object. Null if the modules were edited. */
  readonly eigengenes: Float64Array[] | null;
  /** Null unless scores are computed. Its levels equal `modules`. */
  readonly genes: ModuleGenes | null;
}

export interface ModuleResponse {
  readonly module: string;
  /** The values in the rows of the object, for `correlation`. */
  readonly eigengene: ArrayLike<number>;
  /** The values in the tested rows, which are the source cells if those are used. */
  readonly values: ArrayLike<number>;
  /** The standard deviation of `values` between the rows of the object. */
  readonly standardDeviation: number;
}

export interface NetworkResponses {
  readonly prefix: string;
  /** The tested rows in which the responses are defined. */
  readonly rows: Int32Array;
  readonly responses: ModuleResponse[];
}

/** `metacells` gives each source cell its row in the object, or is null if cells are not used. */
export async function computeResponses(
  context: JobContext,
  network: NetworkInput,
  metacells: Factor | null,
): Promise<NetworkResponses> {
  const { prefix, modules, eigengenes, genes } = network;
  const networkRows = new Set(network.rows);
  const rows = metacells
    ? range(0, metacells.codes.length).filter(cell => networkRows.has(metacells.codes[cell]))
    : network.rows;
  const members = metacells && groupIndicesByCode(metacells.codes, metacells.levels.length);
  const scores = genes ? await computeLinearScores(context, genes, rows) : eigengenes!;
  const responses = modules.map((module, index): ModuleResponse => {
    const values = scores[index];
    const rowMeans = members?.map(cells => mean(cells, cell => values[cell]) ?? NaN) ?? values;
    const standardDeviation = deviation(network.rows, row => rowMeans[row]) ?? NaN;
    return { module, eigengene: eigengenes?.[index] ?? rowMeans, values, standardDeviation };
  });
  const isDefined = (row: number) => responses.some(({ values }) => Number.isFinite(values[row]));
  return { prefix, rows: rows.filter(isDefined), responses };
}
