import { extent, max, range } from 'd3-array';
import { describeDownsampling } from '../../../figures/captions';
import {
  createNumericAxis,
  createRuleLayer,
  createSingleChart,
  encodeLiteral,
  getScatterHeight,
  type Layer,
  makeZoomable,
} from '../../../figures/charts/builders';
import {
  type FigureLimits,
  sampleEvenly,
  takeNumbers,
  takeStrings,
} from '../../../figures/downsample';
import type { Drawing, RenderContext, Tooltip } from '../../../figures/drawing';
import * as f from '../../../figures/fields';
import { defineFigureKind, type Figure } from '../../../figures/figure';
import { formatInteger } from '../../../figures/text';
import { getPalette } from '../../../figures/theme';
import type { GeneTree, NetworkOutput } from '../types';
import { createModuleLegend, getModuleColumns, moduleTableFormat, NO_MODULE } from './modules';
import { traceOutline } from './tree-outline';

const dendrogramFormat = f.record({
  /**
   * From left to right. `module` is a row of `modules`, and `unmerged` an index into
   * `unmergedColours`.
   */
  genes: f.table({
    name: f.strings,
    /** The height at which the gene merges with the next one. These heights determine the tree. */
    meetsNext: f.preciseNumbers,
    module: f.integers,
    unmerged: f.integers,
  }),
  modules: moduleTableFormat,
  /** Empty if no modules were merged. */
  unmergedColours: f.colors,
  cutHeight: f.number,
  totalGenes: f.integer,
});

export type DendrogramData = f.Infer<typeof dendrogramFormat>;

/** For each leaf in order: the height at which it merges with the next leaf. */
function computeMergeHeights({ left, right, height, order }: GeneTree): Float64Array {
  const heights = new Float64Array(order.length).fill(NaN);
  const lastLeafIndex = new Int32Array(2 * order.length);
  order.forEach((gene, leafIndex) => (lastLeafIndex[gene] = leafIndex));
  height.forEach((level, merge) => {
    const ends = [lastLeafIndex[left[merge]], lastLeafIndex[right[merge]]];
    heights[Math.min(...ends)] = level;
    lastLeafIndex[order.length + merge] = Math.max(...ends);
  });
  return heights;
}

export function createDendrogramFigure(
  output: NetworkOutput,
  limits: FigureLimits,
): Figure<DendrogramData> {
  const { tree, genes, unmerged, modules } = output;
  const heights = computeMergeHeights(tree);
  const leafIndices = sampleEvenly(tree.order.length, limits.leaves);
  const rows = leafIndices.map(leafIndex => tree.order[leafIndex]);
  const wereMerged = genes.module.some(
    (module, gene) => modules.colour[module] !== unmerged.colour[unmerged.module[gene]],
  );
  return dendrogramKind.create({
    genes: {
      name: takeStrings(genes.gene, rows),
      // Two leaves merge at the maximum height between them, so the tree of a sample is exact.
      meetsNext: Float64Array.from(
        leafIndices,
        (leafIndex, i) => max(heights.subarray(leafIndex, leafIndices[i + 1] ?? leafIndex)) ?? NaN,
      ),
      module: takeNumbers(genes.module, rows),
      unmerged: takeNumbers(unmerged.module, rows),
    },
    modules: getModuleColumns(output),
    unmergedColours: wereMerged ? unmerged.colour : [],
    cutHeight: output.cut_height ?? NaN,
    totalGenes: tree.order.length,
  });
}

/** The runs of consecutive genes with one color. `row` is the first gene of each. */
function findRuns(codes: Float64Array, colors: string[], defaultColor: string) {
  const starts = range(codes.length).filter(index => codes[index] !== codes[index - 1]);
  return starts.map((row, i) => ({
    row,
    x: row,
    end: starts[i + 1] ?? codes.length,
    colour: colors[codes[row]] ?? defaultColor,
  }));
}

const BAND_HEIGHT = 14;

function createBandLayer(name: string, top: number): Layer {
  return {
    data: { name },
    mark: { type: 'rect', clip: true, y: top, y2: top + BAND_HEIGHT - 2 },
    encoding: {
      x: { field: 'x', type: 'quantitative' },
      x2: { field: 'end' },
      fill: encodeLiteral('colour'),
    },
  };
}

function drawDendrogram(figure: DendrogramData, context: RenderContext): Drawing {
  const { genes, modules, unmergedColours, cutHeight } = figure;
  const { theme, trans } = context;
  const { faint } = getPalette(theme);
  const [low = 0, high = 1] = extent(genes.meetsNext);
  const hang = 0.03 * (high - low || 1);
  const datasets = {
    tree: traceOutline(genes.meetsNext, hang).map((point, step) => ({ ...point, step })),
    cut: [{ at: cutHeight }],
    unmerged: unmergedColours.length ? findRuns(genes.unmerged, unmergedColours, faint) : [],
    modules: findRuns(genes.module, modules.colour, faint),
  };
  const bands = unmergedColours.length ? ['unmerged', 'modules'] : ['modules'];
  const height = getScatterHeight(context, 240);
  const treeHeight = height - bands.length * BAND_HEIGHT - 2;
  const floor = high - ((high - low + hang) * height) / treeHeight;
  const tree: Layer = {
    data: { name: 'tree' },
    mark: {
      type: 'line',
      interpolate: 'step-before',
      color: theme.text,
      strokeWidth: genes.name.length > context.width ? 0.4 : 0.7,
      clip: true,
    },
    encoding: {
      x: {
        field: 'x',
        type: 'quantitative',
        axis: null,
        scale: { domain: [0, genes.name.length], nice: false },
      },
      y: createNumericAxis(
        'y',
        trans.__('Height'),
        { domain: [floor, high + hang / 2], padding: 0 },
        { grid: false },
      ),
      order: { field: 'step' },
    },
  };
  const layer = [
    makeZoomable(tree, 'zoom', ['x']),
    createRuleLayer('cut', 'y', context),
    ...bands.map((name, i) => createBandLayer(name, treeHeight + 4 + i * BAND_HEIGHT)),
  ];
  const getTooltip = (row: number): Tooltip => ({
    title: modules.name[genes.module[row]] ?? '',
    rows: [[trans.__('Genes'), formatInteger(modules.size[genes.module[row]] ?? NaN)]],
  });
  return {
    title: trans.__('Gene tree and modules'),
    legend: createModuleLegend(modules, context),
    body: {
      library: 'vega',
      spec: createSingleChart(context, height, datasets, { layer }),
      getTooltip,
    },
    caption: [
      trans.__('Genes are joined by topological overlap.'),
      ...(modules.name.includes(NO_MODULE) ? [trans.__('Grey genes are in no module.')] : []),
      ...(unmergedColours.length
        ? [trans.__('The upper band has the modules before close ones were merged.')]
        : []),
      ...describeDownsampling(genes.name.length, figure.totalGenes, trans.__('genes'), trans),
    ],
  };
}

export const dendrogramKind = defineFigureKind({
  name: 'dendrogram',
  label: 'Tree',
  layout: 'full',
  format: dendrogramFormat,
  draw: drawDendrogram,
});
