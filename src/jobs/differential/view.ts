import type { Options } from '../../engine/declaration/spec';
import type { JobView, MethodsSource } from '../../figures/job-view';
import { createDotPlotFigure } from '../enrichment/figures/dot-plot';
import { REFERENCES } from '../references';
import { selectContrast } from './figures/contrast';
import { createGeneScatterData, maKind, volcanoKind } from './figures/gene-scatter';
import { createReplicatesFigure, replicatesKind } from './figures/replicates';
import type { differentialSpec } from './spec';
import type { DifferentialOutput } from './types';

type DifferentialOptions = Options<typeof differentialSpec>;

function describeMethods({
  output,
  options,
  cite,
}: MethodsSource<DifferentialOutput, DifferentialOptions>): string {
  const { contrasts, condition, reference, unit, fdr } = output;
  const pairedCount = contrasts.paired.filter(Boolean).length;
  const covariates = [
    ...new Set(contrasts.adjusted_for.flatMap(names => names.split(', '))),
  ].filter(Boolean);
  return [
    unit === 'donor'
      ? `Counts were summed for each donor and level of ${condition}`
      : `Each metacell was treated as a replicate of its most common level of ${condition}`,
    output.groups.length > 0 ? `, separately for each ${options.groupby?.join(' and ')}` : '',
    output.comparison ? ', without the dubious metacells' : '',
    `. Each level was compared with ${reference} by the Wald test of the DESeq2 algorithm ${cite(REFERENCES.deseq2)}`,
    pairedCount > 0
      ? `, paired by donor${pairedCount < contrasts.paired.length ? ' where possible' : ''}`
      : '',
    covariates.length > 0 ? `, adjusting for ${covariates.join(', ')}` : '',
    `, with independent filtering and Benjamini–Hochberg adjustment within each contrast (FDR ${fdr}).`,
    contrasts.size_factors.includes('library size')
      ? ' Library sizes served as size factors where few genes had counts in every replicate.'
      : '',
    unit === 'metacell'
      ? ' Metacells are not independent, so the p-values were used only to rank genes.'
      : '',
    output.enrichment
      ? ' Significant genes were tested for gene set enrichment by one-sided hypergeometric tests.'
      : '',
  ].join('');
}

export const differentialView: JobView<DifferentialOutput, DifferentialOptions> = {
  figureKinds: [volcanoKind, maKind, replicatesKind],
  createFigures: ({ enrichment }) =>
    enrichment?.table.module.length
      ? [createDotPlotFigure(enrichment.table, enrichment.lists)]
      : [],
  createSelectionFigures(output, selection, limits) {
    const contrast = selectContrast(output, selection);
    if (!contrast) return [];
    const scatter = createGeneScatterData(output, contrast, selection.gene, limits);
    const gene =
      selection.gene === undefined
        ? output.table.gene[contrast.rows[0]]
        : output.genes.indexOf(selection.gene);
    if (gene < 0) return [];
    return [
      volcanoKind.create(scatter),
      maKind.create(scatter),
      createReplicatesFigure(output, contrast.group, gene, limits),
    ];
  },
  describeMethods,
};
