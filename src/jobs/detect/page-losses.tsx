import type { TranslationBundle } from '@jupyterlab/translation';
import { type ReactElement, useMemo } from 'react';
import type { Annotation } from '../../engine/core/matrix/factor';
import { formatInteger, formatPercent } from '../../engine/text';
import { Notice } from '../../panel/components/controls';
import { computeDropLoss } from '../aggregate/loss';
import type { DetectOutput } from './types';

interface LossBarsProps {
  readonly annotation: Annotation;
  readonly partition: DetectOutput;
  readonly isDropped: boolean;
  readonly trans: TranslationBundle;
}

/** A bar for each label, with the fraction of its cells that are in dubious metacells. */
export function LossBars({ annotation, partition, isDropped, trans }: LossBarsProps): ReactElement {
  const { level, n_cells, n_dropped, fraction_dropped } = useMemo(() => {
    const { membership, table } = partition;
    return computeDropLoss([annotation], membership, row => table.verdict[row] === 'dubious');
  }, [annotation, partition]);
  const depleted = level.filter((_, row) => fraction_dropped[row] > 0.5);
  return (
    <section
      className={isDropped ? 'mcl-Losses mcl-mod-drop' : 'mcl-Losses'}
      aria-label={annotation.column}
    >
      <h3>{annotation.column}</h3>
      <ul>
        {level.map((label, row) => (
          <li key={label}>
            <span title={label}>{label}</span>
            <span className="mcl-Losses-bar" aria-hidden="true">
              <i style={{ width: formatPercent(fraction_dropped[row]) }} />
            </span>
            <span>
              {trans.__('%1 of %2', formatInteger(n_dropped[row]), formatInteger(n_cells[row]))}
            </span>
          </li>
        ))}
      </ul>
      {isDropped && depleted.length > 0 && (
        <Notice severity="warning">
          {trans.__('Would lose over half of its cells: %1.', depleted.join(', '))}
        </Notice>
      )}
    </section>
  );
}
