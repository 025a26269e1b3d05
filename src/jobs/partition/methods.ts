// Phrases that describe how a partition was built, for every job that builds one.
import type { Cite } from '../../figures/job-view';
import { REFERENCES } from '../references';
import { type Method, type MethodSpec, methodSpecs } from './methods/specs';

export function describePartitioner(method: string, cite: Cite): string {
  if (!Object.hasOwn(methodSpecs, method)) return `the provided labels “${method}”`;
  const { label, reference }: MethodSpec = methodSpecs[method as Method];
  return reference ? `${label} ${cite(REFERENCES[reference])}` : label;
}

/** Returns a phrase that starts with a space or a comma, or "" if no option is set. */
export function describeEmbeddingOptions(options: {
  readonly groupby: string[] | null;
  readonly use_rep: string | null;
  readonly exclude_genes: string[] | null;
}): string {
  return [
    options.groupby?.length && ` within ${[options.groupby].flat().join(', ')}`,
    options.use_rep && ` on the embedding ${options.use_rep}`,
    options.exclude_genes?.length && ', with some genes excluded from the grouping',
  ]
    .filter(Boolean)
    .join('');
}
