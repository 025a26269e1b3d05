// The volcano plot and the MA plot, which draw the same data on different axes.
import {
  createNumericAxis,
  createPointLayer,
  createRuleLayer,
  createSelectionLayer,
  createSingleChart,
  type Encoding,
  getScatterHeight,
  getSymbolArea,
  makeZoomable,
} from '../../../figures/charts/builders';
import { type FigureLimits, sampleEvenly, takeNumbers } from '../../../figures/downsample';
import type { Drawing, LegendEntry, RenderContext, Tooltip } from '../../../figures/drawing';
import * as f from '../../../figures/fields';
import { defineFigureKind } from '../../../figures/figure';
import { formatFixed, formatInteger, formatSignificant } from '../../../figures/text';
import { getPalette } from '../../../figures/theme';
import type { DifferentialOutput } from '../types';
import type { ContrastView } from './contrast';

const geneScatterFormat = f.record({
  contrast: f.string,
  /** The level of `groupby`, or "". */
  group: f.string,
  /** The gene that is marked unless the viewer selects another, or "". */
  markedGene: f.string,
  isRanking: f.boolean,
  fdr: f.number,
  genes: f.table({
    name: f.strings,
    baseMean: f.numbers,
    foldChange: f.numbers,
    pValue: f.numbers,
    qValue: f.numbers,
  }),
  totalUp: f.integer,
  totalDown: f.integer,
  totalGenes: f.integer,
});

type GeneScatterData = f.Infer<typeof geneScatterFormat>;

/** Smaller p-values are drawn at this value. */
const MIN_P_VALUE = 1e-300;

/** The genes with the lowest p-values fill half of the limit, and an even sample the other half. */
export function createGeneScatterData(
  output: DifferentialOutput,
  { name, group, rows }: ContrastView,
  selectedGene: string | undefined,
  limits: FigureLimits,
): GeneScatterData {
  const { table, genes, fdr } = output;
  const topCount = Math.ceil(limits.points / 4);
  const rest = rows.slice(topCount);
  const shown = [
    ...new Set([
      ...rows.slice(0, topCount),
      ...sampleEvenly(rest.length, topCount).map(index => rest[index]),
      ...rows.filter(row => genes[table.gene[row]] === selectedGene),
    ]),
  ];
  const significant = rows.filter(row => table.q_value[row] < fdr);
  const totalUp = significant.filter(row => table.log2_fold_change[row] > 0).length;
  return {
    contrast: name,
    group: output.groups[group] ?? '',
    markedGene: selectedGene ?? '',
    isRanking: output.unit === 'metacell',
    fdr,
    genes: {
      name: shown.map(row => genes[table.gene[row]]),
      baseMean: takeNumbers(table.base_mean, shown),
      foldChange: takeNumbers(table.log2_fold_change, shown),
      pValue: takeNumbers(table.p_value, shown),
      qValue: takeNumbers(table.q_value, shown),
    },
    totalUp,
    totalDown: significant.length - totalUp,
    totalGenes: rows.length,
  };
}

function drawGeneScatter(
  figure: GeneScatterData,
  context: RenderContext,
  title: string,
  encoding: Encoding,
  foldAxis: 'x' | 'y',
): Drawing {
  const { trans, theme, selected } = context;
  const { genes, fdr } = figure;
  const points = genes.name.map((_, row) => ({
    row,
    foldChange: genes.foldChange[row],
    logMean: Math.log10(Math.max(genes.baseMean[row], 0.01)),
    significance: -Math.log10(Math.max(genes.pValue[row], MIN_P_VALUE)),
    sign: genes.qValue[row] < fdr ? Math.sign(genes.foldChange[row]) : 0,
  }));
  const { faint, diverging } = getPalette(theme);
  const classes: (LegendEntry & { name: string; sign: number })[] = [
    { name: 'other', sign: 0, color: faint, glyph: 'dot', label: trans.__('Not significant') },
    {
      name: 'down',
      sign: -1,
      color: diverging[1],
      glyph: 'triangle-down',
      label: trans.__('Down (%1)', formatInteger(figure.totalDown)),
    },
    {
      name: 'up',
      sign: 1,
      color: diverging[3],
      glyph: 'triangle-up',
      label: trans.__('Up (%1)', formatInteger(figure.totalUp)),
    },
  ];
  const datasets = {
    ...Object.fromEntries(
      classes.map(({ name, sign }) => [name, points.filter(point => point.sign === sign)]),
    ),
    selected: points.filter(({ row }) => genes.name[row] === (selected.gene ?? figure.markedGene)),
    zero: [{ at: 0 }],
  };
  const area = getSymbolArea(points.length, context);
  const [first, ...rest] = classes.map(({ name, sign, color, glyph }) =>
    createPointLayer(
      name,
      { color, shape: sign ? glyph : 'circle', size: sign ? 1.5 * area : area, opacity: 0.75 },
      encoding,
    ),
  );
  const spec = createSingleChart(context, getScatterHeight(context), datasets, {
    layer: [
      makeZoomable(first),
      ...rest,
      createRuleLayer('zero', foldAxis, context),
      createSelectionLayer(context, encoding),
    ],
  });
  const getTooltip = (row: number): Tooltip => ({
    title: genes.name[row],
    rows: [
      [trans.__('log2 fold change'), formatFixed(genes.foldChange[row])],
      [trans.__('Mean count'), formatSignificant(genes.baseMean[row])],
      ['p', formatSignificant(genes.pValue[row])],
      ['q', formatSignificant(genes.qValue[row])],
    ],
    selects: { gene: genes.name[row], ...(figure.group && { group: figure.group }) },
  });
  const caption = [
    figure.isRanking
      ? trans.__('Metacells are the replicates, so p-values only rank the genes.')
      : trans.__('Colored genes have q < %1, with donors as the replicates.', fdr),
  ];
  if (points.length < figure.totalGenes) {
    caption.push(
      trans.__(
        '%1 of %2 genes are drawn: those with the lowest p-values, and a sample of the rest.',
        formatInteger(points.length),
        formatInteger(figure.totalGenes),
      ),
    );
  }
  const legend = classes.map(({ label, color, glyph }) => ({ label, color, glyph })).toReversed();
  return { title, legend, body: { library: 'vega', spec, getTooltip }, caption };
}

export const volcanoKind = defineFigureKind({
  name: 'volcano',
  layout: 'half',
  format: geneScatterFormat,
  draw(figure, context) {
    const { trans } = context;
    const encoding = {
      x: createNumericAxis('foldChange', trans.__('log2 fold change')),
      y: createNumericAxis('significance', trans.__('−log10 p')),
    };
    return drawGeneScatter(
      figure,
      context,
      trans.__('Volcano plot of %1', figure.contrast),
      encoding,
      'x',
    );
  },
});

export const maKind = defineFigureKind({
  name: 'ma',
  label: 'MA',
  layout: 'half',
  format: geneScatterFormat,
  draw(figure, context) {
    const { trans } = context;
    const encoding = {
      x: createNumericAxis('logMean', trans.__('log10 mean count')),
      y: createNumericAxis('foldChange', trans.__('log2 fold change')),
    };
    return drawGeneScatter(
      figure,
      context,
      trans.__('MA plot of %1', figure.contrast),
      encoding,
      'y',
    );
  },
});
