import type { Item, View } from 'vega';
import { compileSpec, createView } from '../charts/vega';
import type { Chart, Tooltip } from '../drawing';
import { yieldToEventLoop, type PointerListener, type Surface } from './surface';

/** The maximum distance in pixels between the pointer and a symbol that it hovers. */
const HIT_RADIUS = 16;

interface SceneItem extends Item {
  readonly x?: number;
  readonly y?: number;
  readonly width?: number;
  readonly height?: number;
  readonly items?: { marktype: string; items: SceneItem[] }[];
}

/** Returns the row of the symbol or bar nearest to (`x`, `y`) relative to `group`, or -1. */
function findNearestRow(
  group: SceneItem,
  x: number,
  y: number,
  best = { row: -1, distance: HIT_RADIUS },
) {
  for (const { marktype, items } of group.items ?? []) {
    for (const item of items) {
      const [dx, dy] = [x - (item.x ?? 0), y - (item.y ?? 0)];
      if (marktype === 'group') findNearestRow(item, dx, dy, best);
      if (item.datum?.row === undefined || !['symbol', 'rect'].includes(marktype)) continue;
      const getOverflow = (offset: number, length = 0) => Math.max(-offset, offset - length, 0);
      const distance = Math.hypot(getOverflow(dx, item.width), getOverflow(dy, item.height));
      const inView =
        getOverflow(item.x ?? 0, group.width) + getOverflow(item.y ?? 0, group.height) === 0;
      if (inView && distance <= best.distance)
        Object.assign(best, { row: item.datum.row, distance });
    }
  }
  return best.row;
}

export class VegaSurface implements Surface<Chart> {
  private shown?: { chart: Chart; view: View; structure: string; data: Map<string, string> };
  private readonly listening = new AbortController();

  constructor(
    private readonly node: HTMLElement,
    listener: PointerListener,
  ) {
    const options = { signal: this.listening.signal };
    let pressed = { clientX: 0, clientY: 0 };
    node.addEventListener('pointerdown', event => (pressed = event), options);
    node.addEventListener(
      'pointermove',
      event => listener.hover(event.buttons ? null : this.getTooltipAt(event)),
      options,
    );
    node.addEventListener(
      'click',
      event => {
        const dragged =
          Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) > 4;
        // A click's own position is rounded, and could miss the mark that the tooltip shows.
        const tooltip = dragged ? null : this.getTooltipAt(pressed);
        if (tooltip) listener.click(tooltip);
      },
      options,
    );
  }

  async show(chart: Chart): Promise<void> {
    const { datasets = {}, ...rest } = chart.spec;
    const structure = JSON.stringify(rest);
    const data = new Map(
      Object.entries(datasets).map(([name, rows]) => [name, JSON.stringify(rows)]),
    );
    let view = this.shown?.structure === structure ? this.shown.view : undefined;
    if (view) {
      for (const [name, text] of data) {
        if (text !== this.shown?.data.get(name)) view.data(name, datasets[name]);
      }
      await view.runAsync();
    } else view = await this.start(chart);
    this.shown = { chart, view, structure, data };
  }

  async resetZoom(): Promise<void> {
    if (!this.shown) return;
    const { chart } = this.shown;
    this.shown.structure = '';
    await this.show(chart);
  }

  dispose(): void {
    this.listening.abort();
    this.shown?.view.finalize();
    this.node.replaceChildren();
  }

  /** The old view stays on screen until the new one is drawn. */
  private async start(chart: Chart): Promise<View> {
    const spec = compileSpec(chart.spec);
    await yieldToEventLoop();
    const view = createView(spec, { renderer: 'none' });
    await yieldToEventLoop();
    await view.runAsync();
    await yieldToEventLoop();
    const container = document.createElement('div');
    await view.renderer('canvas').initialize(container).runAsync();
    this.shown?.view.finalize();
    this.node.replaceChildren(container);
    return view;
  }

  private getTooltipAt({ clientX, clientY }: { clientX: number; clientY: number }): Tooltip | null {
    if (!this.shown) return null;
    const { view, chart } = this.shown;
    const box = this.node.getBoundingClientRect();
    const padding = view.padding() as { left: number; top: number };
    const [left, top] = view.origin();
    const [root] = (view.scenegraph() as unknown as { root: { items: SceneItem[] } }).root.items;
    const row = findNearestRow(
      root,
      clientX - box.left - padding.left - left,
      clientY - box.top - padding.top - top,
    );
    return row < 0 ? null : chart.getTooltip(row);
  }
}
