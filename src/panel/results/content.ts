/** The figures and tables of a result, memoized by its output. */
import { useMemo } from 'react';
import { createTables, type Table } from '../../engine/declaration/table';
import type { Figure, Selection } from '../../figures';
import { schemas } from '../../jobs/schemas';
import type { JobName } from '../../jobs/specs';
import { views } from '../../jobs/views';

export function useFigures(job: string, output: object): Figure[] {
  return useMemo(() => views.createFigures(job, output), [job, output]);
}

/** All figures of `output` when nothing is selected. */
export function useDefaultFigures(job: string, output: object): Figure[] {
  return useMemo(() => views.createDefaultFigures(job, output), [job, output]);
}

/** The figures that depend on `selection`, such as the plot of one gene. */
export function useSelectionFigures(job: string, output: object, selection: Selection): Figure[] {
  return useMemo(
    () => views.createSelectionFigures(job, output, selection),
    [job, output, JSON.stringify(selection)],
  );
}

export function useTables(job: string, output: object): Table[] {
  return useMemo(() => createTables(schemas[job as JobName], output), [job, output]);
}
