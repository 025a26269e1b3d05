// One gene's normalized count in each replicate, by condition.
import { range } from 'd3-array';
import { describeDownsampling } from '../../../figures/captions';
import {
  createCategoryAxis,
  createNumericAxis,
  createPointLayer,
  createSingleChart,
  getScatterHeight,
} from '../../../figures/charts/builders';
import {
  type FigureLimits,
  MAX_CATEGORIES,
  sampleEvenly,
  takeNumbers,
  takeStrings,
} from '../../../figures/downsample';
import type { Drawing, RenderContext, Tooltip } from '../../../figures/drawing';
import * as f from '../../../figures/fields';
import { defineFigureKind, type Figure } from '../../../figures/figure';
import {
  formatInteger,
  formatSignificant,
  truncateText,
  truncateToWidth,
} from '../../../figures/text';
import { FONT_SIZE, getPalette } from '../../../figures/theme';
import type { DifferentialOutput } from '../types';

const replicatesFormat = f.record({
  gene: f.string,
  group: f.string,
  isPaired: f.boolean,
  levels: f.list(f.string, MAX_CATEGORIES),
  /** `level` is an index into `levels`. */
  replicates: f.table({
    label: f.strings,
    level: f.integers,
    count: f.numbers,
    cellCount: f.integers,
  }),
  totalReplicates: f.integer,
});

type ReplicatesData = f.Infer<typeof replicatesFormat>;

export function createReplicatesFigure(
  output: DifferentialOutput,
  group: number,
  gene: number,
  limits: FigureLimits,
): Figure<ReplicatesData> {
  const { replicates, sums, contrasts } = output;
  const groupRows = range(replicates.group.length).filter(row => replicates.group[row] === group);
  const present = new Set(groupRows.map(row => output.levels[replicates.level[row]]));
  const levels = [...new Set([output.reference, ...present])].slice(0, MAX_CATEGORIES);
  const getLevel = (row: number) => levels.indexOf(output.levels[replicates.level[row]]);
  const rows = sampleEvenly(groupRows.length, limits.points)
    .map(index => groupRows[index])
    .filter(row => getLevel(row) >= 0);
  const getCount = (row: number) => {
    const offset = sums.indices.subarray(sums.indptr[row], sums.indptr[row + 1]).indexOf(gene);
    return offset < 0 ? 0 : sums.values[sums.indptr[row] + offset] / replicates.size_factor[row];
  };
  return replicatesKind.create({
    gene: output.genes[gene],
    group: output.groups[group] ?? '',
    isPaired: contrasts.paired[contrasts.group.indexOf(group)] === 1,
    levels,
    replicates: {
      label: takeStrings(replicates.replicate, rows),
      level: Float64Array.from(rows, getLevel),
      count: Float64Array.from(rows, getCount),
      cellCount: takeNumbers(replicates.n_cells, rows),
    },
    totalReplicates: groupRows.length,
  });
}

function drawReplicates(figure: ReplicatesData, context: RenderContext): Drawing {
  const { trans, theme, width } = context;
  const { replicates, levels, gene, group, isPaired } = figure;
  const labels = new Map([...new Set(replicates.label)].map((label, index) => [label, index]));
  const points = replicates.label.map((label, row) => ({
    row,
    level: replicates.level[row],
    logCount: Math.log2(1 + replicates.count[row]),
    replicate: labels.get(label)!,
    // Steps of the golden ratio spread any number of replicates evenly.
    jitter: (labels.get(label)! * 0.618) % 1,
  }));
  const { faint, series } = getPalette(theme);
  const lines = {
    data: { name: 'points' },
    mark: { type: 'line', color: faint, strokeWidth: 1 },
    encoding: { detail: { field: 'replicate', type: 'nominal' } },
  } as const;
  const spec = createSingleChart(
    context,
    getScatterHeight(context),
    { points },
    {
      encoding: {
        x: createCategoryAxis('level', { labelAngle: 0 }),
        xOffset: { field: 'jitter', type: 'quantitative', scale: { domain: [-1, 2] } },
        y: createNumericAxis('logCount', trans.__('log2(1 + normalized count)')),
      },
      layer: [
        ...(isPaired ? [lines] : []),
        createPointLayer('points', { color: series[0], size: 48, opacity: 0.85 }),
      ],
    },
    {
      levelNames: levels.map(level =>
        truncateToWidth(level, (width - 60) / levels.length, FONT_SIZE),
      ),
    },
  );
  const getTooltip = (row: number): Tooltip => ({
    title: replicates.label[row],
    rows: [
      [trans.__('Condition'), levels[replicates.level[row]] ?? ''],
      [trans.__('Normalized count'), formatSignificant(replicates.count[row])],
      [trans.__('Cells'), formatInteger(replicates.cellCount[row])],
    ],
  });
  const title = trans.__('%1 in each replicate', truncateText(gene, 40));
  return {
    title: group ? `${title} (${group})` : title,
    legend: [],
    body: { library: 'vega', spec, getTooltip },
    caption: [
      ...(isPaired ? [trans.__('A line joins the samples of one donor.')] : []),
      ...describeDownsampling(points.length, figure.totalReplicates, trans.__('replicates'), trans),
    ],
  };
}

export const replicatesKind = defineFigureKind({
  name: 'replicates',
  layout: 'half',
  format: replicatesFormat,
  draw: drawReplicates,
});
