import { Runner } from '../runner';

const CALL = { job: 'detect', variable: 'adata', options: {} };
const OUTPUT = { summary: 'done', notes: [] };

function createRunner({ hasEngine = true, nonZeros = 5, areCountsUnchanged = true } = {}) {
  const engine = {
    stop: jest.fn(),
    run: jest.fn(
      async (_request: unknown, { read }: any) => (await read(Int32Array.of(0), 'atac'), OUTPUT),
    ),
  };
  const request = jest.fn(async (method: string, args: any) => {
    if (method !== 'submit') return areCountsUnchanged;
    return nonZeros < args.max_non_zeros
      ? { key: 'k', request: {}, output: null }
      : { key: 'k', request: null, output: OUTPUT };
  });
  const runner = new Runner(async () => (hasEngine ? (engine as any) : null), 'modified');
  const runJob = (signal = new AbortController().signal) =>
    runner.run({ request } as any, CALL, { workers: 1, maxNonZeros: 10, signal, onProgress() {} });
  const listMethods = () => request.mock.calls.map(([method]) => method);
  return { engine, request, runJob, listMethods };
}

test('a small job reads its counts, runs in the browser, and releases the submission', async () => {
  const { request, runJob, listMethods } = createRunner();
  expect(await runJob()).toEqual({ key: 'k', output: OUTPUT, host: 'browser' });
  expect(listMethods()).toEqual(['submit', 'read_counts', 'release']);
  expect(request.mock.calls[1][1].matrix).toBe('atac');
});

test.each([
  ['a large job', { nonZeros: 10 }],
  ['every job of a page that may not start workers', { hasEngine: false }],
])('the kernel computes %s', async (_, options) => {
  const { runJob, listMethods } = createRunner(options);
  expect(await runJob()).toMatchObject({ output: OUTPUT, host: 'kernel' });
  expect(listMethods()).toEqual(['submit']);
});

test('counts that change during a job reject it, and are evicted from the engine', async () => {
  const { engine, runJob } = createRunner({ areCountsUnchanged: false });
  await expect(runJob()).rejects.toThrow('modified');
  expect(engine.stop).toHaveBeenCalled();
});

test('jobs run one at a time, a queued job is cancelled at once, and a failure frees the queue', async () => {
  const { engine, runJob, listMethods } = createRunner();
  const blocked = Promise.withResolvers<never>();
  engine.run.mockReturnValueOnce(blocked.promise);
  const controller = new AbortController();
  const [first, cancelled, last] = [runJob(), runJob(controller.signal), runJob()];
  await new Promise(resolve => setTimeout(resolve));
  controller.abort(new Error('cancelled'));
  await expect(cancelled).rejects.toThrow('cancelled');
  expect(listMethods()).toEqual(['submit']);

  blocked.reject(new Error('crashed'));
  await expect(first).rejects.toThrow('crashed');
  expect((await last).output).toEqual(OUTPUT);
  expect(listMethods().slice(0, 2)).toEqual(['submit', 'release']);
});
