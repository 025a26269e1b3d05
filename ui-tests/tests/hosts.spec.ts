import { DEMO, expect, openLab, SMALL_DEMO, test, waitForApplication } from '../helpers';

test.use({ opensLab: false });

test('a study runs on a MuData in Notebook 7', async ({
  context,
  baseURL,
  notebook,
  page,
  sidebar,
  report,
}) => {
  test.slow();
  await notebook.create([
    `${SMALL_DEMO}
import mudata
peaks = adata[:, 200:].copy()
peaks.var_names = [f"chr1:{1000 * index}-{1000 * index + 500}" for index in range(200)]
mdata = mudata.MuData({"rna": adata, "atac": peaks})
del adata, peaks`,
  ]);
  await page.evaluate(url => location.assign(url), `${baseURL}/notebooks/${notebook.path}`);
  await page.locator('.jp-Notebook .jp-Cell').waitFor();
  await waitForApplication(page);
  await notebook.runAll();
  await sidebar.open('Tune');
  await sidebar.getField('Gammas').fill('10 20');
  await sidebar.open('Data');
  await expect(sidebar.getField('AnnData')).toHaveValue('mdata');
  await sidebar.getButton('Run study').click();
  await sidebar.waitUntilIdle();
  await expect(report.getSection('What was found')).toContainText(
    "Written to mdata['rna'].obs['metacell']",
  );
  await expect(report.getSection('What to distrust')).not.toContainText(/has no result|Stale/);
  expect(context.pages()).toHaveLength(1);

  await sidebar.getField('Modality').selectOption('rna + atac');
  await sidebar.runStep('Build');
  await sidebar.write();
  await expect(sidebar.origin).toContainText("Written to mdata.obs['metacell']");
});

test('a strict Content-Security-Policy and a dropped reply do not stop a job', async ({
  page,
  notebook,
  sidebar,
}) => {
  // Drops the first message that has a job's result, as the server's IOPub rate limit does.
  await page.addInitScript(() => {
    const { set } = Object.getOwnPropertyDescriptor(WebSocket.prototype, 'onmessage')!;
    Object.defineProperty(WebSocket.prototype, 'onmessage', {
      set(listener) {
        set!.call(this, (event: MessageEvent) => {
          const text = typeof event.data === 'string' ? '' : new TextDecoder().decode(event.data);
          if (text.includes('inputNotes') && !sessionStorage.hasDropped)
            sessionStorage.hasDropped = 1;
          else listener?.(event);
        });
      },
    });
  });
  await openLab(page);
  await page.evaluate(() => {
    const policy = { httpEquiv: 'Content-Security-Policy', content: "worker-src 'self'" };
    document.head.append(Object.assign(document.createElement('meta'), policy));
  });
  await notebook.open([DEMO]);
  expect(await sidebar.runStep('Test')).toContain('dubious');
  await expect(sidebar.root.locator('.mcl-Result')).toHaveAttribute('data-host', 'kernel');
  expect(await page.evaluate(() => sessionStorage.hasDropped)).toBe('1');
  await sidebar.write();
});
