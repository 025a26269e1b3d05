import type { IJupyterLabPageFixture } from '@jupyterlab/galata';
import type { Locator } from '@playwright/test';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { MIME_TYPE } from '../../src/figures/mime-type';
import { DEMO, expect, findSeriousViolations, test } from '../helpers';

/** It has every figure kind of version 0.2.0, with markup in its labels. */
const SAVED = readFileSync(resolve(__dirname, '../../tests/fixtures/figures-v1.ipynb'), 'utf8');

test.use({
  mockSettings: {
    '@jupyterlab/notebook-extension:tracker': { windowingMode: 'none' },
    '@jupyterlab/apputils-extension:notification': { fetchNews: 'false' },
  },
});

const locateFigure = (page: IJupyterLabPageFixture, kind: string) =>
  page.locator(`.mcl-Figure[data-kind=${kind}][aria-busy=false]`).first();

/** Opens a notebook that this server has never trusted, with no kernel. */
async function openSaved(page: IJupyterLabPageFixture, path: string, text: string): Promise<void> {
  await page.contents.uploadContent(text, 'text', path);
  await page.evaluate(async path => {
    const kernelPreference = { shouldStart: false, canStart: false };
    await window.jupyterapp.commands.execute('docmanager:open', { path, kernelPreference });
  }, path);
}

async function exportFigure(view: Locator, format: 'SVG' | 'PNG' | 'PDF'): Promise<Buffer> {
  const download = view.page().waitForEvent('download');
  await view.getByRole('button', { name: `Save as ${format}` }).click();
  return readFileSync(await (await download).path());
}

/** Moves the pointer down a figure, at the fraction `across` of its width, until a tooltip shows. */
async function findTooltip(view: Locator, across = 0.5): Promise<Locator> {
  const body = view.locator('.mcl-Figure-body');
  const tooltip = view.page().locator('.mcl-FigureTip');
  const { width, height } = (await body.boundingBox())!;
  let step = 0;
  await expect(async () => {
    await body.hover({ position: { x: width * across, y: (height / 3 + 9 * step++) % height } });
    await expect(tooltip).toBeVisible({ timeout: 150 });
  }).toPass({ intervals: [0], timeout: 60_000 });
  return tooltip;
}

test('a result draws its figures inline, and they zoom', async ({ page, notebook }) => {
  await notebook.open([DEMO, 'ml.detect(adata)']);
  await expect(page.locator('.mcl-Output-summary')).toContainText('metacells dubious');
  for (const kind of ['mcdiv', 'embedding']) {
    const view = locateFigure(page, kind);
    await expect(await findTooltip(view)).toContainText('Verdict');
    const readGeometry = () =>
      view.evaluate(
        (node: any) =>
          node.querySelector('canvas')?.toDataURL() ??
          String(node.querySelector('.js-plotly-plot').layout.xaxis.range),
      );
    const unzoomed = await readGeometry();
    await view.locator('.mcl-Figure-body').click();
    await page.mouse.wheel(0, -300);
    await expect.poll(async () => (await readGeometry()) === unzoomed).toBe(false);
    await view.getByRole('button', { name: 'Reset the zoom' }).click();
    await expect.poll(async () => (await readGeometry().catch(() => '')) === unzoomed).toBe(true);
  }
});

