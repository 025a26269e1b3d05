/** Selects the results that a methods paragraph describes. */
import { formatMethods } from '../../figures';
import { views } from '../../jobs/views';
import { VERSION } from '../../session/version';
import { JOBS } from '../workflow';
import { isStale } from './result';
import type { IResultStore, JobResult } from './tokens';

/** The results that are not stale, in workflow order. */
export function getValidResults({ all }: IResultStore): JobResult[] {
  return all
    .filter(result => !isStale(result))
    .sort((a, b) => JOBS.indexOf(a.job) - JOBS.indexOf(b.job));
}

/**
 * The valid result that is furthest in the workflow and is no other valid result's ancestor. One
 * without a stale ancestor takes precedence.
 */
export function getFinalResult(store: IResultStore): JobResult | undefined {
  const valid = getValidResults(store);
  const ancestors = valid.flatMap(result => store.getChain([result]).slice(0, -1));
  const leaves = valid.filter(({ id }) => !ancestors.some(ancestor => ancestor.id === id));
  return leaves.findLast(leaf => !store.getChain([leaf]).some(isStale)) ?? leaves.at(-1);
}

/** The methods paragraph and references of the provenance chain of `results`. */
export function createMethodsText(store: IResultStore, results: readonly JobResult[]): string {
  return formatMethods(views.createMethods(store.getChain(results), VERSION));
}
