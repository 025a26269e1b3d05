import type { ReactElement } from 'react';
import type { ResultProps } from '../page';
import { formatCode } from '../results/python';
import { canCommit } from '../results/result';
import { Action } from './controls';

/** The Write and Insert as cell buttons of `result`. */
export function ResultActions({ model, result }: ResultProps): ReactElement {
  const { host, operation, trans } = model;
  const code = formatCode(result);
  return (
    <>
      <Action
        title={trans.__('Write the result to the kernel, as the Python call does')}
        disabled={operation !== null || !canCommit(result)}
        onClick={() => void model.commit(result)}
      >
        {result.isStored ? trans.__('Written') : trans.__('Write')}
      </Action>
      <Action title={code ?? undefined} disabled={!code} onClick={() => host.insertCells([code!])}>
        {trans.__('Insert as cell')}
      </Action>
    </>
  );
}
