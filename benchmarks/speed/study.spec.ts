// Times "Run study" and "Save report" on the Kang data, and the same calls in Python.
// Run it with: npx playwright test -c benchmarks/speed study.spec
import { findSharedFile, test } from '../../ui-tests/helpers';

const LOAD = `import anndata, tempfile, metacell_lab as ml
adata = anndata.read_h5ad(${JSON.stringify(findSharedFile('pbmc_ifnb_kang_8donors.h5ad'))})`;

async function measureSeconds(action: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await action();
  return (performance.now() - start) / 1000;
}

test('Run study against its calls in Python', async ({ notebook, sidebar, report }) => {
  await notebook.open([LOAD]);
  await sidebar.open('Data');
  await sidebar.getField('Donor').waitFor();
  const panelJobs = await measureSeconds(async () => {
    await sidebar.getButton('Run study').click();
    await report.getButton('Save report').waitFor({ timeout: 0 });
  });
  const panelReport = await measureSeconds(() =>
    report.readDownload(report.getButton('Save report')),
  );
  await report.getButton('Insert as cells').click();
  const calls = (await notebook.getAllSource()).slice(LOAD.length);

  // A new kernel has no cached intermediate results. The closed views send it no request.
  await notebook.executeCommand('application:close');
  await notebook.executeCommand('application:toggle-left-area');
  await notebook.restart();
  await notebook.runPython(LOAD);
  const pythonJobs = await measureSeconds(() => notebook.runPython(`${calls};`));
  const pythonReport = await measureSeconds(() =>
    notebook.runPython(
      'with tempfile.TemporaryDirectory() as path: ml.report(adata, f"{path}/report.html")',
    ),
  );
  console.table({
    Panel: { jobs: panelJobs, report: panelReport, total: panelJobs + panelReport },
    Python: { jobs: pythonJobs, report: pythonReport, total: pythonJobs + pythonReport },
  });
});
