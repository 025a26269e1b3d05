import { range } from 'd3-array';
import { describeDownsampling } from '../../../figures/captions';
import {
  createPointLayer,
  createSingleChart,
  getScatterHeight,
  getSymbolArea,
  makeZoomable,
} from '../../../figures/charts/builders';
import { createLabelLayers, positionLabels } from '../../../figures/charts/labels';
import {
  type FigureLimits,
  sampleEvenly,
  takeNumbers,
  takeStrings,
} from '../../../figures/downsample';
import type { Drawing, RenderContext, Tooltip } from '../../../figures/drawing';
import * as f from '../../../figures/fields';
import { defineFigureKind, type Figure } from '../../../figures/figure';
import { formatFixed } from '../../../figures/text';
import { getPalette } from '../../../figures/theme';
import type { NetworkOutput } from '../types';
import {
  createModuleLegend,
  createModulePointLayer,
  getModuleColumns,
  moduleTableFormat,
  NO_MODULE,
} from './modules';

const geneMapFormat = f.record({
  genes: f.table({
    name: f.strings,
    x: f.numbers,
    y: f.numbers,
    module: f.integers,
    kme: f.numbers,
    /** 1 for a gene that has a label. */
    hub: f.integers,
  }),
  modules: moduleTableFormat,
  totalGenes: f.integer,
  /** The edge weight, if it is not topological overlap. */
  weight: f.optional(f.string),
  /** The level of `groupby`. */
  group: f.optional(f.string),
});

export type GeneMapData = f.Infer<typeof geneMapFormat>;

const MAX_HUBS = 20;

export function createGeneMapFigure(
  output: NetworkOutput,
  limits: FigureLimits,
  group?: string,
): Figure<GeneMapData> {
  const { genes, modules } = output;
  const isHub = (gene: number) =>
    genes.rank[gene] === 1 &&
    genes.module[gene] < MAX_HUBS &&
    modules.module[genes.module[gene]] !== NO_MODULE;
  const hubs = range(genes.gene.length).filter(isHub);
  // The calibrated method gives no position to a gene without a module.
  const mapped = range(genes.gene.length).filter(gene => !Number.isNaN(genes.x[gene]));
  const sampled = Array.from(sampleEvenly(mapped.length, limits.points), index => mapped[index]);
  const rows = [...new Set([...sampled, ...hubs])];
  return geneMapKind.create({
    genes: {
      name: takeStrings(genes.gene, rows),
      x: takeNumbers(genes.x, rows),
      y: takeNumbers(genes.y, rows),
      module: takeNumbers(genes.module, rows),
      kme: takeNumbers(genes.kme, rows),
      hub: Float64Array.from(rows, gene => Number(isHub(gene))),
    },
    modules: getModuleColumns(output),
    totalGenes: mapped.length,
    weight: output.method === 'calibrated' ? 'correlation' : undefined,
    group,
  });
}

function drawGeneMap(figure: GeneMapData, context: RenderContext): Drawing {
  const { genes, modules, totalGenes, weight, group } = figure;
  const { trans, theme } = context;
  const { faint } = getPalette(theme);
  const allGenes = genes.name.map((label, row) => {
    const module = genes.module[row];
    const colour = modules.name[module] === NO_MODULE ? undefined : modules.colour[module];
    return {
      row,
      x: genes.x[row],
      y: genes.y[row],
      colour,
      label,
    };
  });
  const hubs = allGenes.filter(({ row }) => genes.hub[row]);
  const datasets = {
    loose: allGenes.filter(({ colour }) => !colour),
    members: allGenes.filter(({ colour }) => colour),
    hubs,
    named: positionLabels(hubs, allGenes, context),
  };
  const size = 0.6 * getSymbolArea(allGenes.length, context);
  const createHiddenAxis = (field: string) =>
    ({
      field,
      type: 'quantitative',
      axis: null,
      scale: { zero: false, nice: false, padding: field === 'x' ? 32 : 20 },
    }) as const;

  const spec = createSingleChart(context, getScatterHeight(context), datasets, {
    encoding: { x: createHiddenAxis('x'), y: createHiddenAxis('y') },
    layer: [
      makeZoomable(createPointLayer('loose', { color: faint, size: 0.6 * size, opacity: 0.5 })),
      createModulePointLayer('members', { size, opacity: 0.85, strokeWidth: 0.3 }, {}, context),
      createModulePointLayer(
        'hubs',
        { size: 55, stroke: theme.text, strokeWidth: 1.2 },
        {},
        context,
      ),
      ...createLabelLayers('named', {}, context),
    ],
  });
  const getTooltip = (row: number): Tooltip => ({
    title: genes.name[row],
    rows: [
      [trans.__('Module'), modules.name[genes.module[row]] ?? ''],
      ['kME', formatFixed(genes.kme[row])],
    ],
  });
  return {
    title: group ? trans.__('Map of the genes in %1', group) : trans.__('Map of the genes'),
    legend: createModuleLegend(modules, context).filter(
      (_, row) => modules.name[row] !== NO_MODULE,
    ),
    body: { library: 'vega', spec, getTooltip },
    caption: [
      weight === 'correlation'
        ? trans.__(
            'Correlated genes of a module lie close. Distances between modules have no meaning.',
          )
        : trans.__('Genes of high topological overlap lie close.'),
      trans.__("A large dot is a module's leading hub."),
      ...describeDownsampling(allGenes.length, totalGenes, trans.__('genes'), trans),
    ],
  };
}

export const geneMapKind = defineFigureKind({
  name: 'geneMap',
  label: 'Genes',
  layout: 'half',
  format: geneMapFormat,
  draw: drawGeneMap,
});
