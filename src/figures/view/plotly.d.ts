// Type declarations for Plotly's partial bundles.
declare module 'plotly.js/lib/core' {
  export { default } from 'plotly.js';
}

declare module 'plotly.js/lib/heatmap' {
  import type { RegisterTraceModule } from 'plotly.js';

  const trace: RegisterTraceModule;
  export default trace;
}
