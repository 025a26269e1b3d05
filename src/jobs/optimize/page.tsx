import type { ReactElement } from 'react';
import { FigureGrid } from '../../panel/components/figure-grid';
import { TableView } from '../../panel/components/table-view';
import type { JobPage, ResultProps } from '../../panel/page';
import { useFigures, useTables } from '../../panel/results/content';
import { listVerdictCaveats, VerdictsBody } from '../detect/page';
import { isRevisable } from '../detect/page-actions';
import { ThresholdControls } from '../detect/page-controls';
import { GroupPreview } from '../partition/page-preview';
import { classifySweep } from './sweep';
import type { OptimizeOutput } from './types';

function SweepBody({ model, result }: ResultProps<OptimizeOutput>): ReactElement {
  const { results, trans } = model;
  const { job, output } = result;
  const { scores, bestRow } = output;
  const [figure] = useFigures(job, output);
  const [table] = useTables(job, output);
  const row = output.pick ?? bestRow;
  // The form keeps its value of `pick`, because the next sweep has other rows.
  const pickRow = (row?: number): void => {
    if (row === undefined || !isRevisable(result)) return;
    const pick = row === bestRow ? null : row;
    results.revise(result, classifySweep({ ...output, pick }, output), { pick });
  };
  return (
    <VerdictsBody model={model} result={result}>
      <FigureGrid
        figures={[figure]}
        selected={{ row }}
        onSelect={({ row }) => pickRow(row)}
        trans={trans}
      />
      {!isRevisable(result) && (
        <p className="mcl-Hint">
          {trans.__(
            'A stored sweep has only one partition. Run it again to pick another, or to change the cutoff.',
          )}
        </p>
      )}
      <details className="mcl-Folded">
        <summary>{trans.__('The scores as a table')}</summary>
        <TableView table={table} selectedRow={row} onSelect={pickRow} trans={trans} />
      </details>
      <h2>{trans.__('%1 at gamma %2', scores.method[row], scores.gamma[row])}</h2>
      <p>{output.best.summary}</p>
    </VerdictsBody>
  );
}

export const optimizePage: JobPage<OptimizeOutput> = {
  Body: SweepBody,
  Controls: ThresholdControls,
  listCaveats: ({ best }, trans) => listVerdictCaveats(best, trans),
  FormPreview: GroupPreview,
};
