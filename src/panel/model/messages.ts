import type { TranslationBundle } from '@jupyterlab/translation';
import { FORM_JOBS, getSpec } from '../workflow';

/** Matches code and quoted names, which are not replaced, or `option=` and its next character. */
const OPTION_PATTERN = /ml\.\w+\([^)]*\)|(?<!\w)'[^']*'|"[^"]*"|\b(\w+)=(?=([\w'"])?)/g;

/** Replaces the Python names of the options of `job` in `text` with the labels of their fields. */
export function replaceOptionNames(job: string, text: string, trans: TranslationBundle): string {
  if (!FORM_JOBS.includes(job)) return text;
  const { options } = getSpec(job);
  return text
    .replace(OPTION_PATTERN, (match, name = '', value) =>
      Object.hasOwn(options, name)
        ? `“${trans.__(options[name].label)}”${value ? ' = ' : ''}`
        : match,
    )
    .replace(/\b([Ss]ee) \.\w+(?=\)?\.$)/, (_, verb) => trans.__('%1 the report’s tables', verb));
}

/** The text to show for `error`. An error that is not a `MetacellError` is also logged. */
export function describeError(job: string, error: unknown, trans: TranslationBundle): string {
  const { name, message } = error as Error;
  if (name === 'MetacellError') return replaceOptionNames(job, message, trans);
  console.error(error);
  return trans.__('Unexpected error. %1: %2', name, message);
}
