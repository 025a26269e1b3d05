import type { Config } from 'plotly.js';

export const PLOTLY_CONFIG: Partial<Config> = {
  // Plotly's own toolbar has a button that uploads the figure's data.
  showSendToCloud: false,
  displayModeBar: false,
  // Otherwise a label between dollar signs would go to JupyterLab's MathJax.
  typesetMath: false,
  scrollZoom: true,
  doubleClick: 'reset',
  showTips: false,
  showAxisDragHandles: false,
};
