import type { PlotlyHTMLElement, PlotMouseEvent } from 'plotly.js';
import Plotly from 'plotly.js/lib/core';
import heatmap from 'plotly.js/lib/heatmap';
import type { Plot, Tooltip } from '../drawing';
import { PLOTLY_CONFIG } from '../plots/config';
import { yieldToEventLoop, type PointerListener, type Surface } from './surface';

Plotly.register([heatmap]);

export class PlotlySurface implements Surface<Plot> {
  private plot?: Plot;

  constructor(
    private readonly node: HTMLElement,
    private readonly listener: PointerListener,
  ) {}

  async show(plot: Plot): Promise<void> {
    const isFirst = !this.plot;
    this.plot = plot;
    const { data, layout } = plot.toPlotly();
    await yieldToEventLoop();
    const drawn: PlotlyHTMLElement = await Plotly.react(this.node, data, layout, PLOTLY_CONFIG);
    if (!isFirst) return;
    drawn.on('plotly_hover', event => this.listener.hover(this.getTooltip(event)));
    drawn.on('plotly_unhover', () => this.listener.hover(null));
    drawn.on('plotly_click', event => this.listener.click(this.getTooltip(event)));
  }

  async resetZoom(): Promise<void> {
    const { plot } = this;
    this.dispose();
    if (plot) await this.show(plot);
  }

  dispose(): void {
    this.plot = undefined;
    Plotly.purge(this.node);
  }

  private getTooltip({ points: [{ curveNumber, pointNumber }] }: PlotMouseEvent): Tooltip {
    return this.plot!.getTooltip(curveNumber, pointNumber);
  }
}
