// Converts the workers' results to the columns of an output.
import { sum } from 'd3-array';
import { adjustBenjaminiHochberg } from '../../engine/core/stats/fdr';
import type { TestOutcome } from './batch-task';
import { getPooledNull } from './classify';
import type { UniqueMetacell } from './tester';
import type { MetacellAxes, MetacellStatistics, NullDraws, Rule } from './types';

export function collectNullDraws(partitions: UniqueMetacell[][]): NullDraws {
  const tested = [...new Set(partitions.flat())].filter(({ result }) => result!.test);
  const drawCount = sum(tested, ({ result }) => result!.test!.draws.length);
  const nulls = { size: new Int32Array(drawCount), mcdiv: new Float32Array(drawCount) };
  let offset = 0;
  for (const { members, result } of tested) {
    const { draws } = result!.test!;
    nulls.mcdiv.set(draws, offset);
    nulls.size.fill(members.length, offset, (offset += draws.length));
  }
  return nulls;
}

export function createStatisticsTable(
  metacells: UniqueMetacell[],
  labels: string[],
  { rule, standardCellCount }: { rule: Rule; standardCellCount: number | null },
  nulls: NullDraws,
): MetacellStatistics {
  const results = metacells.map(({ result }) => result!);
  const createColumn = (getValue: (test: TestOutcome, row: number) => number): Float64Array =>
    new Float64Array(results.map(({ test }, row) => (test ? getValue(test, row) : NaN)));
  const size = new Int32Array(metacells.map(({ members }) => members.length));
  const pooled = rule === 'calibrated' ? null : getPooledNull(rule, nulls);
  const p_value = createColumn(
    (test, row) => pooled?.computePValue(size[row], test.mcdiv) ?? test.pValue,
  );
  return {
    metacell: labels,
    size,
    library_size: new Float64Array(metacells.map(({ librarySize }) => librarySize)),
    n_features: new Int32Array(results.map(({ featureCount }) => featureCount)),
    zero_rate: new Float64Array(results.map(({ zeroRate }) => zeroRate)),
    t_org: createColumn(test => test.tOrg),
    mcdiv: createColumn(test => test.mcdiv),
    null_mean: createColumn(test => test.mean),
    null_sd: createColumn(test => test.sd),
    null_skew: createColumn(test => test.skew),
    n_draws: new Int32Array(createColumn(test => test.drawCount)),
    effect_size: createColumn(test => test.mcdiv / test.mean),
    p_value,
    q_value: adjustBenjaminiHochberg(p_value),
    ...(!pooled && { mixture_effect: createColumn((_, row) => metacells[row].mixtureEffect!) }),
    ...(standardCellCount !== null && {
      effect_scale: createColumn(test => test.effectScale),
    }),
  };
}

export function collectAxes(
  metacells: UniqueMetacell[],
  features: string[],
  cellCount: number,
): MetacellAxes {
  const side = new Int8Array(cellCount);
  const drivers = metacells.map(({ members, result }) => {
    const { sides = [], drivers = [] } = result!.test ?? {};
    sides.forEach((value, i) => (side[members[i]] = value));
    return drivers.map(feature => features[feature]).join(', ');
  });
  return { drivers, side };
}
