import { describeDownsampling } from '../../../figures/captions';
import type { Drawing, RenderContext, Tooltip } from '../../../figures/drawing';
import * as f from '../../../figures/fields';
import { defineFigureKind } from '../../../figures/figure';
import type { Heatmap } from '../../../figures/plots/heatmap-grid';
import {
  createDivergingScale,
  createHeatmapPlot,
  heatmapLabelsFormat,
  type ValueGetter,
} from '../../../figures/plots/heatmaps';
import { formatFixed, type Translator } from '../../../figures/text';

/** The explained metacell, followed by the comparison metacell if there is one. */
const membersFormat = f.record(
  {
    genes: heatmapLabelsFormat,
    metacells: f.list(
      f.record({
        label: f.string,
        cells: heatmapLabelsFormat,
        /** Cells by genes, row-major. */
        values: f.hundredths,
        totalCells: f.integer,
      }),
      2,
    ),
  },
  ({ genes, metacells }) =>
    metacells.every(({ cells, values }) => values.length === cells.length * genes.length),
);

export type MembersData = f.Infer<typeof membersFormat>;

export const getRoleName = (index: number, trans: Translator): string =>
  index ? trans.__('Trustworthy') : trans.__('This metacell');

const Z_LIMIT = 3;

function drawMembers({ genes, metacells }: MembersData, context: RenderContext): Drawing {
  const { trans } = context;
  const heatmaps = metacells.map(({ label, cells, values }, index): Heatmap => {
    const getValue: ValueGetter = (cell, gene) => values[cell * genes.length + gene];
    const getTooltip = (cell: number, gene: number): Tooltip => ({
      title: genes[gene],
      rows: [
        [trans.__('Cell'), cells[cell]],
        [trans.__('Z-score'), formatFixed(getValue(cell, gene))],
      ],
    });
    return { title: label, subtitle: getRoleName(index, trans), rows: cells, getValue, getTooltip };
  });
  const grid = {
    heatmaps,
    heatmapsPerRow: heatmaps.length || 1,
    columns: genes,
    symmetric: false,
    limit: Z_LIMIT,
  };
  return {
    title: trans.__('Cells by driver genes'),
    legend: [],
    colorScale: createDivergingScale(trans.__('Z-score'), Z_LIMIT, context),
    body: createHeatmapPlot(grid, context),
    caption: [
      trans.__(
        "Each row is a cell, in order along the metacell's main axis. Blocks mean mixed states.",
      ),
      ...metacells.flatMap(({ label, cells, totalCells }) =>
        describeDownsampling(cells.length, totalCells, trans.__('cells of %1', label), trans),
      ),
    ],
  };
}

export const membersKind = defineFigureKind({
  name: 'members',
  layout: 'half',
  format: membersFormat,
  draw: drawMembers,
});
