import { least } from 'd3-array';
import type { ReactElement } from 'react';
import { Notice } from '../../panel/components/controls';
import { FigureGrid } from '../../panel/components/figure-grid';
import { useRequest } from '../../panel/components/hooks';
import { formatNumber } from '../../panel/components/table-rows';
import { TableView } from '../../panel/components/table-view';
import type { ModelProps } from '../../panel/page';
import { useFigures, useTables } from '../../panel/results/content';
import { isStale } from '../../panel/results/result';
import { createFollowUpCall, getPartition } from '../detect/page-actions';
import type { VerdictProps } from '../detect/page-controls';
import type { MetacellTable } from '../detect/types';
import type { ExplainOutput } from './types';

interface DetailProps extends VerdictProps {
  /** The index of the metacell in the table of `result`. */
  readonly row: number;
}

/** The trustworthy metacell that is nearest in size to `row`, with a p-value nearest to 0.5. */
function findComparisonRow(
  { size, verdict, p_value }: MetacellTable,
  row: number,
): number | undefined {
  const candidates = verdict
    .keys()
    .filter(other => other !== row && verdict[other] === 'trustworthy');
  return least(
    candidates,
    other => Math.abs(size[other] - size[row]) + Math.abs(p_value[other] - 0.5),
  );
}

/** The partition may be unwritten, so the call passes its labels by value, as row indices. */
async function explainMetacell(
  { model, result, row }: DetailProps,
  signal: AbortSignal,
): Promise<ExplainOutput> {
  const { table, membership } = getPartition(result);
  const comparisonRow = findComparisonRow(table, row);
  const call = createFollowUpCall(result, 'explain', {
    key: membership,
    groupby: null,
    metacell: String(row),
    beside: comparisonRow?.toString() ?? null,
  });
  const output = await model.compute<ExplainOutput>(call, signal);
  return {
    ...output,
    subject: { ...output.subject, metacell: table.metacell[row] },
    beside: output.beside && { ...output.beside, metacell: table.metacell[comparisonRow!] },
  };
}

function Explanation({
  model: { trans },
  output,
}: ModelProps & { output: ExplainOutput }): ReactElement {
  const figures = useFigures('explain', output);
  const tables = useTables('explain', output).filter(({ rowCount }) => rowCount > 0);
  return (
    <>
      <p>{output.summary}</p>
      <FigureGrid figures={figures} trans={trans} />
      <div className="mcl-Report-grid mcl-mod-tables">
        {tables.map(table => (
          <TableView
            key={table.name}
            table={table}
            initialOrder={{ column: 'loading', isDescending: true }}
            trans={trans}
          />
        ))}
      </div>
    </>
  );
}

function ExplanationLoader(props: DetailProps): ReactElement {
  const { model, result, row } = props;
  const { value, error, isPending } = useRequest(
    signal => explainMetacell(props, signal),
    [getPartition(result).membership, row],
  );
  if (error) return <Notice severity="error">{error}</Notice>;
  if (!value) return <progress aria-label={model.trans.__('Reading the metacell')} value={0} />;
  return (
    <div className="mcl-Report-stack" aria-busy={isPending}>
      <Explanation model={model} output={value} />
    </div>
  );
}

/** The verdict of one metacell, and its cells and genes along its first principal component. */
export function MetacellDetail(props: DetailProps): ReactElement {
  const { model, result, row } = props;
  const { trans } = model;
  const { metacell, verdict, size, effect_size, p_value } = getPartition(result).table;
  const verdictLabels = {
    dubious: trans.__('dubious'),
    trustworthy: trans.__('trustworthy'),
    untested: trans.__('untested'),
  };
  const hasStatistics = !Number.isNaN(p_value[row]);
  return (
    <section className="mcl-Report-detail" aria-label={trans.__('The selected metacell')}>
      <h2>
        {metacell[row]}: {verdictLabels[verdict[row]]}
      </h2>
      <p className="mcl-Hint">
        {hasStatistics
          ? trans.__(
              '%1 cells, effect size %2, p = %3.',
              size[row],
              formatNumber(effect_size[row]),
              formatNumber(p_value[row]),
            )
          : trans.__('It has fewer than three cells or two features.')}
      </p>
      {hasStatistics && !isStale(result) && <ExplanationLoader {...props} />}
    </section>
  );
}
