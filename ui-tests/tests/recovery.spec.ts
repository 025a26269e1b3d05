import { DEMO, expect, test } from '../helpers';
import type { Sidebar } from '../helpers/sidebar';

/** Starts a `detect` job that would take minutes. */
async function startLongJob(sidebar: Sidebar): Promise<void> {
  await sidebar.getField('Rule').selectOption('mcrigor');
  await sidebar.getField('Null draws').fill('100000');
  await sidebar.getButton('Run').click();
  await expect(sidebar.root).toContainText('Testing metacells…');
}

async function runShortJob(sidebar: Sidebar): Promise<void> {
  await sidebar.getField('Null draws').fill('2');
  expect(await sidebar.run()).toContain('metacells dubious');
}

test('a job survives a cancel, a crashed worker and a busy kernel', async ({
  page,
  notebook,
  sidebar,
}) => {
  await notebook.open([DEMO]);
  await sidebar.open('Test');
  await sidebar.expandAdvanced();

  await startLongJob(sidebar);
  await sidebar.getButton('Cancel').click();
  await sidebar.waitUntilIdle();
  await expect(sidebar.summary).toHaveCount(0);

  await startLongJob(sidebar);
  await page.workers()[0].evaluate(() =>
    setTimeout(() => {
      throw new Error('out of memory');
    }),
  );
  await expect(sidebar.error).toContainText(/A worker crashed.*Run the job again/);

  await notebook.startLongCell();
  await runShortJob(sidebar);
  await sidebar.getButton('Write').click();
  await expect(sidebar.root).toContainText('The kernel is running a cell');
  await notebook.interrupt();
  await expect(sidebar.root).toContainText("Written to adata.obs['metacell_verdict']");

  await sidebar.setSetting('browserLimit', 0);
  await startLongJob(sidebar);
  await sidebar.getButton('Cancel').click();
  await sidebar.waitUntilIdle();
  const engines = `import psutil\nml.runtime.engine.host.stop()
print(sum("engine-host" in " ".join(child.cmdline()) for child in psutil.Process().children()))`;
  await expect.poll(() => notebook.runPython(engines)).toBe('0');

  await test.step('without Deno, the browser aggregates', async () => {
    await sidebar.setSetting('browserLimit', 100);
    await notebook.runPython('import os\nos.environ["METACELL_LAB_DENO"] = "no-such-program"');
    await sidebar.open('Network', 'Aggregate');
    await sidebar.run();
    expect(await notebook.runPython('print(metacells.X.sum() == adata.X.sum())')).toBe('True');
  });
});

test('a restart and a closed notebook end a job with a message', async ({
  page,
  notebook,
  sidebar,
}) => {
  await notebook.open([DEMO]);
  await sidebar.open('Test');
  await sidebar.expandAdvanced();
  await startLongJob(sidebar);
  await notebook.restart();
  await expect(sidebar.error).toContainText('The kernel restarted');
  await expect(sidebar.root).toContainText('The kernel holds no AnnData');

  await notebook.runAll();
  await sidebar.expandAdvanced();
  await runShortJob(sidebar);

  await startLongJob(sidebar);
  await notebook.close();
  await expect(page.locator('.Toastify__toast')).toContainText('The notebook was closed');
  await expect(sidebar.root).toContainText('Open a notebook');
  await expect.poll(() => page.workers().length).toBe(0);
});

test('an unusable kernel is reported with a hint', async ({ notebook, sidebar }) => {
  await notebook.open([
    `import sys
class Absent:
    def find_spec(self, name, *_):
        if name == "metacell_lab":
            raise ModuleNotFoundError(f"No module named {name!r}")
sys.meta_path.insert(0, Absent())`,
  ]);
  await sidebar.show();
  await expect(sidebar.root).toContainText('lacks the metacell_lab package');
  await expect(sidebar.root).toContainText(/%pip install PATH\/metacell_lab-\d.*\.whl/);

  await notebook.runPython(`del sys.meta_path[0]\nimport metacell_lab as ml
version, ml.__version__ = ml.__version__, "0.0.1"`);
  await expect(sidebar.root).toContainText('The kernel has metacell_lab 0.0.1');

  await notebook.runPython('ml.__version__ = version');
  await expect(sidebar.root).toContainText('The kernel holds no AnnData');

  await notebook.shutDown();
  await expect(sidebar.root).toContainText('This notebook has no kernel');
});
