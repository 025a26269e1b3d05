// Computes a sweep's score table and best row. It needs no new draws, so the panel can call it
// while a slider moves.
import { greatest, mean, min, minIndex } from 'd3-array';
import { fitLowess } from '../../engine/core/stats/lowess';
import {
  computeRates,
  computeScore,
  createClassifier,
  summarizeVerdicts,
} from '../detect/classify';
import type { DetectOutput, NullDraws, Rule, ThresholdOptions } from '../detect/types';
import {
  describeBest,
  groupRowsByMethod,
  MAX_SCORED_DUB_RATE,
  MIN_METACELL_COUNT,
} from './summary';
import type { OptimizeOutput, ScoredPartition, ScoreTable } from './types';

/** The variation of a Score between seeds. Smaller differences are not meaningful. */
const NEAR_BEST_TOLERANCE = 0.01;

/** The part of the output that does not depend on `ThresholdOptions`. */
export type Sweep = Omit<
  OptimizeOutput,
  'scores' | 'bestRow' | 'best' | 'summary' | keyof ThresholdOptions
>;

/** The package smooths each method's DubRate over gamma, where the gammas span more than 5. */
function smoothDubRates(partitions: ScoredPartition[], dubRates: Float64Array): void {
  for (const rows of groupRowsByMethod(partitions.map(({ method }) => method))) {
    const gammas = rows.map(row => partitions[row].gamma);
    const span = gammas.at(-1)! - gammas[0];
    if (span <= 5) continue;
    const raw = rows.map(row => dubRates[row]);
    fitLowess(gammas, raw, 10 / span).forEach((rate, i) => {
      dubRates[rows[i]] = Math.min(Math.max(rate, 0), 1);
    });
  }
}

/**
 * The best Score among the rows with a DubRate of at most `MAX_SCORED_DUB_RATE`, preferring those
 * with at least `MIN_METACELL_COUNT` metacells. If every DubRate is higher, the Score rewards only
 * pooling, so the smallest mean effect size is selected. `min_effect` 0 removes these limits.
 */
function selectByScore(
  partitions: ScoredPartition[],
  { score, dub_rate }: Pick<ScoreTable, 'score' | 'dub_rate'>,
  { min_effect, weight }: ThresholdOptions,
): number {
  const isLimited = Boolean(min_effect) && weight > 0;
  const rows = [...score.keys()].filter(row => !isLimited || dub_rate[row] <= MAX_SCORED_DUB_RATE);
  const largeRows = rows.filter(
    row => !isLimited || partitions[row].statistics.size.length >= MIN_METACELL_COUNT,
  );
  return (
    greatest(largeRows, row => score[row]) ??
    greatest(rows, row => score[row]) ??
    minIndex(partitions, ({ statistics }) => mean(statistics.effect_size))
  );
}

export function createScoreTable(
  partitions: ScoredPartition[],
  rule: Rule,
  nulls: NullDraws,
  thresholds: ThresholdOptions,
): ScoreTable {
  const classify = createClassifier(rule, nulls, thresholds);
  const rates = partitions.map(({ statistics }) => computeRates(classify(statistics), thresholds));
  const dub_rate = Float64Array.from(rates, rate => rate.dub_rate);
  if (rule === 'mcrigor') smoothDubRates(partitions, dub_rate);
  const score = dub_rate.map((dub_rate, row) =>
    computeScore({ ...rates[row], dub_rate }, thresholds),
  );
  const bestScore = score[selectByScore(partitions, { score, dub_rate }, thresholds)];
  return {
    method: partitions.map(({ method }) => method),
    gamma: Float64Array.from(partitions, ({ gamma }) => gamma),
    gamma_reached: Float64Array.from(partitions, ({ statistics }) => mean(statistics.size)!),
    n_metacells: Int32Array.from(partitions, ({ statistics }) => statistics.size.length),
    dub_rate,
    untested_rate: Float64Array.from(rates, rate => rate.untested_rate),
    zero_rate: Float64Array.from(rates, rate => rate.zero_rate),
    score,
    near_best: Uint8Array.from(score, value =>
      Number(Math.abs(value - bestScore) <= NEAR_BEST_TOLERANCE),
    ),
  };
}

/**
 * The largest gamma whose DubRate is at most `maxDubRate`, or else the lowest DubRate. A row in
 * which most cells are untested has a low DubRate without evidence, and is used only if all are so.
 */
function selectByDubRate(
  { score, gamma, dub_rate, untested_rate }: ScoreTable,
  maxDubRate: number,
  { min_effect }: ThresholdOptions,
): number {
  const allRows = [...score.keys()];
  const testedRows = allRows.filter(row => !min_effect || untested_rate![row] <= 0.5);
  const rows = testedRows.length > 0 ? testedRows : allRows;
  const limit = Math.max(
    maxDubRate,
    min(rows, row => dub_rate[row])!,
  );
  return rows
    .filter(row => dub_rate[row] <= limit)
    .sort((a, b) => gamma[b] - gamma[a] || score[b] - score[a])[0];
}

/** One row of a sweep, as the output of `detect`. */
export function selectPartition(sweep: Sweep & ThresholdOptions, row: number): DetectOutput {
  const { key, rule, null_model, nulls, features, cellMap, notes } = sweep;
  const { statistics, membership, axes = null } = sweep.partitions[row];
  const verdicts = summarizeVerdicts(createClassifier(rule, nulls, sweep)(statistics), sweep);
  return { key, rule, null_model, nulls, features, cellMap, notes, membership, axes, ...verdicts };
}

/** Applies the `changed` thresholds to a sweep, which may be a finished output. */
export function classifySweep(
  sweep: Sweep & Partial<ThresholdOptions>,
  changed: ThresholdOptions,
): OptimizeOutput {
  const { partitions, rule, nulls, max_dub_rate, pick } = sweep;
  const { cutoff, weight, min_effect = sweep.min_effect } = changed;
  const thresholds = { cutoff, weight, min_effect };
  const scores = createScoreTable(partitions, rule, nulls, thresholds);
  const bestRow =
    max_dub_rate === null
      ? selectByScore(partitions, scores, thresholds)
      : selectByDubRate(scores, max_dub_rate, thresholds);
  const classified = { ...sweep, ...thresholds, scores, bestRow };
  const picked =
    pick === null ? '' : `Picked: ${scores.method[pick]} at gamma ${scores.gamma[pick]}. `;
  const summary = picked + describeBest(classified);
  return { ...classified, summary, best: selectPartition(classified, pick ?? bestRow) };
}
