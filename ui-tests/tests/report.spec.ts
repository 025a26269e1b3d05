import { DEMO, expect, findSeriousViolations, test } from '../helpers';

test('the report links its views, and applies revisions and decisions', async ({
  page,
  notebook,
  sidebar,
  report,
}) => {
  test.slow();
  const expectAccessible = async () =>
    expect(await findSeriousViolations(page, '.mcl-Report')).toEqual([]);
  await notebook.open([DEMO]);
  await sidebar.setSetting('detect', { min_effect: 0 });
  const summary = await sidebar.runStep('Test');
  await report.open();
  await expect(report.summary).toHaveText(summary);
  const table = report.getSection('Metacells');
  const detail = report.getSection('The selected metacell');

  await test.step('a selection in any view applies to the others', async () => {
    for (const kind of ['mcdiv', 'embedding']) {
      const label = await report.clickMark(kind, kind === 'mcdiv' ? 0.5 : 0.4);
      await expect(table.locator('tr[aria-current=true] button')).toHaveText(label);
      await expect(detail.getByRole('heading', { level: 2 })).toContainText(`${label}: `);
    }
    await table.getByRole('button', { name: 'mcdiv' }).click();
    await table.getByRole('button', { name: 'mcdiv' }).click();
    await table.locator('tbody button').first().press('Enter');
    await expect(detail.getByRole('heading', { level: 2 })).toContainText(': dubious');
    await expect(report.getSection('Composition')).toContainText(/B cell.*NK cell|NK cell.*B cell/);
    await report.getFigure('members').waitFor();
    await report.getFigure('drivers').waitFor();
    await expectAccessible();
  });

  await test.step('the co-expression page acts on its own result, and previews a cutoff', async () => {
    await sidebar.getButton('Write, then Co-express').click();
    await sidebar.getField('Genes').waitFor();
    await sidebar.run();
    await report.openPage('Co-express');
    await report.getButton('Insert as cell').click();
    expect(await notebook.getActiveSource()).toMatch(/^ml\.coexpression\(/);
    await report.getButton('Write').click();
    await report.getButton('Written').waitFor();
    expect(await notebook.runPython('print(ml.load(adata).job)')).toBe('coexpression');
    const genes = (await report.clickMark('heatmaps', 0.42)).match(/[A-Z]+_\d+/g)!;
    for (const gene of genes) await expect(report.getFigure('pair')).toContainText(gene);
    await report.moveSlider('Cutoff', 5);
    await expect(report.root).toContainText('Preview at cutoff 0.2');
    await expectAccessible();
  });

  await test.step('the changed cutoff is exported, described and inserted', async () => {
    await report.openPage('Test');
    const revised = await report.summary.innerText();
    expect(revised).not.toBe(summary);
    const csv = await report.readDownload(table.getByRole('button', { name: 'CSV' }));
    expect(csv.trim().split('\n')).toHaveLength(117);
    expect(csv.match(/,dubious,/g)).toHaveLength(parseInt(revised));
    await report.root.getByText('Methods of this result').click();
    expect(await report.readDownload(report.getButton('Save as text'))).toMatch(
      /cutoff of 0\.2.*\[1\] Liu P/s,
    );
    await report.getButton('Insert as cell').click();
    const code = (await notebook.getActiveSource()).replace('adata', 'adata.copy()');
    expect(await notebook.runPython(`print(${code}.summary)`)).toContain(revised);
    await report.getButton('Discard').click();
    await expect(report.summary).toContainText(summary);
  });

  await test.step('Drop loses the cells that its preview shows', async () => {
    await report.getButton('Keep, split or drop').click();
    await report.root.getByRole('radio', { name: 'Drop' }).check();
    await expect(report.getSection('cell_type')).toContainText(
      /over half.*(B cell, NK cell|NK cell, B cell)/,
    );
    await page.theme.setDarkTheme();
    await expectAccessible();
    const lost = /control(\d+) of/.exec((await report.getSection('condition').textContent())!)![1];
    await report.applyDecision('Drop');
    await expect(report.root).toContainText('Written to metacells');
    const kept = `metacells.obs.query("condition == 'control'")["size"].sum()`;
    expect(
      await notebook.runPython(
        `print(metacells.n_obs, (adata.obs.condition == "control").sum() - ${kept})`,
      ),
    ).toBe(`${116 - parseInt(summary)} ${lost}`);
  });

  await test.step('a sweep previews its scores, and a click on them loads that partition', async () => {
    await sidebar.open('Tune');
    await sidebar.getField('Gammas').fill('5, 10; 20');
    // The preview can last less than a polling interval.
    await sidebar.root.evaluate(root =>
      new MutationObserver(() => {
        if (root.querySelector('.mcl-Operation figure[data-kind=scores]'))
          root.dataset.previewed = 'true';
      }).observe(root, { childList: true, subtree: true }),
    );
    await sidebar.run();
    await expect(sidebar.root).toHaveAttribute('data-previewed', 'true');
    await sidebar.getButton('Report').click();
    await report.clickMark('scores', 0.125);
    await expect(report.summary).toContainText('Picked: balanced at gamma 10.');
    await report.moveSlider('Weight', 10);
    const metacellCount = /of (\d+) metacells/.exec(
      await report.getSection('Tune').innerText(),
    )![1];
    await report.getButton('Write').click();
    await report.getButton('Written').waitFor();
    expect(await notebook.runPython('print(adata.obs["metacell_best"].nunique())')).toBe(
      metacellCount,
    );
    await report.getButton('Insert as cell').click();
    expect(await notebook.getActiveSource()).toMatch(/weight=1,.*pick=1/s);
    await report.root.getByText('Methods of this result').click();
    await expect(report.root).toContainText('at gamma 10 was chosen manually');
  });
});
