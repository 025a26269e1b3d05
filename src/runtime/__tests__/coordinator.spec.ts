import { createCounts } from '../../engine/__tests__/harness';
import type { CountsShape } from '../../engine/execution/counts-source';
import { gatherRows } from '../../engine/core/matrix/csr';
import {
  runDetect,
  createDetectInput,
  simulateMetacells,
} from '../../jobs/detect/__tests__/fixtures';
import { defineCellTask } from '../../engine/execution/task';
import { runJob } from '../../jobs/runners';
import { Coordinator, type JobRequest } from '../coordinator';
import { FakeWorker } from './fake-worker';

const sample = simulateMetacells({
  sizes: Array.from({ length: 24 }, (_, i) => 12 + i),
  mixed: [3, 5],
});
const counts = createCounts(sample.dense);
const countRowsTask = defineCellTask('test/count rows', (_: null, { rows }) => rows);
const STREAMED = { nonZeros: 1e9 };

function setUp() {
  const coordinator = new Coordinator('', runJob);
  const read = jest.fn(async (cells: Int32Array) =>
    gatherRows([counts], counts.rows, counts.columns, cells),
  );
  const run = (shape: Partial<CountsShape> = {}, changes: Partial<JobRequest> = {}) => {
    const fullShape = { cells: counts.rows, genes: counts.columns, nonZeros: counts.values.length };
    const request = {
      job: 'detect',
      input: createDetectInput(sample),
      counts: { ...fullShape, fingerprint: null, ...shape },
      workers: 2,
      ...changes,
    };
    return coordinator.run(request, { read, report() {} });
  };
  const countCellsRead = () => read.mock.calls.reduce((sum, [cells]) => sum + cells.length, 0);
  return { coordinator, read, run, countCellsRead };
}

/** Freezes the worker that receives the fourth task, then calls `onFreeze` with it. */
function freezeAtFourthTask(onFreeze: (worker: FakeWorker) => void): void {
  let sent = 0;
  FakeWorker.onMessage = worker => {
    if (++sent !== 4) return;
    queueMicrotask(() => onFreeze(worker));
    return 'freeze';
  };
}

beforeAll(() => Object.assign(globalThis, { Worker: FakeWorker }));
afterEach(() => FakeWorker.reset());

it('gives the same numbers from streamed counts, from cached ones, and with no pool', async () => {
  const [cached, streamed] = [setUp(), setUp()];
  const expected = await runDetect(sample);
  expect(await cached.run()).toEqual(expected);
  expect(await streamed.run(STREAMED, { workers: 3 })).toEqual(expected);
  expect(cached.countCellsRead()).toBe(counts.rows);
  expect(streamed.countCellsRead()).toBeGreaterThanOrEqual(2 * counts.rows);
});

it('reads counts again unless they are one of the last four matrices', async () => {
  const { run, countCellsRead } = setUp();
  const passes = [];
  for (const fingerprint of ['a', 'a', 'b', 'c', 'd', 'a', 'e', 'a', 'b', null, null]) {
    await run({ fingerprint });
    passes.push(countCellsRead() / counts.rows);
  }
  expect(passes).toEqual([1, 1, 2, 3, 4, 4, 5, 5, 6, 7, 8]);
});

it('caches one matrix if two would exceed the size limit', async () => {
  const { run, countCellsRead } = setUp();
  for (const fingerprint of ['a', 'b', 'a']) await run({ fingerprint, nonZeros: 1e8 });
  expect(countCellsRead()).toBe(3 * counts.rows);
});

it('computes the statistics of a streamed matrix once for all its jobs', async () => {
  const { run, countCellsRead } = setUp();
  const shape = { ...STREAMED, fingerprint: 'a' };
  const first = await run(shape);
  const firstCellCount = countCellsRead();
  expect(await run(shape)).toEqual(first);
  expect(countCellsRead() - firstCellCount).toBe(counts.rows);
  expect(firstCellCount).toBeGreaterThanOrEqual(2 * counts.rows);
});

it('fails with a hint when a worker crashes, and runs the next job on a new pool', async () => {
  const { run } = setUp();
  freezeAtFourthTask(worker => worker.crash('out of memory'));
  await expect(run()).rejects.toThrow(/A worker crashed \(out of memory\).*fewer workers/);
  expect(FakeWorker.all.map(worker => worker.terminated)).toEqual([true, true]);
  expect(await run()).toEqual(await runDetect(sample));
});

it('terminates every worker on cancel, and retains the counts for the next job', async () => {
  const { coordinator, run, countCellsRead } = setUp();
  freezeAtFourthTask(() => coordinator.cancel());
  await expect(run({ fingerprint: 'a' })).rejects.toThrow('cancelled');
  expect(FakeWorker.all.map(worker => worker.terminated)).toEqual([true, true]);
  expect(await run({ fingerprint: 'a' })).toEqual(await runDetect(sample));
  expect(countCellsRead()).toBe(counts.rows);
});

it('frees the cached counts and the workers when a job returns a large matrix', async () => {
  const read = jest.fn(async (cells: Int32Array) =>
    gatherRows([counts], counts.rows, counts.columns, cells),
  );
  const coordinator = new Coordinator('', async (_, valueCount, context) => {
    await context.runOnCells(countRowsTask, Int32Array.of(0), null);
    return { summary: '', notes: [], blocks: [{ values: { length: valueCount } } as any] };
  });
  const shape = { cells: counts.rows, genes: counts.columns, nonZeros: 1e7, fingerprint: 'a' };
  const states = [];
  for (const input of [1e3, 1e8, 1e3]) {
    await coordinator.run({ job: '', input, counts: shape, workers: 1 }, { read, report() {} });
    states.push([read.mock.calls.length, FakeWorker.all.at(-1)!.terminated]);
  }
  expect(states).toEqual([
    [1, false],
    [1, true],
    [2, false],
  ]);
});

it('caches nothing of a read that failed', async () => {
  const { read, run } = setUp();
  read.mockRejectedValueOnce(new Error('The kernel restarted'));
  await expect(run({ fingerprint: 'a' })).rejects.toThrow('The kernel restarted');
  expect(await run({ fingerprint: 'a' })).toEqual(await runDetect(sample));
});

it('runs a job on the pool that was started for it', async () => {
  const { coordinator, run } = setUp();
  coordinator.prepare(2);
  expect(FakeWorker.all).toHaveLength(2);
  await run();
  expect(FakeWorker.all).toHaveLength(2);
});
