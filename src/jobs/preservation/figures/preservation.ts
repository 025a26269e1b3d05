import {
  createCountAxis,
  createNumericAxis,
  createRuleLayer,
  createSingleChart,
  getScatterHeight,
  makeZoomable,
} from '../../../figures/charts/builders';
import { createLabelLayers, positionLabels } from '../../../figures/charts/labels';
import type { Drawing, RenderContext, Tooltip } from '../../../figures/drawing';
import * as f from '../../../figures/fields';
import { defineFigureKind, type Figure } from '../../../figures/figure';
import { formatFixed, formatInteger, formatSignificant } from '../../../figures/text';
import { createModulePointLayer } from '../../network/figures/modules';
import type { PreservationOutput } from '../types';

const preservationFormat = f.record({
  test: f.string,
  modules: f.table(
    {
      name: f.strings,
      colour: f.colors,
      size: f.integers,
      zSummary: f.numbers,
      medianRank: f.numbers,
    },
    2000,
  ),
});

export type PreservationData = f.Infer<typeof preservationFormat>;

export function createPreservationFigures({ test, table }: PreservationOutput): Figure[] {
  if (!table.z_summary.some(Number.isFinite)) return [];
  const modules = {
    name: table.module,
    colour: table.colour,
    size: Float64Array.from(table.size),
    zSummary: table.z_summary,
    medianRank: table.median_rank,
  };
  return [preservationKind.create({ test, modules })];
}

/** The bounds of Zsummary between no, moderate and strong evidence (Langfelder et al. 2011). */
const BOUNDS = [2, 10];

function drawPreservation({ test, modules }: PreservationData, context: RenderContext): Drawing {
  const { trans } = context;
  const points = modules.name
    .map((label, row) => ({
      row,
      label,
      colour: modules.colour[row],
      size: modules.size[row],
      x: Math.log(modules.size[row]),
      y: modules.zSummary[row],
    }))
    .filter(({ x, y }) => Number.isFinite(x + y));
  const ends = [0, ...BOUNDS].map(y => ({ x: NaN, y }));
  const datasets = {
    modules: points,
    named: positionLabels(points, [...points, ...ends], context),
    bounds: BOUNDS.map(at => ({ at })),
  };
  const encoding = {
    x: createCountAxis('size', trans.__('Genes in the module'), modules.size, { padding: 32 }),
    y: createNumericAxis('y', 'Zsummary', { zero: true, padding: 20 }),
  };
  const spec = createSingleChart(context, getScatterHeight(context), datasets, {
    layer: [
      ...createLabelLayers('named', encoding, context),
      createRuleLayer('bounds', 'y', context),
      makeZoomable(createModulePointLayer('modules', { size: 90 }, encoding, context)),
    ],
  });
  const getTooltip = (row: number): Tooltip => ({
    title: modules.name[row],
    rows: [
      [trans.__('Genes'), formatInteger(modules.size[row])],
      ['Zsummary', formatFixed(modules.zSummary[row], 1)],
      [trans.__('Median rank'), formatSignificant(modules.medianRank[row])],
    ],
  });
  return {
    title: trans.__('Module preservation'),
    legend: [],
    body: { library: 'vega', spec, getTooltip },
    caption: [
      trans.__(
        'In %1. Below %2 there is no evidence of preservation, and above %3 the evidence is strong.',
        test,
        ...BOUNDS,
      ),
    ],
  };
}

export const preservationKind = defineFigureKind({
  name: 'preservation',
  layout: 'half',
  format: preservationFormat,
  draw: drawPreservation,
});
