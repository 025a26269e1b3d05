import type { JobOutput } from '../engine/execution/job';
import type { FigureLimits } from './downsample';
import type { Selection } from './drawing';
import type { Figure, FigureKind } from './figure';

/** Adds `reference` to the bibliography, and returns its citation, such as "[2]". */
export type Cite = (reference: string) => string;

export interface MethodsSource<Output, Options> {
  readonly output: Output;
  /** The options as the job used them. An option is undefined in a result that predates it. */
  readonly options: Options;
  readonly cite: Cite;
}

/** How a job's output is presented. It may import only types from the job's algorithm. */
export interface JobView<Output = JobOutput, Options = Readonly<Record<string, unknown>>> {
  /** The figure kinds that this job defines. It may also draw those of other jobs. */
  readonly figureKinds?: readonly FigureKind[];
  /** Creates the figures of `output`, the main figure first. */
  createFigures?(output: Output, limits: FigureLimits): Figure[];
  /** Creates the figures that depend on `selection`. An empty selection gives the default ones. */
  createSelectionFigures?(output: Output, selection: Selection, limits: FigureLimits): Figure[];
  /** Creates the figures of the `preview` in a progress report. */
  createPreviewFigures?(preview: unknown): Figure[];
  /** Returns English sentences in the past tense for the methods paragraph of a paper. */
  describeMethods(source: MethodsSource<Output, Options>): string;
}
