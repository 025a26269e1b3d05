import { group } from 'd3-array';
import { formatCount, formatPercent } from '../../engine/text';
import type { OptimizeOutput } from './types';

/** A partition with a higher DubRate is not selected by its Score. */
export const MAX_SCORED_DUB_RATE = 0.5;

/** Fewer metacells are too few samples for correlations or tests. */
export const MIN_METACELL_COUNT = 10;

type Selection = Pick<
  OptimizeOutput,
  'scores' | 'bestRow' | 'max_dub_rate' | 'min_effect' | 'weight'
>;

/** Whether `bestRow` was selected by effect size, because every DubRate is too high. */
export function isSelectedByEffectSize(selection: Selection): boolean {
  const { scores, bestRow, max_dub_rate, min_effect, weight } = selection;
  const isLimited = max_dub_rate === null && Boolean(min_effect) && weight > 0;
  return isLimited && scores.dub_rate[bestRow] > MAX_SCORED_DUB_RATE;
}

export function isHigherScoreExcluded(selection: Selection): boolean {
  const {
    scores: { score },
    bestRow,
    max_dub_rate,
  } = selection;
  const isByScore = max_dub_rate === null && !isSelectedByEffectSize(selection);
  return isByScore && score.some(value => value > score[bestRow]);
}

/** The rows of each method. Partitions come sorted by method and then by gamma. */
export function groupRowsByMethod(methods: string[]): number[][] {
  return [...group(methods.keys(), row => methods[row]).values()];
}

export function describeBest(selection: Selection): string {
  const { scores, bestRow: best, max_dub_rate: maxDubRate } = selection;
  const { method, gamma, gamma_reached, n_metacells, score, dub_rate, near_best } = scores;
  const rows = groupRowsByMethod(method).find(rows => rows.includes(best))!;
  const near = rows.filter(row => near_best[row]);
  const isOffTarget = Math.abs(gamma_reached[best] / gamma[best] - 1) > 0.1;
  const reached = isOffTarget ? ` (${gamma_reached[best].toFixed(1)} reached)` : '';
  const sentences = [
    `Best: ${method[best]} at gamma ${gamma[best]}${reached}, with ${formatCount(n_metacells[best], 'metacell')}, ` +
      `Score ${score[best].toFixed(3)} and DubRate ${formatPercent(dub_rate[best])}.`,
  ];
  if (isSelectedByEffectSize(selection)) {
    sentences.push(
      'Most cells are in dubious metacells in every partition, so the one with the smallest mean ' +
        'effect size was selected instead of the best Score.',
    );
  }
  if (isHigherScoreExcluded(selection)) {
    sentences.push(
      `Higher Scores were excluded for having fewer than ${MIN_METACELL_COUNT} metacells or a DubRate above ${formatPercent(MAX_SCORED_DUB_RATE)}.`,
    );
  }
  const untestedRate = scores.untested_rate?.[best] ?? 0;
  if (untestedRate >= 0.05) {
    sentences.push(`Its untested metacells hold ${formatPercent(untestedRate)} of the cells.`);
  }
  if (maxDubRate !== null && dub_rate[best] > maxDubRate) {
    sentences.push(
      `No partition has a DubRate of at most ${formatPercent(maxDubRate)}: try smaller gammas.`,
    );
  }
  if (maxDubRate === null && near.length > 1) {
    const [low, high] = [near[0], near.at(-1)!];
    sentences.push(
      `Gammas ${gamma[low]} to ${gamma[high]} (${n_metacells[low]} to ${n_metacells[high]} ` +
        'metacells) score nearly as well.',
    );
  }
  if (rows.length > 1 && best === rows.at(-1)) {
    sentences.push('It lies at the edge of the range tried: larger gammas may do better.');
  } else if (rows.length > 1 && best === rows[0] && maxDubRate === null) {
    sentences.push('It lies at the edge of the range tried: smaller gammas may do better.');
  }
  return sentences.join(' ');
}
