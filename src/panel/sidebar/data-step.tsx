import type { ReactElement } from 'react';
import { designOptions } from '../../engine/declaration/design';
import { commonOptions } from '../../engine/declaration/spec';
import type { ObjectInfo } from '../../session/protocol';
import { COMMANDS } from '../command-ids';
import { Action, Link, Notice } from '../components/controls';
import { OperationView } from '../components/operation-view';
import { formatJobLabel } from '../components/result-status';
import { Field } from '../form/field';
import { getCategoricalColumns } from '../form/option-field';
import { Select } from '../form/select';
import type { Roles } from '../form/tokens';
import { listJointChoices } from '../form/values';
import type { ModelProps } from '../page';
import { FORM_JOBS, getNextJob } from '../workflow';
import { navigateToJob } from './navigation';
import { ObjectField } from './object-field';

const ROLE_OPTIONS = { ...commonOptions, ...designOptions };

function RoleFields({ model, cells }: ModelProps & { cells: ObjectInfo }): ReactElement {
  const { form, trans } = model;
  const roles = form.roles!;
  const renderField = (role: keyof Roles, choices: readonly string[], nullLabel?: string) => (
    <Field
      key={role}
      label={trans.__(ROLE_OPTIONS[role].label)}
      help={trans.__(ROLE_OPTIONS[role].help)}
    >
      {ids => (
        <Select
          {...ids}
          value={roles[role]}
          choices={choices}
          nullLabel={nullLabel}
          onChange={value => form.setRole(role, value)}
        />
      )}
    </Field>
  );
  const { countsLayer, countsError } = cells;
  const detected = countsLayer ? trans.__('%1 (found)', countsLayer) : trans.__('Not found');
  return (
    <>
      {renderField('layer', cells.layers, detected)}
      {countsError && roles.layer === null && <Notice severity="warning">{countsError}</Notice>}
      {renderField('modality', listJointChoices(commonOptions.modality.choices))}
      {(['key', 'donor', 'cell_type', 'condition', 'batch'] as const).map(role =>
        renderField(role, getCategoricalColumns(cells), trans.__('None')),
      )}
    </>
  );
}

/** Selects the cells and the study design, from which the other steps start. */
export function DataStep({ model }: ModelProps): ReactElement {
  const { form, host, objects, operation, results, trans } = model;
  const cells = objects.getObject(form.state.cells);
  const firstJob = form.roles?.key ? getNextJob(FORM_JOBS[0])! : FORM_JOBS[0];
  const openSummary = (): void => {
    model.setReportLocation({ page: 'summary' });
    host.openReport();
  };
  return (
    <>
      <ObjectField
        model={model}
        label={trans.__('AnnData')}
        help={trans.__('The AnnData or MuData that holds the cells.')}
        variable={form.state.cells}
        onChange={variable => form.selectCells(variable)}
      />
      {cells && (
        <>
          <RoleFields model={model} cells={cells} />
          <div className="mcl-Actions">
            <Action
              primary
              title={trans.__(
                'Run every step with this design, and write the results to %1',
                cells.variable,
              )}
              disabled={operation !== null}
              onClick={() => void model.runStudy()}
            >
              {trans.__('Run study')}
            </Action>
            <Action onClick={event => navigateToJob(model, firstJob, event)}>
              {trans.__('Next: %1', formatJobLabel(firstJob, trans))}
            </Action>
          </div>
        </>
      )}
      <OperationView model={model} />
      <p className="mcl-Hint mcl-Links">
        {results.all.length > 0 && (
          <Link onClick={openSummary}>{trans.__('Open the summary')}</Link>
        )}
        <Link onClick={() => host.executeCommand(COMMANDS.loadDemo)}>
          {trans.__('Load the demo')}
        </Link>
      </p>
    </>
  );
}
