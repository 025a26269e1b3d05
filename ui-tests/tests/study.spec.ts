import { expect, findSeriousViolations, findSharedFile, test } from '../helpers';

test('the leading buttons go from no notebook to enriched modules', async ({
  page,
  notebook,
  sidebar,
  report,
}) => {
  test.slow();
  const clickNext = async (name: string) => {
    await sidebar.getButton(name).click();
    await sidebar.waitUntilIdle();
  };
  const expectAccessible = async (selector: string) =>
    expect(await findSeriousViolations(page, selector)).toEqual([]);

  await sidebar.show();
  await expect(sidebar.root).toContainText('Open a notebook');
  await clickNext('Load the demo');
  await expect(sidebar.getField('AnnData')).toHaveValue('demo', { timeout: 90_000 });
  await notebook.attachToActive();
  await expect(sidebar.getField('Donor')).toHaveValue('donor');
  await expect(sidebar.getField('Cell type')).toHaveValue('cell_type');
  await expect(sidebar.getField('Condition')).toHaveValue('condition');
  await expectAccessible('#metacell-lab');

  await sidebar.open('Build');
  await sidebar.getField('Gamma').fill('10');
  await sidebar.getButton('Remove cell_type').click();
  await expect(sidebar.root).toContainText('16 groups of');
  const expectedCount = Number(
    /Expect about (\d+) metacells/.exec(await sidebar.root.innerText())![1],
  );
  const builtCount = parseInt(await sidebar.run());
  expect(builtCount / expectedCount).toBeCloseTo(1, 1);
  await expectAccessible('#metacell-lab');

  await clickNext('Write, then Test');
  expect(await sidebar.run()).toContain(`of ${builtCount} metacells`);
  await clickNext('Write, then Co-express');
  await sidebar.run();
  await sidebar.getFigure('heatmaps').waitFor();

  await clickNext('Write, then Aggregate');
  await sidebar.run();
  expect(await notebook.runPython('print(metacells.n_obs, "verdict" in metacells.obs)')).toBe(
    `${builtCount} True`,
  );

  await clickNext('Next: Network');
  await expect(sidebar.getField('Input')).toHaveValue('demo');
  expect(await sidebar.run()).toContain('modules');

  await clickNext('Write, then Traits');
  await expect(sidebar.getButton('Remove condition')).toBeVisible();
  await sidebar.run();
  await sidebar.getFigure('traits').waitFor();

  await clickNext('Write, then Preservation');
  expect(await notebook.runPython('print(ml.load(demo).job)')).toBe('traits');
  await sidebar.run();
  await sidebar.getFigure('preservation').waitFor();

  await clickNext('Write, then Enrich');
  const path = await notebook.runPython(`
import pathlib, tempfile
directory = tempfile.TemporaryDirectory()
gmt = pathlib.Path(directory.name, "sets.gmt")
sets = ml.datasets.demo_gene_sets().items()
gmt.write_text("\\n".join("\\t".join([name, "", *genes]) for name, genes in sets))
print(gmt)`);
  await sidebar.getField('Gene sets').fill(path);
  await sidebar.run();
  await sidebar.getFigure('enrichment').waitFor();
  await sidebar.write();
  expect(await notebook.runPython('print(ml.load(demo).job)')).toBe('enrichment');
  await expectAccessible('#metacell-lab');

  await test.step('the generic page has the job’s figures and searchable tables', async () => {
    await report.open();
    await report.openPage('Network');
    await report.getFigure('geneMap').waitFor();
    const genes = report.getSection('Genes');
    await genes.getByRole('searchbox').fill('ifn_');
    await expect(genes.locator('tbody tr').filter({ hasText: /^IFN_/ })).toHaveCount(10);
    const csv = await report.readDownload(genes.getByRole('button', { name: 'CSV' }));
    const geneCount = await notebook.runPython('print(len(ml.load(demo, "network").genes))');
    expect(csv.trim().split('\n')).toHaveLength(Number(geneCount) + 1);
    await expectAccessible('.mcl-Report');
  });

  await test.step('a click in a figure selects the row, and clears the search', async () => {
    await sidebar.open('Build');
    await sidebar.getButton('Report').click();
    await expect(report.summary).toContainText(`${builtCount} metacells from`);
    const table = report.getSection('Metacells');
    await table.getByRole('searchbox').fill('nothing');
    await expect(table).toContainText('No match');
    const label = await report.clickMark('embedding', 0.4);
    await expect(table.locator('tr[aria-current=true] button')).toHaveText(label);
    await expect(report.getSection('Groups')).toContainText('of 16');
  });
});

test('Run study analyzes real data, and its cells reproduce it', async ({
  page,
  notebook,
  sidebar,
  report,
}) => {
  const file = findSharedFile('pbmc_ifnb_kang_8donors.h5ad');
  test.skip(file === null, '../shared/data is absent');
  test.slow();
  const load = `import anndata, metacell_lab as ml
pbmc = anndata.read_h5ad(${JSON.stringify(file)})[::4, ::4].copy()
pbmc.layers["umis"] = pbmc.X.copy()\npbmc.X = pbmc.X.log1p()`;
  const listSummaries = `print([ml.load(pbmc, job).summary for job in ("partition", "optimize", "detect", "network", "traits", "differential")])`;
  await notebook.open([load]);
  await sidebar.open('Test');
  await expect(sidebar.root).toContainText('create one under Build');
  await sidebar.open('Tune');
  await sidebar.getField('Gammas').fill('10 20');
  await sidebar.open('Data');
  await expect(sidebar.getField('Counts')).toContainText('umis (found)');
  await sidebar.getButton('Run study').click();
  await expect(sidebar.root).toContainText(/Step \d of \d/);
  await sidebar.waitUntilIdle();

  const findings = report.getSection('What was found');
  await expect(findings.getByRole('heading', { level: 3 })).toHaveText([
    'Build',
    'Test',
    'Tune',
    'Network',
    'Traits',
    'Differential expression',
  ]);
  await expect(report.getSection('What to distrust')).not.toContainText(/has no result|Stale/);
  expect(await findSeriousViolations(page, '.mcl-Report')).toEqual([]);
  const html = await report.readDownload(report.getButton('Save report'));
  expect(html.match(/<section id=/g)).toHaveLength(6);
  expect(html.match(/<picture>/g)!.length).toBeGreaterThan(6);

  const summaries = await notebook.runPython(listSummaries);
  await report.getButton('Insert as cells').click();
  await notebook.runPython(await notebook.getAllSource());
  expect(await notebook.runPython(listSummaries)).toBe(summaries);
});
