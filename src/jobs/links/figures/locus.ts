// A gene's locus, with an arc from each linked peak to the transcription start site.
import { range } from 'd3-array';
import {
  createNumericAxis,
  createPointLayer,
  createRuleLayer,
  createSelectionLayer,
  createSingleChart,
  getScatterHeight,
  type Layer,
  makeZoomable,
} from '../../../figures/charts/builders';
import { takeNumbers } from '../../../figures/downsample';
import type { Drawing, RenderContext, Tooltip } from '../../../figures/drawing';
import * as f from '../../../figures/fields';
import { defineFigureKind, type Figure } from '../../../figures/figure';
import { formatFixed, formatInteger, formatSignificant, truncateText } from '../../../figures/text';
import { getPalette } from '../../../figures/theme';
import type { LinksOutput } from '../types';

const MAX_PEAKS = 1000;
const ARC_SEGMENTS = 24;

const locusFormat = f.record({
  gene: f.string,
  /** Such as "chr1:4,914,570 (+)". */
  position: f.string,
  window: f.integer,
  fdr: f.number,
  peaks: f.table(
    { name: f.strings, distance: f.integers, correlation: f.numbers, qValue: f.numbers },
    MAX_PEAKS,
  ),
});

type LocusData = f.Infer<typeof locusFormat>;

export function createLocusFigure(output: LinksOutput, gene: number): Figure<LocusData> {
  const {
    table,
    genePositions: { chromosome, tss, strand },
  } = output;
  const rows = table.gene
    .keys()
    .filter(row => table.gene[row] === gene)
    .take(MAX_PEAKS)
    .toArray();
  return locusKind.create({
    gene: output.genes[gene],
    position: `${output.chromosomes[chromosome[gene]]}:${formatInteger(tss[gene])} (${strand[gene] > 0 ? '+' : '−'})`,
    window: output.window,
    fdr: output.fdr,
    peaks: {
      name: rows.map(row => output.peaks[table.peak[row]]),
      distance: takeNumbers(table.distance, rows),
      correlation: takeNumbers(table.correlation, rows),
      qValue: takeNumbers(table.q_value, rows),
    },
  });
}

function drawLocus(
  { gene, position, window, fdr, peaks }: LocusData,
  context: RenderContext,
): Drawing {
  const { trans, theme, selected } = context;
  const { faint, series } = getPalette(theme);
  const points = peaks.name.map((_, row) => ({ row, x: peaks.distance[row] / 1000, y: 0 }));
  const links = points.filter(({ row }) => peaks.qValue[row] < fdr);
  const arcs = links.flatMap(({ row, x }) =>
    range(ARC_SEGMENTS + 1).map(step => {
      const angle = (Math.PI * step) / ARC_SEGMENTS;
      return {
        arc: row,
        x: (x * (1 - Math.cos(angle))) / 2,
        y: peaks.correlation[row] * Math.sin(angle),
      };
    }),
  );
  const top = Math.max(0.2, ...links.map(({ row }) => peaks.correlation[row]));
  const bottom = Math.min(0, ...links.map(({ row }) => peaks.correlation[row]));
  const encoding = {
    x: createNumericAxis('x', trans.__('Distance from the TSS (kb)'), {
      domain: [-window / 1000, window / 1000],
    }),
    y: createNumericAxis('y', trans.__('Correlation'), {
      domain: [bottom - 0.04 * top, 1.05 * top],
    }),
  };
  const arcLayer: Layer = {
    data: { name: 'arcs' },
    mark: { type: 'line', color: series[0], strokeWidth: 1.5, opacity: 0.8, clip: true },
    encoding: { ...encoding, detail: { field: 'arc', type: 'nominal' } },
  };
  const datasets = {
    arcs,
    links,
    others: points.filter(point => !links.includes(point)),
    selected: points.filter(({ row }) => peaks.name[row] === selected.peak),
    tss: [{ at: 0 }],
  };
  const spec = createSingleChart(context, getScatterHeight(context), datasets, {
    layer: [
      makeZoomable(createPointLayer('others', { color: faint, size: 36 }, encoding), 'zoom', ['x']),
      createRuleLayer('tss', 'x', context),
      arcLayer,
      createPointLayer('links', { color: series[0], shape: 'diamond', size: 70 }, encoding),
      createSelectionLayer(context, encoding),
    ],
  });
  const getTooltip = (row: number): Tooltip => ({
    title: peaks.name[row],
    rows: [
      [trans.__('Distance (bp)'), formatInteger(peaks.distance[row])],
      [trans.__('Correlation'), formatFixed(peaks.correlation[row])],
      ['q', formatSignificant(peaks.qValue[row])],
    ],
    selects: { gene, peak: peaks.name[row] },
  });
  return {
    title: trans.__('Peaks near %1', truncateText(gene, 40)),
    legend: [
      {
        label: trans.__('Linked (%1)', formatInteger(links.length)),
        color: series[0],
        glyph: 'diamond',
      },
      { label: trans.__('Not linked'), color: faint, glyph: 'circle' },
    ],
    body: { library: 'vega', spec, getTooltip },
    caption: [
      trans.__(
        'The transcription start site (TSS) is at %1. The height of an arc is the correlation of a link with q < %2.',
        position,
        fdr,
      ),
    ],
  };
}

export const locusKind = defineFigureKind({
  name: 'locus',
  layout: 'half',
  format: locusFormat,
  draw: drawLocus,
});
