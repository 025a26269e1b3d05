import { MetacellError } from '../../engine/errors';
import type { JobContext } from '../../engine/execution/context';
import { formatCount } from '../../engine/text';
import { range } from '../../engine/core/matrix/csr';
import { selectFeatures } from '../../engine/core/preprocess/features';
import { computeFeatureWeights } from '../../engine/core/preprocess/normalize';
import { computeCountStatistics } from '../../engine/core/preprocess/count-statistics';
import { deriveSeed, Random } from '../../engine/core/stats/random';
import { removeEmptyCells } from '../detect/test-context';
import {
  getComparisonWarnings,
  formatComparisonSummary,
  getSplitWarnings,
  formatTestSummary,
} from './messages';
import { computeCsCore } from './cell-counts';
import { compareCorrelations, type FixedCorrelations, selectTrustworthyRows } from './comparison';
import { compareConditions, type Module, selectTestableModules } from './conditions';
import { CANDIDATE_COUNT, selectGenes, computeClusteredOrder } from './genes';
import {
  type CoexpressionInput,
  type JobState,
  resolveConditions,
  resolveReference,
  resolveVerdicts,
} from './inputs';
import { createSampleFactor, splitMetacells } from './subsets';
import { type Features, AggregatedExpression } from './aggregated-expression';
import { correlateCells } from './single-cells';
import { correlateGenes } from './pearson';
import type { CoexpressionOutput, ModuleTestTable } from './types';

function getExcludedCellWarnings({ statistics, conditions, input }: JobState): string[] {
  const cells = statistics.librarySizes.length - conditions.codes.filter(code => code >= 0).length;
  const missingFields = input.conditions ? 'counts, metacell or condition' : 'counts or metacell';
  return cells > 0
    ? [`Excluded for having no ${missingFields}: ${formatCount(cells, 'cell')}.`]
    : [];
}

function createFeatures({ statistics, input }: JobState, ...lists: Int32Array[]): Features {
  const genes = Int32Array.from(new Set(lists.flatMap(list => [...list])));
  return { genes, weights: computeFeatureWeights(statistics, input.modality, genes) };
}

function selectCandidateGenes({ statistics, input }: JobState): Int32Array {
  const candidates = selectFeatures(statistics, input.modality, CANDIDATE_COUNT);
  if (candidates.length >= 2) return candidates;
  throw new MetacellError(
    'Fewer than two genes vary between cells. Check the counts, or pass genes=.',
  );
}

/** The selection ignores the conditions, so it cannot bias the test between them. */
function selectDefaultGenes(
  state: JobState,
  aggregated: AggregatedExpression,
  candidates: Int32Array,
): Int32Array {
  const { metacell } = aggregated.subsets;
  const rows = range(0, metacell.length);
  const { columns, changed } = selectGenes(
    aggregated.select(rows, candidates),
    selectTrustworthyRows(rows, metacell, state.verdicts),
    state.input.n_genes,
  );
  if (changed > 0) {
    state.notes.push(
      `${changed} of the genes were chosen as those that dubious metacells affect most, so they ` +
        'are not a random sample. Pass genes= to select others.',
    );
  }
  return columns.map(column => candidates[column]);
}

async function computeFixedCorrelations(
  state: JobState,
  aggregated: AggregatedExpression,
  genes: Int32Array,
): Promise<FixedCorrelations[]> {
  const { context, conditions, statistics, input } = state;
  const features = createFeatures(state, genes);
  const onCells = await correlateCells(context, conditions, features, statistics.librarySizes);
  const csCore = await computeCsCore(
    context,
    conditions,
    genes,
    statistics.librarySizes,
    input.seed,
  );
  return aggregated.rowsByStratum.map((rows, level) => {
    const expression = aggregated.select(rows, genes);
    return {
      condition: input.conditions ? conditions.levels[level] : null,
      ...onCells[level],
      cscore: csCore[level],
      all: correlateGenes(expression, range(0, rows.length)),
      n_all: rows.length,
      profiles: {
        metacell: rows.map(row => aggregated.subsets.metacell[row]),
        size: rows.map(row => aggregated.subsets.size[row]),
        values: expression.values,
        random_order: new Random(deriveSeed(input.seed, [level])).shuffle(range(0, rows.length)),
      },
    };
  });
}

async function runModuleTests(
  state: JobState,
  byCondition: AggregatedExpression,
  modules: Module[],
  reference: number,
): Promise<ModuleTestTable | null> {
  const { context, metacells, conditions, verdicts, input, notes } = state;
  if (conditions.levels.length < 2) {
    if (input.conditions) notes.push('There is one condition, so no module was tested.');
    return null;
  }
  let bySample = null;
  if (input.donors) {
    const subsets = splitMetacells(metacells, createSampleFactor(conditions, input.donors));
    if (subsets.splitCount > byCondition.subsets.splitCount) {
      notes.push(...getSplitWarnings(subsets, 'donor, for the donor test'));
    }
    const features = createFeatures(state, ...modules.map(module => module.genes));
    bySample = await AggregatedExpression.create(context, subsets, features);
  }
  const study = { reference, verdicts, byCondition, bySample, seed: input.seed };
  return compareConditions(context, { ...study, conditions: conditions.levels }, modules, notes);
}

export async function coexpression(
  input: CoexpressionInput,
  context: JobContext,
): Promise<CoexpressionOutput> {
  const statistics = await computeCountStatistics(context);
  const metacells = removeEmptyCells(input.metacells, statistics);
  const conditions = resolveConditions(input.conditions, metacells);
  const reference = resolveReference(conditions, input.reference);
  const notes: string[] = [];
  const verdicts = await resolveVerdicts(metacells, input, context);
  const state = { input, context, statistics, metacells, conditions, verdicts, notes };

  const subsets = splitMetacells(metacells, conditions);
  notes.push(...getExcludedCellWarnings(state), ...getSplitWarnings(subsets, 'condition'));
  const modules = input.modules && selectTestableModules(input.modules, input.seed, notes);
  const candidates = input.geneColumns ?? selectCandidateGenes(state);
  const features = createFeatures(state, candidates, ...(modules ?? []).map(({ genes }) => genes));
  const aggregated = await AggregatedExpression.create(context, subsets, features);

  const selectedGenes = input.geneColumns ?? selectDefaultGenes(state, aggregated, candidates);
  const expression = aggregated.select(range(0, subsets.size.length), selectedGenes);
  const genes = computeClusteredOrder(expression, aggregated.rowsByStratum).map(
    index => selectedGenes[index],
  );
  const names = Array.from(genes, gene => input.geneNames[gene]);
  const fixed = await computeFixedCorrelations(state, aggregated, genes);
  const comparison = compareCorrelations(names, metacells.levels, fixed, verdicts);
  notes.push(...getComparisonWarnings(comparison));

  const createSingleModule = () =>
    selectTestableModules([{ name: 'all genes', genes }], input.seed, notes);
  const tests =
    input.conditions &&
    (await runModuleTests(state, aggregated, modules ?? createSingleModule(), reference));
  const summary = [formatComparisonSummary(comparison), ...formatTestSummary(tests)].join(' ');
  return { ...comparison, tests, summary, notes };
}
