import type { JobOutput } from '../../engine/execution/job';
import type { Column } from '../../engine/core/matrix/column';
import type { RowBlock } from '../../engine/core/matrix/row-block';

/** Simulated counts, with their ground truth. */
export interface SimulateOutput extends JobOutput {
  readonly blocks: RowBlock[];
  readonly genes: string[];
  readonly obs: Column[];
  readonly var: Column[];
  /** Simulated UMAP coordinates, with x and y interleaved. */
  readonly map: Float32Array | null;
  /** The correlation matrix of the copula, genes by genes. */
  readonly correlation: Float32Array | null;
}
