import { type ReactElement, type ReactNode, useEffect } from 'react';
import type { JobCall } from '../../session/protocol';
import { Notice } from '../components/controls';
import { formatJobLabel } from '../components/result-status';
import { Field } from '../form/field';
import { OptionField } from '../form/option-field';
import { TextInput } from '../form/text-input';
import { type ModelProps, useJobPage } from '../page';
import { FORM_JOBS, getInputSelector, getSpec, requiresLabels } from '../workflow';
import { UnwrittenInputs } from './navigation';
import { MissingObjectNotice, ObjectField } from './object-field';

export interface JobProps extends ModelProps {
  readonly job: string;
}

/** The names of the options that have a field, split by whether they are under Advanced. */
function getFieldNames(
  job: string,
  isOnCells: boolean,
): Partial<Record<'basic' | 'advanced', string[]>> {
  const { options } = getSpec(job);
  const names = Object.keys(options).filter(name => {
    const { form, type } = options[name];
    const isUnderData = isOnCells && (name === 'layer' || name === 'modality');
    return !isUnderData && !form?.hidden && (type !== 'object' || form?.source);
  });
  // With existing labels, `groupby` only separates labels that repeat between groups.
  return Object.groupBy(names, name =>
    options[name].advanced || (name === 'groupby' && requiresLabels(job)) ? 'advanced' : 'basic',
  );
}

/** Whether the job of `call` requires metacell labels, and none are selected. */
export function lacksLabels({ job, options }: JobCall): boolean {
  return requiresLabels(job) && !options.key;
}

function AssignField({ model: { form, session, trans } }: ModelProps): ReactElement {
  // The job runs in the kernel, whose engine can start while the user reads the form.
  useEffect(() => void session.request('start_engine', {}).catch(() => {}), [session]);
  return (
    <Field label={trans.__('Save as')} help={trans.__('The kernel variable for the new object.')}>
      {ids => (
        <TextInput {...ids} value={form.state.assign} onChange={name => form.setAssign(name)} />
      )}
    </Field>
  );
}

/** The input and the options of `job`. */
export function JobFields({ model, job }: JobProps): ReactElement {
  const { form, objects, trans } = model;
  const { help, outputKind } = getSpec(job);
  const { FormPreview } = useJobPage(job);
  const variable = form.getInput(job);
  const input = objects.getObject(variable);
  const call = form.getCall(job);
  const { basic, advanced } = getFieldNames(job, variable === form.state.cells);
  const renderFields = (names: string[] = []): ReactNode =>
    input && names.map(name => <OptionField key={name} {...{ model, input, job, name }} />);
  return (
    <>
      <p className="mcl-Hint">{trans.__(help)}</p>
      {getInputSelector(job) === null ? (
        <MissingObjectNotice model={model} variable={variable} />
      ) : (
        <ObjectField
          model={model}
          label={trans.__('Input')}
          help={trans.__('The object that the job runs on.')}
          variable={variable}
          onChange={variable => form.selectInput(job, variable)}
        />
      )}
      {variable === null && <Notice>{trans.__('Select an AnnData of metacells.')}</Notice>}
      {outputKind && <AssignField model={model} />}
      <UnwrittenInputs model={model} job={job} />
      {input && call && (
        <>
          {renderFields(basic)}
          {lacksLabels(call) && (
            <Notice>
              {trans.__(
                'Select the column of metacell labels, or create one under %1.',
                formatJobLabel(FORM_JOBS[0], trans),
              )}
            </Notice>
          )}
          {FormPreview && <FormPreview model={model} input={input} call={call} />}
          <details className="mcl-Folded">
            <summary>{trans.__('Advanced')}</summary>
            {renderFields(advanced)}
          </details>
        </>
      )}
    </>
  );
}
