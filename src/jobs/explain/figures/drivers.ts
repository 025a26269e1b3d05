import { getTriangleSize } from '../../../figures/downsample';
import type { Drawing, RenderContext, Tooltip } from '../../../figures/drawing';
import * as f from '../../../figures/fields';
import { defineFigureKind } from '../../../figures/figure';
import {
  createSymmetricGetter,
  drawCorrelationGrid,
  heatmapLabelsFormat,
} from '../../../figures/plots/heatmaps';
import { formatFixed } from '../../../figures/text';
import { getRoleName } from './members';

const driversFormat = f.record(
  {
    genes: heatmapLabelsFormat,
    metacells: f.list(f.record({ label: f.string, values: f.hundredths }), 2),
  },
  ({ genes, metacells }) =>
    metacells.every(({ values }) => values.length === getTriangleSize(genes.length)),
);

export type DriversData = f.Infer<typeof driversFormat>;

function drawDrivers({ genes, metacells }: DriversData, context: RenderContext): Drawing {
  const { trans } = context;
  const getTooltip = (row: number, column: number): Tooltip => ({
    title: `${genes[column]} × ${genes[row]}`,
    rows: metacells.map(({ label, values }) => [
      label,
      formatFixed(createSymmetricGetter(values)(row, column)),
    ]),
  });
  const heatmaps = metacells.map(({ label, values }, index) => ({
    title: label,
    subtitle: getRoleName(index, trans),
    rows: genes,
    getValue: createSymmetricGetter(values),
    getTooltip,
  }));
  return {
    title: trans.__('Driver genes within the metacell'),
    ...drawCorrelationGrid(genes, heatmaps, heatmaps.length || 1, context),
    caption: [trans.__('Among cells of one state, genes are correlated only by chance.')],
  };
}

export const driversKind = defineFigureKind({
  name: 'drivers',
  layout: 'half',
  format: driversFormat,
  draw: drawDrivers,
});
