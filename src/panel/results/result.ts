/** Predicates and accessors of a `JobResult`. */
import type { JobCall } from '../../session/protocol';
import type { JobResult } from './tokens';

export function createAddress(variable: string, job: string, key: string | null): string {
  return JSON.stringify([variable, job, key]);
}

export function isStale({ changedInputs }: JobResult): boolean {
  return changedInputs === null || changedInputs.length > 0;
}

export function canCommit(result: JobResult): result is JobResult & { call: JobCall } {
  return !result.isStored && !isStale(result) && result.call !== null;
}

/** The `obs` column of the metacell labels that `result` builds or tests, if any. */
export function getLabelsKey({ output }: JobResult): string | null {
  return (output as { key?: string }).key ?? null;
}
