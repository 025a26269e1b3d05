import type { JobOutput } from '../../engine/execution/job';

export interface ModuleScoresOutput extends JobOutput {
  readonly modules: string[];
  /** The cell names, which Python adds. */
  readonly cells?: string[];
  /** For each module, the number of its genes that vary in the cells. */
  readonly n_genes: Int32Array;
  /** Cells by modules, row-major. NaN for a cell with no counts. */
  readonly scores: Float32Array;
}
