import type { NotebookPanel } from '@jupyterlab/notebook';
import type { IStateDB } from '@jupyterlab/statedb';
import type { ReadonlyPartialJSONObject } from '@lumino/coreutils';
import type { FormModel } from './form-model';
import type { FormState } from './tokens';

/** Restores the state of `form` from the workspace, and then saves each change there. */
export async function persistForm(
  form: FormModel,
  { context }: NotebookPanel,
  stateDB: IStateDB,
): Promise<void> {
  const getKey = (): string => `metacell-lab:notebook:${context.path}`;
  let key = getKey();
  const saveState = (): void =>
    void stateDB.save(key, form.state as unknown as ReadonlyPartialJSONObject);

  form.update(((await stateDB.fetch(key)) ?? {}) as Partial<FormState>);
  form.changed.connect(saveState);
  context.pathChanged.connect(() => {
    void stateDB.remove(key);
    key = getKey();
    saveState();
  });
}
