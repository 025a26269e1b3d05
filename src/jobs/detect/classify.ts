// Converts statistics to verdicts and rates. It needs no WebAssembly and no new draws, so the
// panel can call it while a slider moves.
import { mean, sum } from 'd3-array';
import { formatCount, formatInteger, formatPercent } from '../../engine/text';
import { computeMinEffectSize } from './effect-size';
import { PooledNull } from './pooled-null';
import { getSkewedQuantile, getUpperNormalQuantile } from './tail';
import type {
  DetectOutput,
  MetacellStatistics,
  MetacellTable,
  NullDraws,
  Rates,
  Rule,
  ThresholdOptions,
  Verdict,
} from './types';

export type Classifier = (statistics: MetacellStatistics) => MetacellTable;

const UNTESTED_REASONS = {
  cells: 'too few cells',
  features: 'too few features',
  power: 'no power',
} as const;

const DEFAULT_MIN_EFFECT = 0.014;

/** Applies the defaults of `rule`. The published rules have no minimum effect size. */
export function resolveThresholds(options: {
  rule: Rule;
  cutoff: number | null;
  min_effect: number | null;
  weight: number;
}): Required<ThresholdOptions> {
  const { rule, cutoff, min_effect, weight } = options;
  return {
    cutoff: cutoff ?? (rule === 'paper' ? 0.05 : 0.01),
    min_effect: min_effect ?? (rule === 'calibrated' ? DEFAULT_MIN_EFFECT : 0),
    weight,
  };
}

const pooledNulls = new WeakMap<NullDraws, PooledNull>();

/** Cached per `nulls`, because sorting the draws dominates the cost of a pooled rule. */
export function getPooledNull(rule: 'mcrigor' | 'paper', nulls: NullDraws): PooledNull {
  if (!pooledNulls.has(nulls)) pooledNulls.set(nulls, new PooledNull(rule, nulls));
  return pooledNulls.get(nulls)!;
}

/** Returns a function that computes the `1 - cutoff` null quantile of each metacell's mcDiv. */
function createQuantileFunction(
  rule: Rule,
  nulls: NullDraws,
  cutoff: number,
): (statistics: MetacellStatistics) => Float64Array {
  if (rule === 'calibrated') {
    const normal = getUpperNormalQuantile(cutoff);
    return ({ null_mean, null_sd, null_skew }) =>
      null_mean.map(
        (nullMean, i) => nullMean + null_sd[i] * getSkewedQuantile(normal, null_skew[i]),
      );
  }
  const bySize = getPooledNull(rule, nulls).computeThresholds(cutoff);
  return ({ size, mcdiv }) =>
    mcdiv.map((value, i) => (Number.isNaN(value) ? NaN : (bySize.get(size[i]) ?? NaN)));
}

/** With `min_effect` 0 the verdict is significance alone, without the effect and power criteria. */
export function createClassifier(
  rule: Rule,
  nulls: NullDraws,
  { cutoff, min_effect = 0 }: ThresholdOptions,
): Classifier {
  const computeQuantiles = createQuantileFunction(rule, nulls, cutoff);
  return statistics => {
    const { metacell, size, n_features, mcdiv, null_mean, mixture_effect, effect_scale } =
      statistics;
    const threshold = computeQuantiles(statistics).map((quantile, i) =>
      min_effect > 0
        ? Math.max(quantile, computeMinEffectSize(min_effect, effect_scale?.[i]) * null_mean[i])
        : quantile,
    );
    const reason = metacell.map((_, i) => {
      if (Number.isNaN(threshold[i])) {
        return UNTESTED_REASONS[
          size[i] > 3 || (size[i] === 3 && n_features[i] < 2) ? 'features' : 'cells'
        ];
      }
      if (mcdiv[i] > threshold[i] || min_effect === 0 || !mixture_effect) return '';
      return mixture_effect[i] * null_mean[i] > threshold[i] ? '' : UNTESTED_REASONS.power;
    });
    const verdict = metacell.map((_, i): Verdict => {
      if (reason[i]) return 'untested';
      return mcdiv[i] > threshold[i] ? 'dubious' : 'trustworthy';
    });
    return { ...statistics, threshold, verdict, reason };
  };
}

/** Untested cells lower the Score as dubious ones do, unless `min_effect` is 0. */
export function computeScore(
  { dub_rate, untested_rate = 0, zero_rate }: Omit<Rates, 'score'>,
  { weight, min_effect }: ThresholdOptions,
): number {
  const unverifiedRate = dub_rate + (min_effect ? untested_rate : 0);
  return 1 - weight * unverifiedRate - (1 - weight) * zero_rate;
}

export function computeRates(
  { size, verdict, zero_rate }: MetacellTable,
  thresholds: ThresholdOptions,
): Required<Rates> {
  const computeCellRate = (selected: Verdict) =>
    sum(size, (cellCount, i) => (verdict[i] === selected ? cellCount : 0)) / sum(size);
  const rates = {
    dub_rate: computeCellRate('dubious'),
    untested_rate: computeCellRate('untested'),
    zero_rate: mean(zero_rate)!,
  };
  return { ...rates, score: computeScore(rates, thresholds) };
}

export function countVerdicts({ verdict }: MetacellTable, selected: Verdict): number {
  return verdict.filter(value => value === selected).length;
}

/** Lists the untested metacells by reason, such as "too few cells: 3, no power: 12". */
function formatUntestedReasons({ reason = [] }: MetacellTable): string {
  return Object.values(UNTESTED_REASONS)
    .map(text => ({ text, count: reason.filter(value => value === text).length }))
    .filter(({ count }) => count > 0)
    .map(({ text, count }) => `${text}: ${formatInteger(count)}`)
    .join(', ');
}

/** The fields of a result that follow from its table. */
export function summarizeVerdicts(
  table: MetacellTable,
  thresholds: ThresholdOptions,
): Pick<DetectOutput, 'table' | 'summary' | keyof ThresholdOptions | keyof Rates> {
  const { cutoff, weight, min_effect = 0 } = thresholds;
  const rates = computeRates(table, thresholds);
  const untestedCount = countVerdicts(table, 'untested');
  const summary =
    `${formatInteger(countVerdicts(table, 'dubious'))} of ` +
    `${formatCount(table.size.length, 'metacell')} dubious, ` +
    `with ${formatPercent(rates.dub_rate)} of the cells. ` +
    (untestedCount > 0
      ? `${formatInteger(untestedCount)} untested, with ${formatPercent(rates.untested_rate)} ` +
        `of the cells (${formatUntestedReasons(table)}). `
      : '') +
    `ZeroRate ${rates.zero_rate.toFixed(3)}, Score ${rates.score.toFixed(3)}.`;
  return { table, cutoff, weight, min_effect, ...rates, summary };
}
