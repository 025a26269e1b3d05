import { DEMO, expect, test } from '../helpers';

test('the methods paragraph states what was done', async ({ notebook, sidebar, report }) => {
  test.slow();
  await notebook.open([`${DEMO}\nadata.obs = adata.obs[["donor", "condition"]].copy()`]);
  await sidebar.open('Build');
  const builtCount = parseInt(await sidebar.runStep('Build', { Gamma: '40' }));
  await sidebar.write();
  const dubiousCount = parseInt(await sidebar.runStep('Test'));
  await sidebar.write();

  await test.step('a later Build does not enter the chain of the verdicts', async () => {
    await sidebar.runStep('Build', { Gamma: '50' });
    const methods = await report.readMethods();
    expect(methods).toMatch(new RegExp(`${builtCount} metacells .* gamma 40`));
    expect(methods).not.toContain('gamma 50');
    await expect(report.root).toContainText('Computed from an earlier result of Build');
    await sidebar.getButton('Discard').click();
  });

  await test.step('a drop keeps the cutoff at which it was made', async () => {
    await report.openPage('Test');
    await report.applyDecision('Drop');
    const methods = await report.readMethods();
    expect(methods).toMatch(new RegExp(`cutoff of 0\\.01.* ${dubiousCount} of .*dubious`));
    expect(await notebook.runPython('print(metacells.n_obs)')).toBe(`${builtCount - dubiousCount}`);
    await report.openPage('Test');
    await report.moveSlider('Cutoff', 6);
    expect(await report.readMethods()).toBe(methods);
    await notebook.executeCommand('metacell-lab:write');
    expect(await report.readMethods()).toBe(methods);
    await expect(report.root).toContainText('Computed from an earlier result of Test');
    await notebook.runPython('del metacells');
  });

  await test.step('each split is described, with its cutoff', async () => {
    await report.openPage('Test');
    await report.applyDecision('Split');
    await expect(
      report.root.getByRole('heading', { name: 'adata · metacell_refined' }),
    ).toBeVisible();
    await report.applyDecision('Split');
    const methods = await report.readMethods();
    expect(methods).toContain('gamma 40');
    expect(methods.match(/cutoff of 0\.3 were split/g)).toHaveLength(2);
  });

  await test.step('Build is not credited with labels that the user replaced', async () => {
    await notebook.runPython(
      'adata.obs["metacell"] = [f"own{cell // 25}" for cell in range(adata.n_obs)]',
    );
    await sidebar.open('Test');
    await sidebar.getField('Metacell labels').selectOption('metacell');
    await sidebar.run();
    const methods = await report.readMethods();
    expect(methods).toContain('of 80 ');
    expect(methods).not.toContain('gamma 40');
  });
});
