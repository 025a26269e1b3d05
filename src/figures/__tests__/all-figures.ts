import { views } from '../../jobs/views';
import type { Figure } from '../figure';
import { OUTPUTS, SMALL } from './outputs';

/** Creates one figure of each kind, with labels that start with `prefix`. */
export function createAllFigures(prefix: string): Figure[] {
  const figures = Object.entries(OUTPUTS).flatMap(([job, createOutput]) =>
    views.createDefaultFigures(job, createOutput({ ...SMALL, prefix })),
  );
  return [...new Map(figures.map(figure => [figure.kind, figure])).values()];
}
