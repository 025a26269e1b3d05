import { max } from 'd3-array';
import type { JobContext } from '../../engine/execution/context';
import { formatCount } from '../../engine/text';
import { range } from '../../engine/core/matrix/csr';
import type { Verdict } from '../detect/types';
import { adjustBenjaminiHochberg } from '../../engine/core/stats/fdr';
import { deriveSeed, Random } from '../../engine/core/stats/random';
import { selectTrustworthyRows } from './comparison';
import { type ModuleTest, type Strata, testModule } from './module-test';
import { MIN_OBSERVATIONS } from './pearson';
import type { AggregatedExpression } from './aggregated-expression';
import type { ModuleTestTable } from './types';

/** The Wilcoxon test ranks every pair, so a larger module is tested on a sample of its genes. */
const MAX_MODULE_GENES = 500;

export interface Module {
  readonly name: string;
  readonly genes: Int32Array;
}

/** The modules of at least two genes, each subsampled to at most `MAX_MODULE_GENES`. */
export function selectTestableModules(modules: Module[], seed: number, notes: string[]): Module[] {
  const undersized = modules.filter(({ genes }) => genes.length < 2);
  const oversized = modules.filter(({ genes }) => genes.length > MAX_MODULE_GENES);
  const joinNames = (subset: Module[]) => subset.map(({ name }) => name).join(', ');
  if (undersized.length > 0)
    notes.push(`Modules of fewer than two genes were not tested: ${joinNames(undersized)}.`);
  if (oversized.length > 0) {
    notes.push(
      `Tested on ${MAX_MODULE_GENES} of their genes, drawn at random: ${joinNames(oversized)}.`,
    );
  }
  return modules
    .filter(module => !undersized.includes(module))
    .map(({ name, genes }) => ({
      name,
      genes: new Random(seed).shuffle(genes.slice().sort()).slice(0, MAX_MODULE_GENES).sort(),
    }));
}

export interface ConditionStudy {
  readonly conditions: string[];
  readonly reference: number;
  readonly verdicts: Verdict[];
  readonly byCondition: AggregatedExpression;
  readonly bySample: AggregatedExpression | null;
  readonly seed: number;
}

type Row = ModuleTest & { readonly module: Module };

function createStrata(
  aggregated: AggregatedExpression,
  genes: Int32Array,
  verdicts: Verdict[],
): Strata {
  const { metacell } = aggregated.subsets;
  return {
    expression: aggregated.select(range(0, metacell.length), genes),
    all: aggregated.rowsByStratum.map(rows => rows.slice()),
    trustworthy: aggregated.rowsByStratum.map(rows =>
      selectTrustworthyRows(rows, metacell, verdicts),
    ),
  };
}

/** The two sets of metacells test the same hypotheses, so each is adjusted separately. */
function computeQValues(rows: Row[]): Float64Array {
  const adjustFamily = (metacells: Row['metacells']) =>
    adjustBenjaminiHochberg(rows.map(row => (row.metacells === metacells ? row.pValue : NaN)));
  const families = { all: adjustFamily('all'), trustworthy: adjustFamily('trustworthy') };
  return Float64Array.from(rows, (row, i) => families[row.metacells][i]);
}

function createTestTable(rows: Row[], { conditions, reference }: ConditionStudy): ModuleTestTable {
  return {
    module: rows.map(row => row.module.name),
    condition: rows.map(row => conditions[row.condition]),
    reference: rows.map(() => conditions[reference]),
    metacells: rows.map(row => row.metacells),
    n_donors: Int32Array.from(rows, row => row.donorCount),
    difference: Float64Array.from(rows, row => row.difference),
    p_value: Float64Array.from(rows, row => row.pValue),
    q_value: computeQValues(rows),
    n_genes: Int32Array.from(rows, row => row.module.genes.length),
    r_condition: Float64Array.from(rows, row => row.rCondition),
    r_reference: Float64Array.from(rows, row => row.rReference),
    wilcoxon_p: Float64Array.from(rows, row => row.wilcoxonP),
  };
}

const WILCOXON_ONLY_WARNING =
  'Only the Wilcoxon test was computed. It treats gene pairs as independent, so it reports false ' +
  'differences. Pass donor= for a valid test.';

/** The limits on the power of the donor test on one set of metacells. */
function getDonorTestWarnings(
  metacells: Row['metacells'],
  rows: Row[],
  { rowsByStratum, subsets }: AggregatedExpression,
  verdicts: Verdict[],
): string[] {
  const selectRows = (sample: Int32Array) =>
    metacells === 'all' ? sample : selectTrustworthyRows(sample, subsets.metacell, verdicts);
  const samples = rowsByStratum.filter(sample => sample.length > 0);
  const undersizedCount = samples.filter(
    sample => selectRows(sample).length < MIN_OBSERVATIONS,
  ).length;
  const minPValue = max(rows, row => (row.metacells === metacells ? row.minPValue : NaN));
  const limits = [
    undersizedCount > 0 &&
      `excludes ${undersizedCount} of ${formatCount(samples.length, 'sample')} with fewer than three metacells`,
    minPValue === undefined && 'was not computed',
    minPValue !== undefined &&
      minPValue > 0.05 &&
      `cannot give p below ${minPValue.toPrecision(2)}`,
  ].filter(Boolean);
  if (limits.length === 0) return [];
  const hint = undersizedCount > 0 ? 'A smaller gamma gives more.' : 'It needs more donors.';
  return [`On ${metacells} metacells, the donor test ${limits.join(', and ')}. ${hint}`];
}

/** Tests each module between each condition and the reference. */
export async function compareConditions(
  context: JobContext,
  study: ConditionStudy,
  modules: Module[],
  notes: string[],
): Promise<ModuleTestTable> {
  const { byCondition, bySample, verdicts, reference, seed } = study;
  const tests = await context.map('Comparing conditions', modules, ({ genes }) =>
    context.run(testModule, {
      byCondition: createStrata(byCondition, genes, verdicts),
      bySample: bySample && createStrata(bySample, genes, verdicts),
      reference,
      seed: deriveSeed(seed, genes),
    }),
  );
  const rows = modules.flatMap((module, i) => tests[i].map(test => ({ ...test, module })));
  const sets = verdicts.includes('dubious')
    ? (['trustworthy', 'all'] as const)
    : (['all'] as const);
  if (bySample)
    notes.push(...sets.flatMap(set => getDonorTestWarnings(set, rows, bySample, verdicts)));
  else notes.push(WILCOXON_ONLY_WARNING);
  return createTestTable(rows, study);
}
