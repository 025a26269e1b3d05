import { type FigureLimits, SCREEN_LIMITS } from './downsample';
import type { Selection } from './drawing';
import type { Figure, FigureKind } from './figure';
import type { Cite, JobView } from './job-view';

/** One job run of a provenance chain. */
export interface MethodsStep {
  readonly job: string;
  /** The validated options, including the defaults, as the result records them. */
  readonly options: object;
  readonly output: object;
}

export interface Methods {
  readonly paragraph: string;
  /** The reference with the citation "[n]" has index n - 1. */
  readonly references: string[];
}

/** Looks up the view of a job by name, for code that does not depend on the jobs. */
export class ViewRegistry {
  readonly figureKinds: ReadonlyMap<string, FigureKind>;
  private readonly views: ReadonlyMap<string, JobView<object, object>>;

  constructor(views: Record<string, JobView<object, object>>) {
    this.views = new Map(Object.entries(views));
    const kinds = Object.values(views).flatMap(view => view.figureKinds ?? []);
    this.figureKinds = new Map(kinds.map(kind => [kind.name, kind]));
    if (this.figureKinds.size < kinds.length) throw new Error('Two figure kinds share a name');
  }

  /** Creates the figures of a job's output, the main figure first. Some jobs have none. */
  createFigures(job: string, output: object, limits: FigureLimits = SCREEN_LIMITS): Figure[] {
    return this.views.get(job)?.createFigures?.(output, limits) ?? [];
  }

  /** Creates the figures that depend on `selection`. An empty selection gives the default ones. */
  createSelectionFigures(
    job: string,
    output: object,
    selection: Selection,
    limits = SCREEN_LIMITS,
  ): Figure[] {
    return this.views.get(job)?.createSelectionFigures?.(output, selection, limits) ?? [];
  }

  /** Creates all figures that a result shows when nothing is selected. */
  createDefaultFigures(job: string, output: object, limits = SCREEN_LIMITS): Figure[] {
    return [
      ...this.createFigures(job, output, limits),
      ...this.createSelectionFigures(job, output, {}, limits),
    ];
  }

  /** Creates the figures of the `preview` in a job's progress report. */
  createPreviewFigures(job: string, preview: unknown): Figure[] {
    return this.views.get(job)?.createPreviewFigures?.(preview) ?? [];
  }

  /** Creates the methods paragraph of `steps`, which are in execution order. */
  createMethods(steps: readonly MethodsStep[], version: string): Methods {
    const references: string[] = [];
    const cite: Cite = reference => {
      if (!references.includes(reference)) references.push(reference);
      return `[${references.indexOf(reference) + 1}]`;
    };
    // A step may repeat the test that ends the description of another job before it.
    const sentences = steps
      .map(({ job, options, output }) =>
        this.views.get(job)?.describeMethods({ output, options, cite }),
      )
      .filter(
        (text, index, texts) =>
          text && (steps[index].job === steps[index - 1]?.job || !texts[index - 1]?.endsWith(text)),
      );
    const opening = `The analysis was done with Metacell Lab ${version}, an independent implementation of the methods cited.`;
    return { paragraph: [opening, ...sentences].join(' '), references };
  }
}

/** Formats the paragraph and its numbered references as plain text. */
export function formatMethods({ paragraph, references }: Methods): string {
  const lines = references.map((reference, index) => `[${index + 1}] ${reference}`);
  return `${paragraph}\n\n${lines.join('\n')}`.trim();
}
