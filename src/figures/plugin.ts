import type { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { type IRenderMime, IRenderMimeRegistry } from '@jupyterlab/rendermime';
import { nullTranslator } from '@jupyterlab/translation';
import { Widget } from '@lumino/widgets';
import type { Root } from 'react-dom/client';
import { MIME_TYPE } from './mime-type';
import type { ViewRegistry } from './view-registry';

type LoadViews = () => Promise<{ views: ViewRegistry }>;

class OutputRenderer extends Widget implements IRenderMime.IRenderer {
  private root?: Root;

  constructor(
    private readonly loadViews: LoadViews,
    private readonly translator: IRenderMime.ITranslator = nullTranslator,
  ) {
    super();
    this.addClass('mcl-Output');
  }

  async renderModel({ data }: IRenderMime.IMimeModel): Promise<void> {
    const [{ renderOutput }, { views }] = await Promise.all([
      import('./view/output'),
      this.loadViews(),
    ]);
    if (this.isDisposed) return;
    this.root?.unmount();
    this.root = renderOutput(
      this.node,
      data[MIME_TYPE],
      views,
      this.translator.load('metacell_lab'),
    );
  }

  override dispose(): void {
    this.root?.unmount();
    this.root = undefined;
    super.dispose();
  }
}

/** `loadViews` is called when the first output is rendered. */
export function createFigurePlugin(loadViews: LoadViews): JupyterFrontEndPlugin<void> {
  return {
    id: 'metacell-lab:figures',
    description: 'Draws the figures in the output of a cell.',
    autoStart: true,
    requires: [IRenderMimeRegistry],
    activate(_, registry: IRenderMimeRegistry) {
      registry.addFactory({
        // Figure data is numbers and text, so it is drawn in an untrusted notebook too.
        safe: true,
        mimeTypes: [MIME_TYPE],
        defaultRank: 10,
        createRenderer: ({ translator }) => new OutputRenderer(loadViews, translator),
      });
    },
  };
}
