import type { Page } from '@playwright/test';
import { expect, test } from '../helpers';

interface TraceEvent {
  name: string;
  pid: number;
  tid: number;
  /** Microseconds on the thread's own clock, which other work on the machine does not advance. */
  tdur?: number;
  args: { name?: string };
}

/** The maximum CPU time, in ms, that one task takes on the page's main thread during `action`. */
async function measureLongestTask(page: Page, action: () => Promise<void>): Promise<number> {
  const browser = page.context().browser()!;
  await browser.startTracing(undefined, { categories: ['disabled-by-default-devtools.timeline'] });
  await action();
  const events: TraceEvent[] = JSON.parse(String(await browser.stopTracing())).traceEvents;
  const main = events.filter(({ args }) => args?.name === 'CrRendererMain');
  const tasks = events.filter(
    ({ name, pid, tid }) => name === 'RunTask' && main.some(on => on.pid === pid && on.tid === tid),
  );
  expect(tasks.length).toBeGreaterThan(100);
  return tasks.reduce((max, { tdur = 0 }) => Math.max(max, tdur), 0) / 1000;
}

test('100,000 cells never block the page for 200 ms', async ({
  page,
  notebook,
  sidebar,
  report,
}) => {
  test.slow();
  await notebook.open([
    `import anndata, metacell_lab as ml
demo = ml.datasets.demo()[:, :600].copy()
adata = anndata.concat([demo] * 50, label="copy", index_unique="-")
adata.obs["metacell"] = adata.obs["metacell"].astype(str) + "-" + adata.obs["copy"].astype(str)
assert adata.n_obs == 100_000`,
  ]);
  const longest = await measureLongestTask(page, async () => {
    await sidebar.open('Build');
    await expect(sidebar.root).toContainText('Expect about');
    await sidebar.open('Test');
    await sidebar.expandAdvanced();
    await sidebar.getField('Variable features').fill('200');
    expect(await sidebar.run()).toContain('of 5,800 metacells');
    await sidebar.getFigure('mcdiv').waitFor();
    await sidebar.getButton('Map').click();
    await sidebar.getFigure('embedding').waitFor();
    await sidebar.getButton('Sizes').click();
    await sidebar.getFigure('distributions').waitFor();
    await sidebar.write();
    await report.open();
    await report.getFigure('embedding').waitFor();
    await report.moveSlider('Cutoff', 2);
    await report.getSection('Metacells').locator('tbody button').first().click();
    await report.getFigure('drivers').waitFor();
    await sidebar.open('Network', 'Aggregate');
    await sidebar.run();
  });
  test.info().annotations.push({ type: 'longest task, ms', description: String(longest) });
  expect(longest).toBeLessThan(200);
  expect(
    await notebook.runPython('print(adata.obs["metacell_verdict"].count(), metacells.n_obs)'),
  ).toBe('100000 5800');
});
