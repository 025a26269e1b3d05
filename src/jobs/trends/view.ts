import type { Options } from '../../engine/declaration/spec';
import { formatCount } from '../../engine/text';
import type { JobView } from '../../figures/job-view';
import { REFERENCES } from '../references';
import { createTrendsFigures, trendsKind } from './figures/heatmap';
import type { TrendsOutput } from './schema';
import type { trendsSpec } from './spec';

export const trendsView: JobView<TrendsOutput, Options<typeof trendsSpec>> = {
  figureKinds: [trendsKind],
  createFigures: createTrendsFigures,
  describeMethods: ({ output: { table, unit }, options, cite }) =>
    `Metacells were ordered by cTET ${cite(REFERENCES.mcrigor)}, computed from ${options.time}. ` +
    `The correlations of ${formatCount(table.gene.length, 'gene')} with time were tested by ` +
    `${formatCount(options.permutations, 'permutation')} of the time labels ` +
    `${unit === 'within donors' ? unit : `between ${unit}`}, with a null distribution pooled over ` +
    'genes and Benjamini-Hochberg adjustment.',
};
