import { filterFactor } from '../../engine/core/matrix/factor';
import {
  computeCountStatistics,
  type CountStatistics,
} from '../../engine/core/preprocess/count-statistics';
import { selectTopIndices } from '../../engine/core/preprocess/features';
import { MetacellError } from '../../engine/errors';
import type { JobContext } from '../../engine/execution/context';
import { formatCount } from '../../engine/text';
import { createDiffusionSpace } from '../compactness/run';
import { reindexEdges } from '../enrichment/interactions';
import { validateGammas } from '../optimize/limits';
import { type Method, METHODS, type MethodSpec, methodSpecs } from '../partition/methods/specs';
import { Evaluator } from './evaluator';
import { findRareLabels } from './label-measures';
import { CONTROL_METHOD, MAX_METHOD_COUNT, type Measurements, RARE_FRACTION } from './measures';
import { createNotes, formatSummary } from './messages';
import { createTables, type MethodRuns } from './tables';
import type { CompareInput, CompareOutput } from './types';

interface Row extends MethodRuns {
  measure(evaluator: Evaluator): Promise<Measurements>;
}

const LSMETACELL_REASON =
  'It pools cells almost at random, so it would mix cell types. Set groupby= to the cell type ' +
  'column, or one_population=True if all cells are of one type.';

function selectMethods({ built }: CompareInput, notes: string[]): Method[] {
  const slow = METHODS.filter(method => (methodSpecs[method] as MethodSpec).isSlow);
  if (!built && slow.length > 0)
    notes.push(`Slow methods run only if methods= names them: ${slow.join(', ')}.`);
  const selected = built ?? METHODS.filter(method => !slow.includes(method));
  return [...selected.filter(method => method !== CONTROL_METHOD), CONTROL_METHOD];
}

function createRows(input: CompareInput, notes: string[]): Row[] {
  const isMixed = !input.isGrouped && !input.one_population;
  const built = selectMethods(input, notes).map((method): Row => ({
    name: method,
    runs: [],
    reason: method === 'lsmetacell' && isMixed ? LSMETACELL_REASON : '',
    measure: evaluator => evaluator.measureMethod(method),
  }));
  const provided = input.provided.map(({ name, reason, metacells, seconds }): Row => ({
    name,
    runs: [],
    reason,
    measure: async evaluator => ({
      ...(await evaluator.measureLabels(metacells!)),
      seconds: seconds ?? NaN,
    }),
  }));
  const rows = built.toSpliced(-1, 0, ...provided);
  if (rows.length > MAX_METHOD_COUNT) {
    throw new MetacellError(
      `methods and partitions give ${formatCount(rows.length, 'row')}, and the limit is ${MAX_METHOD_COUNT}.`,
    );
  }
  return rows;
}

/** Replaces each input that cannot support its measure by null, and appends the reason to `notes`. */
function removeUnusableInputs(
  input: CompareInput,
  { librarySizes }: CountStatistics,
  genes: Int32Array,
  notes: string[],
): CompareInput {
  const hasCounts = (cell: number) => librarySizes[cell] > 0;
  const trueLabels = input.trueLabels && filterFactor(input.trueLabels, hasCounts);
  if (!trueLabels?.levels.length)
    notes.push('No purity or rare_recall: they need labels in truth=.');
  else if (findRareLabels(trueLabels).size === 0)
    notes.push(`No rare_recall: every label has more than ${100 * RARE_FRACTION}% of the cells.`);

  const edges = input.edges && reindexEdges(input.edges, genes);
  const hasEdge = edges?.a.some((a, edge) => a >= 0 && edges.b[edge] >= 0);
  const pairCount = (genes.length * (genes.length - 1)) / 2;
  if (!edges) notes.push('No interactions: they need an edge list in interactions=.');
  else if (!hasEdge)
    notes.push(`No interactions: none is between two of the n_genes=${input.n_genes} genes.`);
  else if (input.n_pairs > pairCount / 2)
    notes.push('n_pairs exceeds half of all gene pairs, so interactions differ little. Lower it.');

  const isSkipped = input.skip?.includes('preservation');
  const hasDonors = input.donors && filterFactor(input.donors, hasCounts).levels.length > 1;
  if (!isSkipped && !hasDonors) notes.push('No preservation: it needs 2 or more donors in donor=.');
  return {
    ...input,
    trueLabels,
    edges: hasEdge ? input.edges : null,
    donors: hasDonors && !isSkipped ? input.donors : null,
  };
}

/** Appends one run to `row`. An error about the input becomes its reason, except in the control. */
async function measureRow(row: Row, evaluator: Evaluator, seed: number): Promise<void> {
  try {
    row.runs.push({ ...(await row.measure(evaluator)), seed });
  } catch (error) {
    // An error from a worker keeps its name, but not its class.
    const { name, message } = error as Error;
    if (name !== 'MetacellError' || row.name === CONTROL_METHOD) throw error;
    [row.runs, row.reason] = [[], message];
  }
}

export async function runCompare(
  request: CompareInput,
  jobContext: JobContext,
): Promise<CompareOutput> {
  const notes: string[] = [];
  const rows = createRows(request, notes);
  if (!request.skip?.includes('score')) validateGammas([request.gamma], request.groups);
  let stagePrefix = '';
  const context = jobContext.withReport(({ stage, fraction }) =>
    jobContext.report({ stage: stagePrefix + stage, fraction }),
  );
  const statistics = await computeCountStatistics(context);
  if (statistics.cellCount < 2) {
    throw new MetacellError('Fewer than 2 cells have counts. Select the raw counts with layer=.');
  }
  const detection = Float64Array.from(statistics.detected);
  const [interactionGenes, moduleGenes] = [request.n_genes, request.n_module_genes].map(count =>
    selectTopIndices(detection, count).sort(),
  );
  const input = removeUnusableInputs(request, statistics, interactionGenes, notes);
  const space = input.skip?.includes('compactness')
    ? null
    : await createDiffusionSpace(context, statistics, input);
  const shared = { statistics, interactionGenes, moduleGenes, space };
  for (let index = 0; index < input.n_seeds; index++) {
    const seed = (input.seed + index) >>> 0;
    const seedLabel = `Seed ${index + 1} of ${input.n_seeds}`;
    stagePrefix = `${seedLabel}: `;
    const evaluator = await Evaluator.create(context, { ...input, seed }, shared);
    if (index === 0) notes.push(...(evaluator.testContext?.notes ?? []));
    for (const row of rows.filter(({ reason }) => !reason)) {
      stagePrefix = `${seedLabel}, ${row.name}: `;
      await measureRow(row, evaluator, seed);
    }
  }
  const tables = createTables(rows);
  return {
    summary: formatSummary(tables, input),
    notes: [...createNotes(tables, input), ...notes],
    gamma: input.gamma,
    n_seeds: input.n_seeds,
    ...tables,
  };
}
