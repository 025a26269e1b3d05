import type { Layout } from 'plotly.js';
import type { RenderContext } from '../drawing';
import { FONT_SIZE } from '../theme';

const TRANSPARENT = 'rgba(0,0,0,0)';

export function createBaseLayout({ width, theme }: RenderContext, height: number): Partial<Layout> {
  return {
    width,
    height,
    margin: { l: 0, r: 0, t: 0, b: 0, autoexpand: false },
    font: { family: theme.font, size: FONT_SIZE, color: theme.text },
    paper_bgcolor: TRANSPARENT,
    plot_bgcolor: TRANSPARENT,
    showlegend: false,
    hovermode: 'closest',
    dragmode: 'pan',
    // A constant revision preserves the zoom when the data changes.
    uirevision: 'kept',
  };
}
