import { compileSpec, createView } from '../charts/vega';
import type { Chart, Plot } from '../drawing';
import { drawFigure } from '../figure';
import { renderFiguresSvg } from '../static';
import { getSvgSize } from '../static/svg';
import { estimateTextWidth, wrapText } from '../text';
import { PRINT_THEME } from '../theme';
import { createAllFigures } from './all-figures';
import { renderContext } from './outputs';

const SIDEBAR_WIDTH = 230;
const LONG_PREFIX =
  'RESPIRATORY ELECTRON TRANSPORT, ATP SYNTHESIS BY CHEMIOSMOTIC COUPLING, AND HEAT ';

interface Extents {
  /** The right edge of everything that is drawn. */
  readonly right: number;
  /** The width of the area that shows data, without axes and labels. */
  readonly dataWidth: number;
}

async function measureChart({ spec }: Chart): Promise<Extents> {
  const view = await createView(compileSpec(spec), { renderer: 'none' }).runAsync();
  const { root } = view.scenegraph() as any;
  const panels = root.items[0].items.filter(
    (mark: any) => mark.role === 'scope' && mark.items[0]?.width,
  );
  return {
    right: (view.padding() as any).left + view.origin()[0] + root.bounds.x2,
    dataWidth: 'concat' in spec ? panels[0].items[0].width : view.width(),
  };
}

function measurePlot(plot: Plot): Extents {
  const svg = plot.toSvg();
  const boxes = [...svg.matchAll(/<image x="([\d.]+)" y="[\d.]+" width="([\d.]+)"/g)];
  const viewBoxWidth = Number(/viewBox="0 0 ([\d.]+)/.exec(svg)![1]);
  const positions = boxes.length
    ? boxes.flatMap(([, x, width]) => [+x, +x + +width])
    : [...svg.matchAll(/M(-?\d+) /g)].map(([, x]) => (+x * getSvgSize(svg).width) / viewBoxWidth);
  const right = Math.max(...positions);
  return { right, dataWidth: right - Math.min(...positions) };
}

describe.each(createAllFigures(LONG_PREFIX).map(figure => [figure.kind.name, figure] as const))(
  '%s',
  (_, figure) => {
    test('fits the sidebar with long labels, and leaves space for the data', async () => {
      const theme = { ...PRINT_THEME, dark: true };
      const { body } = drawFigure(figure, { ...renderContext, width: SIDEBAR_WIDTH, theme });
      const { right, dataWidth } =
        body.library === 'vega' ? await measureChart(body) : measurePlot(body);
      expect(right).toBeLessThanOrEqual(SIDEBAR_WIDTH + 1);
      expect(dataWidth).toBeGreaterThanOrEqual(40);
    });

    test('is exported at the requested size', async () => {
      const svg = await renderFiguresSvg([figure], { name: '', width: 600, height: 700 });
      expect(getSvgSize(svg)).toEqual({ width: 600, height: 700 });
      expect(Number(/scale\(([\d.]+)\)/.exec(svg)![1])).toBeGreaterThan(0.9);
      expect(svg).not.toMatch(/NaN|undefined/);
    });

    test('translates its title and caption', () => {
      const { title, caption } = drawFigure(figure, { ...renderContext, trans: { __: () => '§' } });
      expect([title, ...caption].filter(text => !text.startsWith('§'))).toEqual([]);
    });
  },
);

test('a heatmap has a color scale', () => {
  const heatmaps = createAllFigures('n').filter(({ kind }) =>
    ['heatmaps', 'drivers'].includes(kind.name),
  );
  expect(heatmaps.map(figure => drawFigure(figure, renderContext).colorScale?.high)).toEqual([
    '1',
    '1',
  ]);
});

test('wrapped text keeps every word unless it exceeds the line limit', () => {
  const lines = wrapText(LONG_PREFIX, 150, 10);
  expect(lines.join(' ')).toBe(LONG_PREFIX.trim());
  expect(Math.max(...lines.map(line => estimateTextWidth(line, 10)))).toBeLessThanOrEqual(150);
  expect(wrapText(LONG_PREFIX, 150, 10, 2)).toEqual([lines[0], expect.stringMatching(/…$/)]);
});
