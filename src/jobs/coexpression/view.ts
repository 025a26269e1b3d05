import type { Options } from '../../engine/declaration/spec';
import { formatCount } from '../../engine/text';
import type { FigureLimits } from '../../figures/downsample';
import type { Figure } from '../../figures/figure';
import type { JobView } from '../../figures/job-view';
import { REFERENCES } from '../references';
import { createHeatmapsFigure, heatmapsKind } from './figures/heatmaps';
import { createPairFigure, pairKind } from './figures/pair';
import type { coexpressionSpec } from './spec';
import type { CoexpressionOutput, Comparison } from './types';

/** The heatmaps, and the pair whose correlation dubious metacells increase most, if there is one. */
function createCoexpressionFigures(output: Comparison, limits: FigureLimits): Figure[] {
  const { level, gene_a, gene_b } = output.pairs;
  const pair = createPairFigure(
    output,
    [output.genes[gene_a[0]], output.genes[gene_b[0]]],
    level[0],
    limits,
  );
  return [createHeatmapsFigure(output, limits), ...(pair ? [pair] : [])];
}

export const coexpressionView: JobView<CoexpressionOutput, Options<typeof coexpressionSpec>> = {
  figureKinds: [heatmapsKind, pairKind],
  createFigures: createCoexpressionFigures,
  describeMethods: ({ output, options, cite }) =>
    `Pearson correlations of ${formatCount(output.genes.length, 'log-normalized gene')} were compared between ` +
    'single cells, all metacells and trustworthy metacells' +
    (options.condition ? `, by ${options.condition}` : '') +
    (output.tests?.n_donors.some(Boolean) ? ', and tested by permuting donors.' : '.') +
    (output.correlations[0].cscore
      ? ` Co-expression in single cells was also estimated with CS-CORE ${cite(REFERENCES.cscore)}.`
      : ''),
};
