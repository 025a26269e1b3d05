import { type DependencyList, useEffect, useReducer, useState } from 'react';
import type { INotebookModel } from '../tokens';

/** Renders the component after each change of `model`, which follows the kernel meanwhile. */
export function useModel(model: INotebookModel): void {
  const [, render] = useReducer((count: number) => count + 1, 0);
  useEffect(() => {
    const handleChange = (): void => render();
    const watcher = model.watch();
    model.changed.connect(handleChange);
    // The model may have changed between the render and this effect.
    render();
    return () => {
      model.changed.disconnect(handleChange);
      watcher.dispose();
    };
  }, [model]);
}

export interface RequestState<T> {
  /** The last value. It is retained while the next request is pending. */
  readonly value: T | null;
  readonly error: string | null;
  readonly isPending: boolean;
}

/** Calls `request` whenever `dependencies` change, and aborts the previous call. */
export function useRequest<T>(
  request: (signal: AbortSignal) => Promise<T>,
  dependencies: DependencyList,
): RequestState<T> {
  const [state, setState] = useState<RequestState<T>>({
    value: null,
    error: null,
    isPending: true,
  });
  useEffect(() => {
    const controller = new AbortController();
    const settle = (value: T | null, error: string | null): void => {
      if (!controller.signal.aborted) setState({ value, error, isPending: false });
    };
    setState(previous => ({ ...previous, error: null, isPending: true }));
    request(controller.signal).then(
      value => settle(value, null),
      (error: Error) => settle(null, error.message),
    );
    return () => controller.abort();
  }, dependencies);
  return state;
}
