// Summarizes the measurements over seeds, and ranks the methods.
import { deviation, mean, min, rank } from 'd3-array';
import { createLinearModel } from '../../engine/core/stats/linear-model';
import {
  type Measure,
  type Measurements,
  MEASURES,
  type MeasureSpec,
  measureSpecs,
} from './measures';
import type { CompareOutput, RankTable } from './types';

/** A method is tied with the best unless another is significantly better at this level. */
const TIE_LEVEL = 0.05;

export interface MethodRuns {
  readonly name: string;
  /** One item per seed. It is empty if the method did not run. */
  runs: (Measurements & { readonly seed: number })[];
  /** Why the method did not run, or ''. */
  reason: string;
}

function listValues({ runs }: MethodRuns, measure: Measure): number[] {
  return runs.map(run => run[measure] ?? NaN).filter(Number.isFinite);
}

/** The p-value of a two-sample t-test. It is NaN for 2 values in all, or if all values are equal. */
function testDifference(a: number[], b: number[]): number {
  const values = [...a, ...b];
  const indicator = values.map((_, index) => Number(index < a.length));
  return createLinearModel(indicator, [values.map(() => 1)]).testResponse(values).pValue;
}

function rankMethods(methods: MethodRuns[], measure: Measure) {
  const { better }: MeasureSpec = measureSpecs[measure];
  if (!better) return [];
  const measured = methods
    .map(method => ({ method: method.name, values: listValues(method, measure) }))
    .filter(({ values }) => values.length > 0);
  const ranks = rank(measured.map(({ values }) => (better === 'lower' ? 1 : -1) * mean(values)!));
  return measured
    .map(({ method, values }, row) => {
      // A best method with a large variance would be tied with all others, so each better one is tested.
      const betterMethods = measured.filter((_, other) => ranks[other] < ranks[row]);
      const pValue = min(betterMethods, other => testDifference(values, other.values)) ?? NaN;
      return { measure, method, rank: ranks[row] + 1, pValue };
    })
    .sort((a, b) => a.rank - b.rank);
}

function createRankTable(methods: MethodRuns[], measures: Measure[]): RankTable {
  const rows = measures.flatMap(measure => rankMethods(methods, measure));
  return {
    measure: rows.map(row => row.measure),
    method: rows.map(row => row.method),
    rank: Int32Array.from(rows, row => row.rank),
    tied_with_best: Uint8Array.from(rows, row => Number(row.rank === 1 || row.pValue >= TIE_LEVEL)),
    p_value: Float64Array.from(rows, row => row.pValue),
  };
}

export function createTables(
  methods: MethodRuns[],
): Pick<CompareOutput, 'table' | 'runs' | 'ranks'> {
  const measures = MEASURES.filter(measure =>
    methods.some(method => listValues(method, measure).length > 0),
  );
  const createColumns = <Row>(
    suffix: string,
    rows: Row[],
    getValue: (row: Row, measure: Measure) => number | undefined,
  ) =>
    Object.fromEntries(
      measures.map(measure => [
        measure + suffix,
        Float64Array.from(rows, row => getValue(row, measure) ?? NaN),
      ]),
    );
  const runs = methods.flatMap(({ name, runs }) => runs.map(run => ({ ...run, name })));
  return {
    table: {
      method: methods.map(({ name }) => name),
      reason: methods.map(({ reason }) => reason),
      ...createColumns('', methods, (row, measure) => mean(listValues(row, measure))),
      ...createColumns('_sd', methods, (row, measure) => deviation(listValues(row, measure))),
    },
    runs: {
      method: runs.map(({ name }) => name),
      seed: Float64Array.from(runs, ({ seed }) => seed),
      ...createColumns('', runs, (run, measure) => run[measure]),
    },
    ranks: createRankTable(methods, measures),
  };
}

/** Returns the best method of `measure`, and then those that are tied with it. */
export function listBestMethods(ranks: RankTable, measure: Measure): string[] {
  return ranks.method.filter(
    (_, row) => ranks.measure[row] === measure && ranks.tied_with_best[row],
  );
}
