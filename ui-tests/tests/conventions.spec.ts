import { DEMO, expect, findSeriousViolations, openLab, test } from '../helpers';

test.describe('in a fresh page', () => {
  test.use({ opensLab: false });

  test('under 100 kB load until the panel is used', async ({ page, notebook, sidebar }) => {
    const sizes: Promise<number>[] = [];
    page.on('response', response => {
      if (!response.url().includes('/extensions/metacell-lab/')) return;
      sizes.push(response.body().then(body => body.length));
    });
    const getLoadedBytes = async () =>
      (await Promise.all(sizes)).reduce((sum, size) => sum + size, 0);
    await openLab(page);
    await notebook.open(['1 + 1']);
    const atStart = await getLoadedBytes();
    test.info().annotations.push({ type: 'bytes at start', description: String(atStart) });
    expect(atStart).toBeGreaterThan(0);
    expect(atStart).toBeLessThan(100_000);
    expect(await notebook.runPython('import sys; print("metacell_lab" in sys.modules)')).toBe(
      'False',
    );
    await sidebar.show();
    expect(await getLoadedBytes()).toBeGreaterThan(atStart);
  });
});

test('the palette, the keyboard, the settings and the themes', async ({
  page,
  notebook,
  sidebar,
}) => {
  await notebook.open([DEMO]);
  await sidebar.setSetting('detect', { rule: 'paper', draws: 3 });
  await page.keyboard.press('ControlOrMeta+Shift+C');
  await page.keyboard.type('Run Metacell Job: Test');
  await page.locator('.lm-CommandPalette-item.lm-mod-active', { hasText: 'Job: Test' }).waitFor();
  await page.keyboard.press('Enter');
  await sidebar.getFigure('mcdiv').waitFor();
  await expect(sidebar.getField('Rule')).toHaveValue('paper');
  await notebook.executeCommand('metacell-lab:insert-cell');
  expect(await notebook.getActiveSource()).toBe(
    'ml.detect(adata, key="metacell", rule="paper", draws=3)',
  );

  for (const theme of ['JupyterLab Dark', 'JupyterLab Dark High Contrast']) {
    await page.theme.setTheme(theme);
    await sidebar.getFigure('mcdiv').waitFor();
    expect(await findSeriousViolations(page, '#metacell-lab')).toEqual([]);
  }

  await sidebar.show();
  await expect(sidebar.getTitle('Test')).toBeFocused();
  for (const key of ['ArrowUp', 'Enter', 'Tab', 'Tab']) await page.keyboard.press(key);
  await expect(sidebar.getField('Gamma')).toBeFocused();
  await page.keyboard.type('40\n');
  await expect(sidebar.summary).toContainText('metacells');
  await notebook.executeCommand('metacell-lab:write');
  expect(await notebook.runPython('print(ml.load(adata).gamma)')).toBe('40');
});

test('a reload restores each notebook’s form and the stored results', async ({
  page,
  report,
  notebook,
  sidebar,
}) => {
  await notebook.open(
    [DEMO, '%load_ext metacell_lab\n%metacell detect adata --cutoff 0.02;'],
    'first.ipynb',
  );
  const first = notebook.path;
  await sidebar.open('Build');
  await sidebar.getField('Gamma').fill('33');

  await notebook.open([DEMO.replace('adata', 'second')], 'second.ipynb');
  await expect(sidebar.getField('AnnData')).toHaveValue('second');
  await sidebar.open('Build');
  await expect(sidebar.getField('Gamma')).toHaveValue('20');

  notebook.path = first;
  await notebook.executeCommand('docmanager:open', { path: first });
  await expect(sidebar.getField('Gamma')).toHaveValue('33');
  const saved = page.waitForResponse(response => {
    const workspace = response.request().postData() ?? '';
    return /"current":"metacell-lab-report:/.test(workspace);
  });
  await notebook.executeCommand('metacell-lab:open-report');
  await saved;

  await openLab(page);
  await expect(page.getByRole('tab', { name: 'Metacells: first.ipynb' })).toBeVisible();
  await expect(sidebar.getField('Gamma')).toHaveValue('33');
  await sidebar.open('Test');
  await expect(sidebar.summary).toHaveText(
    await notebook.runPython('print(ml.load(adata).summary)'),
  );
  await expect(sidebar.origin).toContainText("Written to adata.obs['metacell_verdict']");
  await sidebar.getFigure('mcdiv').waitFor();
  await sidebar.getButton('Report').click();
  await report.moveSlider('Cutoff', 1);
  await sidebar.write();
  expect(await notebook.runPython('print(ml.load(adata).options["cutoff"])')).toBe('0.05');
});
