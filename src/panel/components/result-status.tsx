/** What a result was computed from, whether the kernel holds it, and its notes. */
import type { TranslationBundle } from '@jupyterlab/translation';
import type { ReactElement } from 'react';
import type { StudyDesign } from '../../engine/declaration/design';
import type { OptionSpec } from '../../engine/declaration/spec';
import { replaceOptionNames } from '../model/messages';
import type { ResultProps } from '../page';
import type { JobResult } from '../results/tokens';
import type { INotebookModel } from '../tokens';
import { getSpec, requiresLabels } from '../workflow';
import { Link, Notice } from './controls';

const MAX_LISTED_LOCATIONS = 3;
/** The types of the options that name an input. */
const REFERENCE_TYPES = /^(columns?|layer|embedding|path)$/;

/** The object and the key of `result`, such as "adata · metacell". */
export function formatResultTitle({ variable, job, key }: JobResult): string {
  return key === null || key === job ? variable : `${variable} · ${key}`;
}

export function formatJobLabel(job: string, trans: TranslationBundle): string {
  return trans.__(getSpec(job).label);
}

/** Why `result` does not describe the current state of the kernel or of the other results. */
export function getResultWarning(
  { results, trans }: INotebookModel,
  result: JobResult,
): string | null {
  const { changedInputs, call, variable } = result;
  if (changedInputs === null) {
    return trans.__('Stale: the kernel no longer holds %1.', call?.variable ?? variable);
  }
  if (changedInputs.length > 0) {
    const changes = changedInputs.join(', ');
    return trans.__('Stale: %1 has changed since this ran (%2). Run it again.', variable, changes);
  }
  const replaced = results
    .getReplacedAncestors(result)
    .map(({ job }) => formatJobLabel(job, trans));
  if (replaced.length === 0) return null;
  return trans.__('Computed from an earlier result of %1.', [...new Set(replaced)].join(', '));
}

export function ResultWarning({ model, result }: ResultProps): ReactElement | null {
  const warning = getResultWarning(model, result);
  return warning ? <Notice severity="warning">{warning}</Notice> : null;
}

function describeStorage(result: JobResult, trans: TranslationBundle): string {
  const { job, isStored, locations, variable } = result;
  if (!isStored) return trans.__('Not written.');
  const listed = getSpec(job).outputKind ? [variable] : locations;
  if (listed.length <= MAX_LISTED_LOCATIONS) return trans.__('Written to %1.', listed.join(', '));
  return trans.__('Written to %1 and %2 other elements.', listed[0], listed.length - 1);
}

/** The input object, the columns and layer that were read, and the jobs that produced them. */
function describeInputs({ results, trans }: INotebookModel, result: JobResult): string {
  const { call, job, output } = result;
  const { design } = output as { design?: StudyDesign };
  const getValue = (name: string, { role }: OptionSpec) =>
    (role && design?.[role]) ?? result.options[name];
  const references = Object.entries(getSpec(job).options)
    .filter(([name, option]) => REFERENCE_TYPES.test(option.type) && getValue(name, option))
    // Some jobs read the labels only under certain options.
    .filter(([name]) => name !== 'key' || requiresLabels(job) || result.parentIds.length > 0)
    .map(
      ([name, option]) =>
        `${trans.__(option.label)}: ${[getValue(name, option)].flat().join(', ')}`,
    );
  const ancestors = results
    .getChain([result])
    .slice(0, -1)
    .map(({ job }) => formatJobLabel(job, trans));
  return [
    trans.__('From %1', call?.variable ?? trans.__('cells that the kernel no longer holds')),
    references.length > 0 ? ` (${references.join('; ')})` : '',
    ancestors.length > 0 ? trans.__(', after %1', ancestors.join(' → ')) : '',
    '.',
  ].join('');
}

export function ResultOrigin({ model, result }: ResultProps): ReactElement {
  const { results, trans } = model;
  return (
    <p className="mcl-Hint mcl-Result-origin" role="status">
      {describeInputs(model, result)}{' '}
      <strong title={result.locations.join('\n')}>{describeStorage(result, trans)}</strong>{' '}
      {!result.isStored && (
        <Link onClick={() => results.discard(result)}>{trans.__('Discard')}</Link>
      )}
    </p>
  );
}

export function ResultNotes({ model: { trans }, result }: ResultProps): ReactElement | null {
  const { job, output } = result;
  if (output.notes.length === 0) return null;
  return (
    <ul className="mcl-Result-notes">
      {output.notes.map((note, index) => (
        <li key={index}>{replaceOptionNames(job, note, trans)}</li>
      ))}
    </ul>
  );
}
