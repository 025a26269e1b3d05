import type { Engine } from '../runtime/engine';

/** Compiles the empty WebAssembly module. An exception becomes the worker's error event. */
const PROBE_SOURCE =
  'new WebAssembly.Module(Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0)); postMessage(null);';

/** Whether the page's Content-Security-Policy allows a Blob worker that compiles WebAssembly. */
async function canStartWorkers(): Promise<boolean> {
  const url = URL.createObjectURL(new Blob([PROBE_SOURCE], { type: 'text/javascript' }));
  let worker: Worker | undefined;
  try {
    await new Promise((resolve, reject) => {
      worker = new Worker(url, { type: 'module' });
      worker.onmessage = resolve;
      worker.onerror = reject;
    });
    return true;
  } catch {
    return false;
  } finally {
    worker?.terminate();
    URL.revokeObjectURL(url);
  }
}

/** The engine for this page, or null if the page may not run it. */
export async function loadBrowserEngine(): Promise<Engine | null> {
  const [isAllowed, { Engine }] = await Promise.all([
    canStartWorkers(),
    import('../runtime/engine'),
  ]);
  return isAllowed ? new Engine() : null;
}
