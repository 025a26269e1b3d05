import type { NotebookModel } from '../model/notebook-model';
import { createModel } from './fake-kernel';

const createCall = (job: string, options = {}, variable = 'adata') => ({ job, variable, options });

const listResults = ({ results }: NotebookModel) =>
  results.all.map(({ variable, job, isStored, changedInputs }) => [
    variable,
    job,
    isStored,
    changedInputs,
  ]);

async function runAndCommit(model: NotebookModel, job: string, options = {}) {
  await model.commit((await model.run(createCall(job, options)))!);
  return model.results.getLatest(job)!;
}

const waitForAbort = (_session: unknown, _call: unknown, { signal }: any) =>
  new Promise<never>((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));

const flushTasks = () => new Promise(resolve => setTimeout(resolve));

test('a result is stored only while the kernel lists it', async () => {
  const { model, kernel } = await createModel();
  await runAndCommit(model, 'partition');
  expect(listResults(model)).toEqual([['adata', 'partition', true, []]]);

  kernel.restart();
  expect(listResults(model)).toEqual([['adata', 'partition', false, null]]);
  kernel.assign('adata', 1);
  await model.refresh();
  expect(listResults(model)).toEqual([['adata', 'partition', false, ['X']]]);
  expect(await model.commit(model.results.all[0])).toBe(false);

  kernel.assign('adata');
  await model.refresh();
  expect(await model.commit(model.results.all[0])).toBe(true);
  expect(listResults(model)).toEqual([['adata', 'partition', true, []]]);
});

test('only the results of the selected object are listed', async () => {
  const { model, kernel } = await createModel();
  kernel.store(createCall('detect', {}, 'other'));
  kernel.store(createCall('partition', { gamma: 5 }));
  await model.refresh();
  await model.run(createCall('partition', { gamma: 9 }));

  model.form.selectCells('other');
  expect(listResults(model)).toEqual([]);
  await model.refresh();
  expect(listResults(model)).toEqual([['other', 'detect', true, []]]);

  model.form.selectCells('adata');
  await model.refresh();
  expect(model.results.all.map(({ options }) => options)).toEqual([{ gamma: 9 }]);
  model.results.discard(model.results.all[0]);
  expect(model.results.all.map(({ options }) => options)).toEqual([{ gamma: 5 }]);
});

test('a result that Python stores later replaces the draft, and a new model restores it', async () => {
  const { model, kernel } = await createModel();
  await runAndCommit(model, 'partition', { gamma: 9 });
  kernel.store(createCall('partition', { gamma: 5 }));
  await model.refresh();
  const { model: reloaded } = await createModel([], kernel);
  for (const { results } of [model, reloaded]) {
    expect(results.all).toMatchObject([
      { isStored: true, output: { summary: 'partition {"gamma":5}' } },
    ]);
  }
});

test('a chain has the ancestors that were used, and a replaced ancestor is reported', async () => {
  const { model } = await createModel();
  await runAndCommit(model, 'partition', { gamma: 20 });
  const verdicts = await runAndCommit(model, 'detect');
  expect(model.results.getReplacedAncestors(verdicts)).toEqual([]);

  await runAndCommit(model, 'partition', { gamma: 50 });
  expect(model.results.getChain([verdicts]).map(({ options }) => options)).toEqual([
    { gamma: 20 },
    {},
  ]);
  expect(model.results.getReplacedAncestors(verdicts)).toMatchObject([{ job: 'partition' }]);
});

test('a revision is unwritten, and has the changed options', async () => {
  const { model } = await createModel();
  const result = await runAndCommit(model, 'detect', { seed: 3 });
  model.results.revise(result, { summary: 'revised', notes: [] }, { cutoff: 0.1 });
  expect(model.results.all).toMatchObject([
    { isStored: false, call: { options: { seed: 3, cutoff: 0.1 } } },
  ]);
});

test('a new object is committed at once, and its result ends with it', async () => {
  const { model, kernel, runner } = await createModel();
  await model.run(createCall('aggregate'));
  expect(runner.run.mock.calls[0][2].maxNonZeros).toBe(0);
  expect(listResults(model)).toEqual([['metacells', 'aggregate', true, []]]);
  kernel.objects.delete('metacells');
  await model.refresh();
  expect(listResults(model)).toEqual([]);
});

test('a commit replaces the data of the user only after a confirmation', async () => {
  const { model, kernel, host } = await createModel();
  kernel.conflicts = ["adata.obs['metacell']"];
  host.confirmOverwrite.mockResolvedValueOnce(false);
  expect(await runAndCommit(model, 'partition')).toMatchObject({ isStored: false });
  expect(await runAndCommit(model, 'partition')).toMatchObject({
    isStored: true,
    hasOverwritten: true,
  });
  expect(host.confirmOverwrite).toHaveBeenLastCalledWith(kernel.conflicts);
});

test.each([
  ['a cancellation', ({ model }: any) => model.cancel(), null],
  ['a restart', ({ kernel }: any) => kernel.restart(), 'The kernel restarted'],
])('%s ends the run, and a second run is refused meanwhile', async (_, interrupt, message) => {
  const fixture = await createModel();
  const { model, runner } = fixture;
  runner.run.mockImplementationOnce(waitForAbort);
  const running = model.run(createCall('detect'));
  await flushTasks();
  expect(await model.run(createCall('partition'))).toBeNull();
  interrupt(fixture);
  expect(await running).toBeNull();
  expect([model.operation, model.failure]).toEqual([null, { job: 'detect', kind: 'run', message }]);
});

test('a study omits a skipped step, a failed step and the steps that require it', async () => {
  const { model, host, runner } = await createModel([
    { job: 'partition' },
    { job: 'detect' },
    { job: 'traits', getSkipReason: () => 'No condition.' },
    { job: 'optimize', getOptions: () => ({ seed: 4 }) },
  ]);
  runner.run.mockRejectedValueOnce({ name: 'MetacellError', message: 'Too few cells.' });
  await model.runStudy();
  expect(model.omittedSteps.map(({ reason }) => reason)).toEqual([
    'Too few cells.',
    'It requires Build.',
    'No condition.',
  ]);
  expect(model.results.all).toMatchObject([
    { job: 'optimize', isStored: true, options: { seed: 4 } },
  ]);
  expect(runner.run.mock.calls.map(call => call[2].maxNonZeros)).toEqual([0, 0]);
  expect(host.openReport).toHaveBeenCalled();
});

test('a cancelled study runs no further step', async () => {
  const { model, host, runner } = await createModel([{ job: 'partition' }, { job: 'optimize' }]);
  runner.run.mockImplementationOnce(waitForAbort);
  const running = model.runStudy();
  await flushTasks();
  model.cancel();
  await running;
  expect(runner.run).toHaveBeenCalledTimes(1);
  expect(host.openReport).not.toHaveBeenCalled();
});