test('a saved notebook draws again with no kernel', async ({ page, tmpPath }) => {
  test.slow();
  await openSaved(page, `${tmpPath}/saved.ipynb`, SAVED);
  const kinds = new Set(Array.from(SAVED.matchAll(/"kind": "(\w+)"/g), match => match[1]));
  expect(kinds.size).toBe(16);
  for (const kind of kinds) {
    await expect(locateFigure(page, kind).locator('canvas, .main-svg').first()).toBeVisible();
  }
  await expect(page.locator('.mcl-Figure-problem')).toHaveCount(0);

  await test.step('labels stay text', async () => {
    await expect(await findTooltip(locateFigure(page, 'heatmaps'), 0.4)).toContainText('<b>$');
    await expect(locateFigure(page, 'heatmaps').locator('.ytick').first()).toContainText('<b>$');
    await expect(await findTooltip(locateFigure(page, 'mcdiv'), 0.71)).toContainText('<img src=x>');
    await expect(locateFigure(page, 'scores').getByRole('listitem').first()).toHaveText(
      '<i>given</i>',
    );
    await expect(page.locator('.mcl-Output, .mcl-FigureTip').locator('b, i, img, a')).toHaveCount(
      0,
    );
  });

  await test.step('nothing offers to send the data away', async () => {
    const plot = locateFigure(page, 'heatmaps').locator('.js-plotly-plot');
    expect(await plot.evaluate((node: any) => node._context.showSendToCloud)).toBe(false);
    await expect(page.locator('.modebar-btn, .vega-actions')).toHaveCount(0);
  });

  await test.step('both libraries export every format at a chosen size', async () => {
    for (const kind of ['scores', 'heatmaps']) {
      const view = locateFigure(page, kind);
      await view.getByRole('button', { name: 'Save…' }).click();
      await view.getByLabel('Width (mm)').fill('127');
      const svg = String(await exportFigure(view, 'SVG'));
      expect(svg).toContain(' width="127mm"');
      expect(svg).toContain(await view.locator('.mcl-Figure-title').innerText());
      expect(svg).toContain(kind === 'scores' ? 'DubRate' : 'data:image/png');
      const png = await exportFigure(view, 'PNG');
      expect([png.toString('latin1', 1, 4), png.readUInt32BE(16)]).toEqual(['PNG', 1500]);
      expect((await exportFigure(view, 'PDF')).toString('latin1')).toContain('/MediaBox [0 0 360 ');
    }
  });

  await test.step('figures follow the theme', async () => {
    const readCanvas = () =>
      locateFigure(page, 'mcdiv')
        .locator('canvas')
        .evaluate((canvas: any) => canvas.toDataURL());
    const lightCanvas = await readCanvas();
    for (const theme of ['JupyterLab Dark', 'JupyterLab Dark High Contrast', 'JupyterLab Light']) {
      await page.evaluate(
        theme => window.jupyterapp.commands.execute('apputils:change-theme', { theme }),
        theme,
      );
      await expect(page.locator('body')).toHaveAttribute('data-jp-theme-name', theme);
      await expect(page.locator('#jupyterlab-splash')).toHaveCount(0);
      const textColor = await page.evaluate(() =>
        getComputedStyle(document.body).getPropertyValue('--jp-ui-font-color1').trim(),
      );
      const plot = locateFigure(page, 'heatmaps').locator('.js-plotly-plot');
      await expect.poll(() => plot.evaluate((node: any) => node.layout.font.color)).toBe(textColor);
      await expect
        .poll(async () => (await readCanvas()) === lightCanvas)
        .toBe(theme.endsWith('Light'));
      expect(await findSeriousViolations(page, '.mcl-Output')).toEqual([]);
    }
  });
});

test('a corrupted output shows an error, and the others still draw', async ({ page, tmpPath }) => {
  const notebook = JSON.parse(SAVED);
  notebook.cells = notebook.cells.filter((cell: any) => cell.outputs?.length).slice(0, 4);
  const [first, second, third] = notebook.cells.map((cell: any) => cell.outputs[0].data[MIME_TYPE]);
  first.figures[0].metacells.mcdiv = first.figures[0].metacells.mcdiv.slice(0, 20);
  second.version = 2;
  third.figures = [{ mark: 'point', data: { url: 'api/status' } }];
  await openSaved(page, `${tmpPath}/corrupt.ipynb`, JSON.stringify(notebook));
  await expect(page.locator('.mcl-Output').getByRole('alert')).toHaveText([
    /mcdiv.metacells has inconsistent fields/,
    /needs a newer metacell-lab/,
    /figures.0.kind is missing/,
  ]);
  await expect(page.locator('.mcl-Figure[aria-busy=false]').first()).toBeVisible();
});
