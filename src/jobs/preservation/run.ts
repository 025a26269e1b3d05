// Module preservation (Langfelder, Luo, Oldham and Horvath 2011).
import type { Factor } from '../../engine/core/matrix/factor';
import { subsampleCells } from '../../engine/core/stats/random';
import { MetacellError } from '../../engine/errors';
import type { JobContext } from '../../engine/execution/context';
import { formatCount } from '../../engine/text';
import { getModuleColor } from '../network/colors';
import { ExpressionSource, type SourceOptions } from '../network/expression-source';
import type { NetworkInput } from '../network/types';
import { MIN_METACELLS } from '../network/wgcna/warnings';
import {
  compareDataSets,
  type Comparison,
  type ComparisonOptions,
  MIN_MODULE_SIZE,
} from './comparison';
import { findBestMatch, type GeneModules, refitNetworks, splitRows } from './holdout';
import { createTable, type ModuleResult } from './table';
import type { Evidence, PreservationOutput, PreservationTable } from './types';

/** A refitted module matches an original one if their Jaccard index is at least this. */
const MIN_OVERLAP = 0.2;
/** Limits for a calibrated network, which may have too many cells and genes to hold densely. */
const MAX_SAMPLED_ROWS = 4000;
const MAX_BACKGROUND_GENES = 4000;

interface Network extends GeneModules {
  /** The prefix of its module names, which is empty without `groupby`. */
  readonly prefix: string;
  readonly names: string[];
  readonly rows: Int32Array;
  /** Its rows in the matrix "test", if there is one. */
  readonly testRows?: Int32Array;
}

export interface PreservationInput extends ComparisonOptions, SourceOptions {
  readonly networks: Network[];
  readonly isSubsampled: boolean;
  /** With a second data set: the column in "test" of each column of the counts. */
  readonly second: {
    readonly columns: Int32Array;
    readonly fullLibrarySizes: Float64Array | null;
  } | null;
  /** Otherwise: the call that made the network, and the donors to hold out. */
  readonly holdout: { readonly network: NetworkInput; readonly donors: Factor | null } | null;
}

type ModuleRow = ModuleResult & { readonly overlap?: number };

/** Returns null if either source has too few rows. */
async function compareSources(
  context: JobContext,
  input: PreservationInput,
  sources: [reference: ExpressionSource, test: ExpressionSource],
  network: GeneModules,
): Promise<Comparison | null> {
  if (sources.some(({ rows }) => rows.length < MIN_METACELLS)) return null;
  if (network.modules.length === 0) return { modules: [], constantCount: 0 };
  const subsampleIndices = (indices: Int32Array, maxCount: number) =>
    input.isSubsampled ? subsampleCells(indices, maxCount, input.seed) : indices;
  const background = subsampleIndices(network.columns, MAX_BACKGROUND_GENES);
  const required = new Set([background, ...network.modules].flatMap(genes => [...genes]));
  const columns = network.columns.filter(column => required.has(column));
  const indices = new Map(Array.from(columns, (column, index) => [column, index]));
  const toIndices = (genes: Int32Array) => genes.map(gene => indices.get(gene)!).sort();
  const [reference, test] = sources.map(source =>
    source.selectRows(subsampleIndices(source.rows, MAX_SAMPLED_ROWS)),
  );
  const data = {
    reference: await reference.readMatrix(columns),
    test: await test.readMatrix(columns.map(column => input.second?.columns[column] ?? column)),
    modules: network.modules.map(toIndices),
    background: toIndices(background),
  };
  return compareDataSets(context, data, input);
}

function createModuleRow(
  { prefix }: Network,
  name: string,
  result?: Comparison['modules'][0],
): ModuleRow {
  return { name: prefix + name, color: getModuleColor(name), size: 0, draws: [], ...result };
}

async function compareWithSecond(context: JobContext, input: PreservationInput) {
  const reference = await ExpressionSource.create(context, input);
  const test = await ExpressionSource.create(context.forMatrix('test'), {
    ...input,
    ...input.second,
  });
  const [rows, comparisons]: [ModuleRow[], (Comparison | null)[]] = [[], []];
  for (const network of input.networks) {
    const sources = [
      reference.selectRows(network.rows),
      test.selectRows(network.testRows!),
    ] as const;
    const comparison = await compareSources(context, input, [...sources], network);
    comparisons.push(comparison);
    rows.push(
      ...network.names.map((name, i) => createModuleRow(network, name, comparison?.modules[i])),
    );
  }
  return { rows, comparisons, label: 'the second data set' };
}

