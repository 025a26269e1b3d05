import type { JobOutput } from '../../engine/execution/job';

export interface CompactnessOutput extends JobOutput {
  readonly key: string;
  readonly table: {
    readonly metacell: string[];
    readonly size: Int32Array;
    /** Variance within the metacell, in diffusion space. NaN for a single cell. */
    readonly compactness: Float64Array;
    /** Distance to the nearest other metacell, between centroids. NaN if there is no other. */
    readonly separation: Float64Array;
  };
}
