import type { Options } from '../../engine/declaration/spec';
import { formatCount } from '../../engine/text';
import type { JobView } from '../../figures/job-view';
import { describeEmbeddingOptions, describePartitioner } from '../partition/methods';
import { REFERENCES } from '../references';
import { comparisonKind, createComparisonFigure } from './figures/comparison';
import type { compareSpec } from './spec';
import type { CompareOutput } from './types';

export const compareView: JobView<CompareOutput, Options<typeof compareSpec>> = {
  figureKinds: [comparisonKind],
  createFigures: output => [createComparisonFigure(output)],
  describeMethods({ output: { table, gamma, n_seeds }, options, cite }) {
    const methods = table.method
      .filter((_, row) => !table.reason[row])
      .map(method => describePartitioner(method, cite));
    const measures = [
      table.score && `mcRigor’s Score ${cite(REFERENCES.mcrigor)} (${options.rule} rule)`,
      'the coefficient of variation of library size',
      table.purity && `purity against ${options.truth}`,
      table.rare_recall && 'rare-type recall',
      table.compactness && `compactness ${cite(REFERENCES.seacells)}`,
      table.false_correlation_rate &&
        `the false-correlation rate on a null copy of the counts ${cite(REFERENCES.lsmetacell)}`,
      table.interactions &&
        `known interactions among the top ${formatCount(options.n_pairs, 'gene pair')}`,
      table.preservation &&
        `the preservation ${cite(REFERENCES.preservation)} of WGCNA modules ${cite(REFERENCES.wgcna)} in held-out donors`,
    ].filter(Boolean);
    const ties =
      n_seeds > 1
        ? ' A method was tied with the best unless another was better at p < 0.05 in a two-sample t-test over seeds.'
        : '';
    return (
      `Partitions from ${methods.join(', ')}${describeEmbeddingOptions(options)} were compared at gamma ` +
      `${gamma} over ${formatCount(n_seeds, 'seed')} by ${measures.join(', ')}.${ties}`
    );
  },
};
