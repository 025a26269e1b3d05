import { type ReactElement, useId, useMemo, useState } from 'react';
import { formatPercent } from '../../engine/text';
import { Action, Notice } from '../../panel/components/controls';
import { useRequest } from '../../panel/components/hooks';
import { isStale } from '../../panel/results/result';
import { refineSpec } from '../refine/spec';
import { reclassifyDetection } from './reclassify';
import { createFollowUpCall, getPartition } from './page-actions';
import type { VerdictProps } from './page-controls';
import { LossBars } from './page-losses';

type Decision = 'keep' | 'split' | 'drop';

/** The cutoff at which metacells are split: at least that of the verdicts. */
function getRelaxedCutoff({ result }: VerdictProps): number {
  return Math.max(refineSpec.options.relaxed_cutoff.default, result.output.cutoff);
}

/** Writes the verdicts, runs and writes the job that applies `decision`, and opens its page. */
async function applyDecision(props: VerdictProps, decision: Decision): Promise<void> {
  const { model, result } = props;
  const call =
    decision === 'split'
      ? createFollowUpCall(result, 'refine', { relaxed_cutoff: getRelaxedCutoff(props) })
      : createFollowUpCall(result, 'aggregate', { dubious: decision });
  const next = (await model.commit(result)) && (await model.run(call));
  if (!next) return;
  if (decision === 'split') await model.commit(next);
  model.setReportLocation({ page: next.job, address: next.address });
}

/** The choice of what to do with the dubious metacells, and the cells that it affects. */
export function DecisionView(props: VerdictProps): ReactElement {
  const { model, result } = props;
  const { form, operation, session, trans } = model;
  const { variable } = result;
  const { roles } = form;
  const groupName = useId();
  const [decision, setDecision] = useState<Decision>('keep');
  const columns = [
    ...new Set([roles?.donor, roles?.cell_type, roles?.condition].flatMap(it => it ?? [])),
  ];
  const annotations = useRequest(
    signal => session.request('get_labels', { variable, columns }, { signal }),
    [model.objects.getObject(variable), JSON.stringify(columns)],
  );
  const partition = getPartition(result);
  const cutoff = getRelaxedCutoff(props);
  const affected = useMemo(
    () =>
      decision === 'split' ? reclassifyDetection(partition, { ...partition, cutoff }) : partition,
    [partition, decision, cutoff],
  );
  const fraction = formatPercent(affected.dub_rate);
  const texts = {
    keep: {
      title: trans.__('Keep'),
      help: trans.__('Keep them, with their verdicts.'),
      effect: trans.__(
        'No cell is lost. The bars show the %1 of cells that stay in dubious metacells.',
        fraction,
      ),
      action: trans.__('Aggregate all into %1', form.state.assign),
    },
    split: {
      title: trans.__('Split'),
      help: trans.__('Partition their cells again, more finely.'),
      effect: trans.__(
        'No cell is lost. The bars show the %1 of cells that get new metacells: those dubious at %2.',
        fraction,
        cutoff,
      ),
      action: trans.__('Split, and test again'),
    },
    drop: {
      title: trans.__('Drop'),
      help: trans.__('Exclude them from the aggregated metacells.'),
      effect: trans.__(
        'The bars show the %1 of cells that would be lost. They stay in %2.',
        fraction,
        variable,
      ),
      action: trans.__('Aggregate the rest into %1', form.state.assign),
    },
  };
  return (
    <>
      <fieldset className="mcl-Decisions">
        <legend>{trans.__('What should happen to the dubious metacells?')}</legend>
        {Object.entries(texts).map(([value, { title, help }]) => (
          <label key={value}>
            <input
              type="radio"
              name={groupName}
              checked={decision === value}
              onChange={() => setDecision(value as Decision)}
            />
            <strong>{title}</strong>
            <span className="mcl-Hint">{help}</span>
          </label>
        ))}
      </fieldset>
      <p role="status">{texts[decision].effect}</p>
      {annotations.error && <Notice severity="error">{annotations.error}</Notice>}
      {columns.length === 0 && (
        <p className="mcl-Hint">
          {trans.__(
            'Select the donor, cell type or condition under Data to see which are affected.',
          )}
        </p>
      )}
      <div className="mcl-Report-grid mcl-mod-tables">
        {!isStale(result) &&
          annotations.value?.map(annotation => (
            <LossBars
              key={annotation.column}
              annotation={annotation}
              partition={affected}
              isDropped={decision === 'drop'}
              trans={trans}
            />
          ))}
      </div>
      <div className="mcl-Report-row">
        <Action
          primary
          disabled={operation !== null || isStale(result)}
          onClick={() => void applyDecision(props, decision)}
        >
          {texts[decision].action}
        </Action>
      </div>
    </>
  );
}
