import { decode } from 'fast-png';
import { membersKind } from '../../jobs/explain/figures/members';
import { views } from '../../jobs/views';
import { createView } from '../charts/vega';
import { formatCsv } from '../csv';
import { SCREEN_LIMITS } from '../downsample';
import { drawFigure } from '../figure';
import type { Chart, Plot, RenderContext } from '../drawing';
import { renderFiguresSvg } from '../static';
import { PLOTLY_CONFIG } from '../plots/config';
import { getPalette, parseHexColor, PRINT_THEME } from '../theme';
import { createAllFigures } from './all-figures';
import {
  createCoexpressionOutput,
  createDetectOutput,
  createOptimizeOutput,
  renderContext,
  SMALL,
} from './outputs';

function getRows({ spec }: Chart, dataset: string): number[] {
  return (spec.datasets?.[dataset] as { row: number }[]).map(({ row }) => row);
}

const serializeStructure = ({ spec }: Chart) => JSON.stringify({ ...spec, datasets: undefined });

describe('mcDiv', () => {
  const output = createDetectOutput(SMALL);
  const drawMcDiv = (result = output, change: Partial<RenderContext> = {}) =>
    drawFigure(views.createFigures('detect', result)[0], { ...renderContext, ...change });

  test('marks dubious metacells by shape as well as color', () => {
    const { legend, body } = drawMcDiv();
    const [trustworthy, dubious] = legend;
    expect([trustworthy.label, dubious.label]).toEqual(['Trustworthy (8)', 'Dubious (3)']);
    expect(dubious.glyph).not.toBe(trustworthy.glyph);
    expect((body as Chart).spec).toHaveProperty(
      'layer',
      expect.arrayContaining([
        expect.objectContaining({
          data: { name: 'dubious' },
          mark: expect.objectContaining({ shape: dubious.glyph, color: dubious.color }),
        }),
      ]),
    );
    const labels = getRows(body as Chart, 'dubious').map(
      row => (body as Chart).getTooltip(row).selects?.metacell,
    );
    expect(labels).toEqual(['n0', 'n4', 'n8']);
  });

  test('changes only its data with the cutoff and the selection, so it updates in place', () => {
    const verdict = output.table.verdict.map(label =>
      label === 'dubious' ? 'trustworthy' : label,
    );
    const after = drawMcDiv(
      { ...output, table: { ...output.table, verdict } },
      { selected: { metacell: 'n4' } },
    ).body as Chart;
    expect(serializeStructure(after)).toBe(serializeStructure(drawMcDiv().body as Chart));
    expect(getRows(after, 'selected').map(row => after.getTooltip(row).title)).toEqual(['n4']);
  });

  test('states what it omits', () => {
    const [figure] = views.createFigures('detect', output, {
      ...SCREEN_LIMITS,
      points: 5,
      nullDraws: 10,
    });
    expect(drawFigure(figure, renderContext).caption.slice(1)).toEqual([
      'An even sample of 5 of the 12 metacells.',
      'An even sample of 10 of the 96 null draws.',
      'An untested metacell is too small or shallow for a mixture to be flagged.',
    ]);
  });
});

test('the Score curves mark the best and the nearly best, and a point selects its row', () => {
  const { legend, body } = drawFigure(
    views.createFigures('optimize', createOptimizeOutput(SMALL))[0],
    renderContext,
  );
  expect(legend.map(({ label }) => label)).toEqual([
    'na',
    'nb',
    'Best: gamma 10',
    'Nearly as good',
  ]);
  expect([getRows(body as Chart, 'best'), getRows(body as Chart, 'nearBest')]).toEqual([[1], [4]]);
  expect((body as Chart).getTooltip(5).selects).toEqual({ row: 5 });
});

test('the heatmaps of every condition share one gene order and one scale', () => {
  const output = createCoexpressionOutput(SMALL);
  const plot = drawFigure(views.createFigures('coexpression', output)[0], renderContext)
    .body as Plot;
  const traces = plot.toPlotly().data as { z: number[][]; zmin: number; zmax: number }[];
  const expected = output.correlations.flatMap(({ cells, all, trustworthy }) => [
    [...cells],
    [...all],
    [...trustworthy],
    Array.from(all, (r, at) => r - trustworthy[at]),
  ]);
  expect(traces.map(({ z }) => z.flat())).toEqual(expected);
  expect(new Set(traces.map(({ zmin, zmax }) => `${zmin} ${zmax}`))).toEqual(new Set(['-1 1']));
  expect(plot.getTooltip(5, [2, 6]).selects).toEqual({ pair: ['n6', 'n2'], level: 1 });
});

describe('labels stay text', () => {
  const prefix = '<b>a.b[0]\\"\'&\u0001';

  test('in static SVG', async () => {
    const svg = await renderFiguresSvg(createAllFigures(prefix), {
      name: prefix,
      heading: [prefix],
    });
    expect(svg).toContain('&#60;b&#62;a.b[0]');
    expect(svg).toContain('&lt;b&gt;a.b[0]');
    expect(svg).not.toMatch(/<b>|&(?!#\d+;|[lg]t;|amp;|quot;)|\p{Cc}/u);
  });

  test("in Plotly's labels", () => {
    const plots = createAllFigures(prefix).map(figure => drawFigure(figure, renderContext).body);
    const serialized = JSON.stringify(
      plots.flatMap(body => (body.library === 'plotly' ? body.toPlotly() : [])),
    );
    expect(serialized).toContain('&#60;b&#62;');
    expect(serialized).not.toContain('<b>');
    expect(PLOTLY_CONFIG.typesetMath).toBe(false);
  });

  test('in CSV', () => {
    const csv = formatCsv([
      ['=name', ['=1+1', ' @x', '-1', '-a', 'a,"b"\nc']],
      ['value', Float64Array.of(-1.5, NaN, 0, 1, 2)],
    ]);
    expect(csv).toBe(`'=name,value\n'=1+1,-1.5\n' @x,\n-1,0\n'-a,1\n"a,""b""\nc",2\n`);
  });
});

test('Plotly offers no upload, and Vega loads nothing', async () => {
  expect(PLOTLY_CONFIG).toMatchObject({ showSendToCloud: false, displayModeBar: false });
  await expect(createView({}, {}).loader().load('data.json')).rejects.toThrow(
    'Figures load nothing',
  );
});

test("a static heatmap has the scale's colors, and grey for a missing value", () => {
  const values = Float64Array.of(-9, 0, 3, NaN);
  const metacells = [{ label: 'a', cells: ['b', 'c'], values, totalCells: 2 }];
  const plot = drawFigure(membersKind.create({ genes: ['d', 'e'], metacells }), renderContext)
    .body as Plot;
  const { data, palette } = decode(Buffer.from(/base64,([^"]+)/.exec(plot.toSvg())![1], 'base64'));
  const { diverging, faint } = getPalette(PRINT_THEME);
  const expected = [diverging[0], diverging[2], diverging[4], faint].map(parseHexColor);
  expect(Array.from(data, shade => palette![shade])).toEqual(expected);
});
