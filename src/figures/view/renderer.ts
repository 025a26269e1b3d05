import type { Chart, Plot } from '../drawing';
import { yieldToEventLoop, type PointerListener, type Surface } from './surface';

type Body = Chart | Plot;

async function createSurface(
  { library }: Body,
  node: HTMLElement,
  listener: PointerListener,
): Promise<Surface<Body>> {
  const surface =
    library === 'vega'
      ? new (await import('./vega-surface')).VegaSurface(node, listener)
      : new (await import('./plotly-surface')).PlotlySurface(node, listener);
  await yieldToEventLoop();
  return surface;
}

/** All figures share one queue, so that their rendering does not merge into one long task. */
let queueTail: Promise<unknown> = Promise.resolve();

function enqueue<T>(work: () => Promise<T>): Promise<T> {
  const result = queueTail.then(work);
  queueTail = result.then(yieldToEventLoop, yieldToEventLoop);
  return result;
}

/** Renders bodies in an element, loading their library on first use. Skips superseded bodies. */
export class FigureRenderer {
  private surface?: Surface<Body>;
  private library?: Body['library'];
  private latest?: Body;

  constructor(
    private readonly node: HTMLElement,
    private readonly listener: PointerListener,
  ) {}

  show(body: Body): Promise<void> {
    this.latest = body;
    return enqueue(async () => {
      if (this.latest !== body) return;
      if (this.library !== body.library) {
        this.surface?.dispose();
        const canvas = document.createElement('div');
        this.node.replaceChildren(canvas);
        this.surface = await createSurface(body, canvas, this.listener);
        this.library = body.library;
      }
      await this.surface?.show(body);
    });
  }

  resetZoom(): Promise<void> {
    return enqueue(async () => this.surface?.resetZoom());
  }

  dispose(): void {
    this.latest = undefined;
    void enqueue(async () => this.surface?.dispose());
  }
}

/** Loads the drawing libraries ahead of the first figure. Drawing reports any failure. */
export function preloadLibraries(): void {
  import('./vega-surface').then(() => import('./plotly-surface')).catch(() => {});
}