async function compareWithHeldOut(context: JobContext, input: PreservationInput) {
  const { network: call, donors } = input.holdout!;
  const { sides, heldOutCount } = splitRows(
    context.shape.cells,
    donors,
    call.condition,
    input.seed,
  );
  const selectSide = ({ rows }: Network, side: number) => rows.filter(row => sides[row] === side);
  const trainingRows = input.networks.map(network => selectSide(network, 0));
  const refitted = await refitNetworks(context, call, trainingRows);
  const source = await ExpressionSource.create(context, input);
  const [rows, comparisons]: [ModuleRow[], (Comparison | null)[]] = [[], []];
  for (const [index, network] of input.networks.entries()) {
    const [training, test] = [0, 1].map(side => source.selectRows(selectSide(network, side)));
    const { columns, modules: candidates } = refitted[index];
    const matches = network.modules.map(module => findBestMatch(module, candidates));
    const matched = matches.map(({ index, overlap }) =>
      overlap >= MIN_OVERLAP ? candidates[index] : null,
    );
    const modules = [...new Set(matched)].filter(module => module !== null);
    const comparison = await compareSources(context, input, [training, test], { columns, modules });
    comparisons.push(comparison);
    network.names.forEach((name, i) => {
      const result = comparison?.modules[modules.indexOf(matched[i]!)];
      const size = network.modules[i].length;
      const row = createModuleRow(network, name, result ?? { size, draws: [] });
      rows.push({ ...row, overlap: matches[i].overlap });
    });
  }
  const noun = donors ? 'donor' : call.cellCounts ? 'metacell' : 'row';
  return { rows, comparisons, label: formatCount(heldOutCount, `held-out ${noun}`) };
}

function formatSummary({ evidence }: PreservationTable, label: string): string {
  if (evidence.length === 0) return 'The network has no module to test.';
  const count = (level: Evidence): number => evidence.filter(own => own === level).length;
  return (
    `Of ${formatCount(evidence.length, 'module')} in ${label}: ${count('strong')} strongly preserved ` +
    `(Zsummary > 10), ${count('moderate')} moderately, ${count('none')} not (below 2)` +
    (count('untested') > 0 ? `, ${count('untested')} untested.` : '.')
  );
}

function createNotes(rows: ModuleRow[], comparisons: (Comparison | null)[]): string[] {
  const untested = rows.filter(row => row.draws.length === 0);
  const unmatched = untested.filter(({ overlap = 1 }) => overlap < MIN_OVERLAP);
  const others = untested.filter(row => !unmatched.includes(row));
  const listNames = (selected: ModuleRow[]) => selected.map(row => row.name).join(', ');
  const constantCount = Math.max(0, ...comparisons.map(result => result?.constantCount ?? 0));
  return [
    constantCount > 0 &&
      `Excluded as constant in one data set: ${formatCount(constantCount, 'gene')}.`,
    unmatched.length > 0 &&
      `Not found again without the held-out data (Jaccard index below ${MIN_OVERLAP}), so there ` +
        `is no evidence of preservation: ${listNames(unmatched)}.`,
    others.length > 0 &&
      `Not tested: ${listNames(others)}. A module needs ${MIN_MODULE_SIZE} genes and ` +
        `${MIN_METACELLS} rows in both data sets, and other genes in the network as a background.`,
  ].filter(note => typeof note === 'string');
}

export async function preservation(
  input: PreservationInput,
  context: JobContext,
): Promise<PreservationOutput> {
  const compare = input.second ? compareWithSecond : compareWithHeldOut;
  const { rows, comparisons, label } = await compare(context, input);
  if (rows.length > 0 && comparisons.every(comparison => comparison === null)) {
    throw new MetacellError(
      `Preservation in ${label} needs ${MIN_METACELLS} metacells in both data sets. Build more ` +
        'metacells with a lower gamma.',
    );
  }
  const table = {
    ...createTable(rows),
    ...(input.holdout && { refit_overlap: Float64Array.from(rows, row => row.overlap!) }),
  };
  const notes = createNotes(rows, comparisons);
  return { summary: formatSummary(table, label), notes, test: label, table };
}
