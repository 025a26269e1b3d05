import type { Page } from '@playwright/test';
import { DEMO, expect, findSeriousViolations, test } from '../helpers';

/** Python code that prints a hash of every bit of the table of `result`. */
const createDigestCode = (result: string) => `
import hashlib
table = (${result}).table
print(len(table), hashlib.sha256(table.to_csv(float_format=lambda x: float(x).hex()).encode()).hexdigest())`;

/** Returns a function that counts the websocket bytes that the page receives during an action. */
function createByteCounter(page: Page) {
  let received = 0;
  page.on('websocket', socket =>
    socket.on('framereceived', ({ payload }) => (received += payload.length)),
  );
  return async (action: () => Promise<unknown>) => {
    const before = received;
    await action();
    return received - before;
  };
}

test('the panel and the magic give identical numbers', async ({ page, notebook, sidebar }) => {
  const countReceivedBytes = createByteCounter(page);
  await notebook.open([DEMO]);
  await notebook.runPython('other = adata.copy()\nby_magic = %metacell detect other --seed 7');
  const byMagic = await notebook.runPython(createDigestCode('by_magic'));
  expect(byMagic).toMatch(/^\d{3} \w{64}$/);

  await sidebar.open('Test');
  await sidebar.expandAdvanced();
  await sidebar.getField('Seed').fill('7');
  const runWithSetting = async (setting: string, value: number) => {
    await sidebar.setSetting(setting, value);
    await notebook.runPython('adata = ml.datasets.demo()');
    const bytes = await countReceivedBytes(() => sidebar.run());
    await sidebar.write();
    expect(await notebook.runPython(createDigestCode('ml.load(adata)'))).toBe(byMagic);
    return bytes;
  };

  const countBytes = 4 * Number(await notebook.runPython('print(adata.X.nnz)'));
  expect(await runWithSetting('workers', 1)).toBeGreaterThan(countBytes);
  expect(page.workers()).toHaveLength(1 + 1);
  // The engine has cached the counts.
  expect(await runWithSetting('workers', 2)).toBeLessThan(countBytes / 10);
  await expect.poll(() => page.workers().length).toBe(1 + 2);
  await runWithSetting('browserLimit', 0);
  await expect(sidebar.root.locator('.mcl-Result')).toHaveAttribute('data-host', 'kernel');
});

test('an inserted cell repeats a job, with markup and quotes in the names', async ({
  page,
  notebook,
  sidebar,
}) => {
  const column = `it's "<b>x</b>" {y} \u202e β`;
  await notebook.open([
    `${DEMO}\nadata.obs[${JSON.stringify(column)}] = adata.obs["gamma_20"]
adata.var_names = ["<img src=x>'\\\\", *adata.var_names[1:]]`,
  ]);
  await sidebar.open('Co-express');
  await sidebar.getField('Metacell labels').selectOption(column);

  const genes = sidebar.getField('Genes');
  await genes.fill('ifn_1');
  await expect(sidebar.root.getByRole('listbox').getByRole('option').first()).toHaveText(/^IFN_1/);
  expect(await findSeriousViolations(page, '#metacell-lab')).toEqual([]);
  await genes.fill('<img');
  await genes.press('Enter');
  await genes.fill('bcell_1');
  await genes.press('ArrowDown');
  await genes.press('Enter');
  await genes.evaluate(input => {
    const clipboardData = new DataTransfer();
    clipboardData.setData('text', '"nk_2", "NK_3"\r\nNK_4\tNOSUCH\r\n');
    input.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true }));
  });
  await expect(sidebar.root.locator('.mcl-Chip')).toHaveText([
    "<img src=x>'\\",
    'BCELL_10',
    'NK_2',
    'NK_3',
    'NK_4',
    'NOSUCH',
  ]);
  await expect(sidebar.root).toContainText('Not among the gene names: NOSUCH');

  const summary = await sidebar.run();
  await sidebar.getButton('Insert as cell').click();
  const printed =
    await notebook.runPython(`import json\nresult = ${await notebook.getActiveSource()}
print(json.dumps([result.summary, result.options["key"], result.options["genes"][0]]))`);
  expect(JSON.parse(printed)).toEqual([expect.stringContaining(summary), column, "<img src=x>'\\"]);
});
