import { formatCount } from '../../engine/text';
import type { Figure } from '../../figures/figure';
import type { JobView } from '../../figures/job-view';
import { createDotPlotFigure, enrichmentKind } from './figures/dot-plot';
import { createInteractionsFigure, interactionsKind } from './figures/interactions';
import type { EnrichmentOutput } from './types';

function createEnrichmentFigures({ table, modules, interactions }: EnrichmentOutput): Figure[] {
  return [
    ...(table?.module.length ? [createDotPlotFigure(table, modules)] : []),
    ...(interactions?.n_pairs ? [createInteractionsFigure(interactions)] : []),
  ];
}

export const enrichmentView: JobView<EnrichmentOutput> = {
  figureKinds: [enrichmentKind, interactionsKind],
  createFigures: createEnrichmentFigures,
  describeMethods: ({ output: { table, interactions, n_genes } }) =>
    [
      table &&
        `Gene set enrichment was tested by one-sided hypergeometric tests against the network’s ${formatCount(n_genes, 'gene')}, with Benjamini–Hochberg adjustment.`,
      interactions &&
        `The ${formatCount(interactions.n_pairs, 'most correlated gene pair')} were tested for known interactions by a one-sided hypergeometric test.`,
    ]
      .filter(Boolean)
      .join(' '),
};
