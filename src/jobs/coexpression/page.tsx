import { type ReactElement, useMemo, useState } from 'react';
import type { Selection } from '../../figures';
import { Action, Notice } from '../../panel/components/controls';
import { FigureGrid } from '../../panel/components/figure-grid';
import { TableView } from '../../panel/components/table-view';
import type { JobPage, ResultProps } from '../../panel/page';
import { useFigures, useTables } from '../../panel/results/content';
import { isStale } from '../../panel/results/result';
import { getPartition, hasVerdicts, isRevisable, type VerdictResult } from '../detect/page-actions';
import { CutoffSlider } from '../detect/page-controls';
import { applyVerdicts } from './comparison';
import { createPairFigure, pairKind } from './figures/pair';
import { formatComparisonSummary } from './messages';
import type { CoexpressionOutput } from './types';

type Props = ResultProps<CoexpressionOutput>;

/** The result whose verdicts `result` used, or its revision, unless that has another partition. */
function findVerdicts({ model: { results }, result }: Props): VerdictResult | undefined {
  const parent = results.getChain([result]).findLast(hasVerdicts);
  const current = results.all
    .filter(hasVerdicts)
    .find(({ address }) => address === parent?.address);
  if (!parent || !current || isStale(result) || isStale(current)) return undefined;
  const [before, after] = [getPartition(parent).membership, getPartition(current).membership];
  return before.every((row, cell) => row === after[cell]) ? current : undefined;
}

/** `output` with the verdicts of `source`. It is returned unchanged if they are equal. */
function updateVerdicts(output: CoexpressionOutput, source: VerdictResult): CoexpressionOutput {
  const { metacell, verdict } = getPartition(source).table;
  const verdictsByLabel = new Map(metacell.map((label, row) => [label, verdict[row]]));
  const verdicts = output.metacells.map(
    (label, row) => verdictsByLabel.get(label) ?? output.verdicts[row],
  );
  if (verdicts.every((verdict, row) => verdict === output.verdicts[row])) return output;
  return { ...output, ...applyVerdicts(output, verdicts), tests: null };
}

/** The heatmaps, the scatter plot of the selected gene pair, and the tables. */
function ComparisonViews({
  model: { trans },
  output,
}: Omit<Props, 'result'> & { output: CoexpressionOutput }): ReactElement {
  const { genes, pairs } = output;
  const getPair = (row: number): Selection => ({
    pair: [genes[pairs.gene_a[row]], genes[pairs.gene_b[row]]],
    level: pairs.level[row],
  });
  const [selection, setSelection] = useState<Selection | null>(null);
  const { pair, level = 0 } = selection ?? (pairs.level.length > 0 ? getPair(0) : {});
  const figures = useFigures('coexpression', output).filter(({ kind }) => kind !== pairKind);
  const [pairTable, ...otherTables] = useTables('coexpression', output);
  const scatter = useMemo(
    () => pair && createPairFigure(output, pair, Number(level ?? 0)),
    [output, pair?.[0], pair?.[1], level],
  );
  const selectedRow = pairs.level.findIndex(
    (rowLevel, row) => rowLevel === level && getPair(row).pair!.every(gene => pair?.includes(gene)),
  );
  return (
    <>
      <FigureGrid
        figures={figures}
        selected={{ pair, level }}
        onSelect={setSelection}
        trans={trans}
      />
      <div className="mcl-Report-grid">
        {scatter ? (
          <FigureGrid figures={[scatter]} trans={trans} />
        ) : (
          <p className="mcl-Hint">
            {trans.__('Click a cell of a heatmap to see that pair of genes.')}
          </p>
        )}
        {pairTable.rowCount > 0 && (
          <TableView
            table={pairTable}
            selectedRow={selectedRow}
            onSelect={row => setSelection(getPair(row))}
            trans={trans}
          />
        )}
      </div>
      {otherTables.map(table => (
        <TableView key={table.name} table={table} trans={trans} />
      ))}
    </>
  );
}

/** The comparison, which previews the effect of another cutoff. */
function CoexpressionBody(props: Props): ReactElement {
  const { model, result } = props;
  const { operation, results, trans } = model;
  const source = useMemo(() => findVerdicts(props), [result, results.all]);
  const output = useMemo(
    () => (source ? updateVerdicts(result.output, source) : result.output),
    [result.output, source?.output],
  );
  const rerun = async (): Promise<void> => {
    if (await model.commit(source!)) await model.run(result.call!);
  };
  return (
    <>
      {source && isRevisable(source) && <CutoffSlider model={model} result={source} />}
      {output !== result.output && (
        <Notice>
          <p>
            {trans.__(
              'Preview at cutoff %1: %2',
              source!.output.cutoff,
              formatComparisonSummary(output),
            )}
          </p>
          <Action disabled={operation !== null} onClick={() => void rerun()}>
            {trans.__('Write the verdicts, and run again')}
          </Action>
        </Notice>
      )}
      <ComparisonViews model={model} output={output} />
    </>
  );
}

export const coexpressionPage: JobPage<CoexpressionOutput> = { Body: CoexpressionBody };
