import type { Options } from '../../engine/declaration/spec';
import { formatCount } from '../../engine/text';
import type { FigureLimits } from '../../figures/downsample';
import type { Figure } from '../../figures/figure';
import type { JobView } from '../../figures/job-view';
import { describeVerdicts } from '../detect/methods';
import { createDetectFigures } from '../detect/view';
import { distributionsKind } from '../partition/figures/distributions';
import { describeEmbeddingOptions, describePartitioner } from '../partition/methods';
import { REFERENCES } from '../references';
import { createScoresFigure, scoresKind } from './figures/scores';
import type { optimizeSpec } from './spec';
import {
  isHigherScoreExcluded,
  isSelectedByEffectSize,
  MAX_SCORED_DUB_RATE,
  MIN_METACELL_COUNT,
} from './summary';
import type { OptimizeOutput, SweepPreview } from './types';

function createOptimizeFigures(output: OptimizeOutput, limits: FigureLimits): Figure[] {
  const best = { ...output.best, cellMap: output.best.cellMap ?? output.cellMap };
  const figures = createDetectFigures(best, limits).filter(
    ({ kind }) => kind !== distributionsKind,
  );
  return [
    createScoresFigure(output.scores, output.bestRow, Boolean(output.min_effect)),
    ...figures,
  ];
}

/** The start of the sentence that names `bestRow`. */
function describeCriterion(output: OptimizeOutput): string {
  const { scores, bestRow, max_dub_rate } = output;
  if (max_dub_rate !== null) {
    return scores.dub_rate[bestRow] <= max_dub_rate
      ? `The largest gamma with a DubRate of at most ${max_dub_rate} was that of`
      : `No DubRate was at most ${max_dub_rate}, and the lowest was that of`;
  }
  if (isSelectedByEffectSize(output)) {
    return `Every DubRate exceeded ${MAX_SCORED_DUB_RATE}, and the smallest mean effect size was that of`;
  }
  return isHigherScoreExcluded(output)
    ? `After excluding higher Scores with fewer than ${MIN_METACELL_COUNT} metacells or a DubRate above ${MAX_SCORED_DUB_RATE}, the best was`
    : 'The best was';
}

export const optimizeView: JobView<OptimizeOutput, Options<typeof optimizeSpec>> = {
  figureKinds: [scoresKind],
  createFigures: createOptimizeFigures,
  createPreviewFigures: ({ scores }: SweepPreview) => [createScoresFigure(scores)],
  describeMethods({ output, options, cite }) {
    const { scores, pick, bestRow, weight, best } = output;
    const describeRow = (row: number) =>
      `${describePartitioner(scores.method[row], cite)} at gamma ${scores.gamma[row]}`;
    const methods = [...new Set(scores.method)].map(method => describePartitioner(method, cite));
    const untestedPenalty = output.min_effect ? ', counting untested cells as dubious' : '';
    const manualChoice =
      pick === null || pick === bestRow ? '' : `, and ${describeRow(pick)} was chosen manually`;
    return (
      `${formatCount(scores.gamma.length, 'partition')} from ${methods.join(', ')}${describeEmbeddingOptions(options)}, at gamma ` +
      `${Math.min(...scores.gamma)} to ${Math.max(...scores.gamma)}, were compared by mcRigor’s Score ` +
      `${cite(REFERENCES.mcrigor)} with weight ${weight}${untestedPenalty}. ${describeCriterion(output)} ${describeRow(bestRow)}${manualChoice}. ` +
      describeVerdicts({ output: best, options, cite })
    );
  },
};
