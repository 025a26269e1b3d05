import type { TranslationBundle } from '@jupyterlab/translation';
import { type ReactElement, type ReactNode, useState } from 'react';
import { Tabs } from '../../panel/components/controls';
import { FigureGrid } from '../../panel/components/figure-grid';
import { TableView } from '../../panel/components/table-view';
import type { JobPage } from '../../panel/page';
import { useFigures, useTables } from '../../panel/results/content';
import { MetacellDetail } from '../explain/page-detail';
import { distributionsKind } from '../partition/figures/distributions';
import { countVerdicts } from './classify';
import { getPartition } from './page-actions';
import { ThresholdControls, type VerdictProps } from './page-controls';
import { DecisionView } from './page-decision';
import type { DetectOutput } from './types';

const HIDDEN_COLUMNS = [
  'n_features',
  'zero_rate',
  't_org',
  'null_mean',
  'null_sd',
  'null_skew',
  'n_draws',
  'threshold',
];

/** The tested partition in figures and a table that share one selected metacell. */
function MetacellViews({ model, result }: VerdictProps): ReactElement {
  const { trans } = model;
  const partition = getPartition(result);
  const { membership, table } = partition;
  const figures = useFigures('detect', partition);
  const [metacells] = useTables('detect', partition);
  // Labels repeat between partitions, so a selection applies only to its own.
  const [selection, setSelection] = useState({ membership, row: -1 });
  const row = selection.membership === membership ? selection.row : -1;
  const selectRow = (row: number): void => setSelection({ membership, row });
  return (
    <>
      <FigureGrid
        figures={figures.filter(({ kind }) => kind !== distributionsKind)}
        selected={{ metacell: table.metacell[row] }}
        onSelect={({ metacell }) =>
          metacell !== undefined && selectRow(table.metacell.indexOf(metacell))
        }
        trans={trans}
      />
      <TableView
        table={metacells}
        hiddenColumns={HIDDEN_COLUMNS}
        initialOrder={{ column: 'effect_size', isDescending: true }}
        selectedRow={row}
        onSelect={selectRow}
        trans={trans}
      />
      {row < 0 ? (
        <p className="mcl-Hint">
          {trans.__('Select a metacell in a figure or in the table to see its cells.')}
        </p>
      ) : (
        <MetacellDetail model={model} result={result} row={row} />
      )}
      <FigureGrid
        figures={figures.filter(({ kind }) => kind === distributionsKind)}
        trans={trans}
      />
    </>
  );
}

/** The verdicts of `result` after `children`, or the choice of what to do with dubious metacells. */
export function VerdictsBody({
  children,
  ...props
}: VerdictProps & { children?: ReactNode }): ReactElement {
  const { trans } = props.model;
  const [index, setIndex] = useState(0);
  return (
    <>
      <Tabs
        label={trans.__('View')}
        titles={[trans.__('Verdicts'), trans.__('Keep, split or drop')]}
        selectedIndex={index}
        onSelect={setIndex}
      />
      {index === 0 && children}
      {index === 0 ? <MetacellViews {...props} /> : <DecisionView {...props} />}
    </>
  );
}

export function listVerdictCaveats({ table }: DetectOutput, trans: TranslationBundle): string[] {
  const [dubious, untested] = [countVerdicts(table, 'dubious'), countVerdicts(table, 'untested')];
  const caveats = [
    dubious > 0 &&
      trans._n(
        '%1 metacell mixes cell states, which can create false correlations.',
        '%1 metacells mix cell states, which can create false correlations.',
        dubious,
      ),
    untested > 0 &&
      trans._n(
        '%1 metacell is untested, so it may be mixed.',
        '%1 metacells are untested, so they may be mixed.',
        untested,
      ),
  ];
  return caveats.filter(caveat => caveat !== false);
}

export const detectPage: JobPage<DetectOutput> = {
  Body: VerdictsBody,
  Controls: ThresholdControls,
  listCaveats: listVerdictCaveats,
};
