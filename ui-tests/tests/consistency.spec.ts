import { expect, SMALL_DEMO, test } from '../helpers';

test('the sidebar matches the kernel', async ({ page, notebook, sidebar, report }) => {
  test.slow();
  const load = `${SMALL_DEMO}\nadata.obs["tags"] = [["a", "b"]] * adata.n_obs\nother = adata[:900].copy()`;
  await notebook.open([load]);

  await test.step('Group by follows the donor, and applies to Tune', async () => {
    await sidebar.open('Data');
    await sidebar.getField('Donor').selectOption('None');
    await sidebar.open('Build');
    await sidebar.getButton('Remove cell_type').click();
    await sidebar.open('Data');
    await sidebar.getField('Donor').selectOption('donor');
    await sidebar.open('Tune');
    await expect(sidebar.root.locator('.mcl-Chip')).toHaveText(['donor', 'condition']);
    await sidebar.runStep('Build');
    await sidebar.write();
    expect(
      await notebook.runPython('print(adata.obs.groupby("metacell")["donor"].nunique().max())'),
    ).toBe('1');
  });

  await test.step('a result is unwritten after its object is loaded again', async () => {
    await notebook.runPython(load);
    await expect(sidebar.origin).toContainText('Not written');
    await sidebar.write();
    await notebook.restart();
    await notebook.runAll();
    await expect(sidebar.origin).toContainText('Not written');
    await sidebar.write();
  });

  await test.step('another object has none of these results', async () => {
    await sidebar.selectObject('other');
    await sidebar.open('Build');
    await expect(sidebar.summary).toHaveCount(0);
    await report.open();
    await expect(report.root).toContainText('The selected object has no results');
    await sidebar.selectObject('adata');
    await sidebar.open('Build');
    await expect(sidebar.origin).toContainText(/^From adata.*Written to adata/);
  });

  await test.step('after a failed run, the earlier result does not lead on', async () => {
    await sidebar.expandAdvanced();
    await sidebar.getField('New column').fill('a/b');
    await sidebar.getButton('Run').click();
    await expect(sidebar.error).toContainText('no slash');
    await expect(sidebar.root).toContainText('Result of an earlier run');
    await expect(sidebar.root.locator('.mcl-mod-primary')).toHaveText(['Run']);
  });

  await test.step('a double click runs once, and a cancelled run does not lead on', async () => {
    await sidebar.open('Test');
    await sidebar.getButton('Run').dblclick();
    await sidebar.getButton('Write, then Co-express').waitFor();
    await sidebar.expandAdvanced();
    await sidebar.getField('Rule').selectOption('mcrigor');
    await sidebar.getField('Null draws').fill('100000');
    await sidebar.getButton('Run').click();
    await sidebar.getButton('Cancel').click();
    await expect(sidebar.root).toContainText('Test was cancelled');
    await expect(sidebar.root.locator('.mcl-mod-primary')).toHaveText(['Run']);
    await sidebar.getField('Rule').selectOption('calibrated');
    await sidebar.getField('Null draws').fill('');
    await sidebar.run();
  });

  await test.step('Write asks before it replaces a column, and the inserted cell repeats that', async () => {
    const assignColumn = 'adata.obs["metacell_verdict"] = "mine"';
    const hasOwnColumn = () =>
      notebook.runPython('print("mine" in set(adata.obs["metacell_verdict"]))');
    const dialog = page.locator('.jp-Dialog');
    await notebook.runPython(assignColumn);
    await sidebar.getButton('Write').click();
    await expect(dialog).toContainText("adata.obs['metacell_verdict'] exists");
    await page.keyboard.press('Enter');
    await sidebar.waitUntilIdle();
    expect(await hasOwnColumn()).toBe('True');
    await sidebar.open('Co-express');
    await sidebar.getButton('Write it').click();
    await dialog.getByRole('button', { name: 'Replace' }).click();
    await sidebar.waitUntilIdle();
    await sidebar.open('Test');
    await sidebar.getButton('Insert as cell').click();
    await notebook.runPython(`${assignColumn}\nresult = ${await notebook.getActiveSource()}`);
    expect(await hasOwnColumn()).toBe('False');
  });

  await test.step('a result is stale while its counts differ, and names them', async () => {
    await sidebar.run();
    await notebook.runPython('counts = adata.X\nadata.X = counts * 2');
    await expect(sidebar.root).toContainText(/Stale: adata has changed since this ran \(.*X/);
    await expect(sidebar.getButton('Write')).toBeDisabled();
    await notebook.runPython('adata.X = counts');
    await sidebar.write();
  });

  await test.step('a new network outdates its traits, and a new object its network', async () => {
    await sidebar.open('Network', 'Aggregate');
    await sidebar.run();
    await sidebar.open('Network', 'Network');
    await sidebar.getField('Input').selectOption('metacells');
    await sidebar.run();
    await sidebar.getButton('Next: Traits').click();
    await sidebar.run();
    await expect(sidebar.origin).toContainText('Written to metacells');
    await notebook.runPython('network = ml.network(metacells, n_genes=200)');
    await expect(sidebar.root).toContainText('Stale: metacells has changed');

    await sidebar.open('Network', 'Aggregate');
    await sidebar.getButton('Run').click();
    await page.locator('.jp-Dialog').getByRole('button', { name: 'Replace' }).click();
    await sidebar.waitUntilIdle();
    await sidebar.open('Network', 'Network');
    await expect(sidebar.root).not.toContainText('Written to');
  });

  await test.step('Transfer copies a column of the metacells to their cells', async () => {
    await notebook.runPython('metacells.obs["cluster"] = "c" + metacells.obs_names');
    await sidebar.open('Network', 'Aggregate');
    await sidebar.root.getByText('Transfer to cells').click();
    await sidebar.getField('Columns').selectOption('cluster');
    await sidebar.getButton('Transfer').click();
    await expect(page.locator('.jp-OutputArea').last()).toContainText("Wrote ['cluster']");
    expect(
      await notebook.runPython(
        'print(list(adata.obs["cluster"].str[1:]) == list(adata.obs["metacell"]))',
      ),
    ).toBe('True');
  });

  await test.step('a deleted object is reported', async () => {
    await sidebar.open('Test');
    await notebook.runPython('del adata');
    await expect(sidebar.root).toContainText('The kernel no longer holds adata. Run the cell');
    await expect(sidebar.getButton('Run')).toBeDisabled();
  });
});
