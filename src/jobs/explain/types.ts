import type { JobOutput } from '../../engine/execution/job';

/** One metacell's cells, by ascending score on its first principal component. */
export interface MetacellDetail {
  readonly metacell: string;
  /** Row indices in the AnnData. */
  readonly cells: Int32Array;
  readonly names: string[];
  /** Each cell's score. Its sign is the cell's side. */
  readonly axis: Float32Array;
  /** Cells by `ExplainOutput.genes`, z-scored within the metacell, row-major. */
  readonly expression: Float32Array;
  /** Genes by genes. */
  readonly correlation: Float32Array;
}

export interface ExplainOutput extends JobOutput {
  /** The genes with the largest absolute loadings, by ascending loading. */
  readonly genes: string[];
  /** Each gene's correlation with the axis. */
  readonly loadings: Float32Array;
  readonly subject: MetacellDetail;
  /** A trustworthy metacell of similar size, on the same genes, if one is known. */
  readonly beside: MetacellDetail | null;
  /** The subject's cell counts per annotation label, on the negative and the positive side. */
  readonly composition: {
    readonly column: string[];
    readonly label: string[];
    readonly low: Int32Array;
    readonly high: Int32Array;
  };
}
