import { expect, type Locator, type Page } from '@playwright/test';
import { readFileSync } from 'node:fs';

/** The report, located by role and label. */
export class Report {
  readonly root: Locator;
  readonly summary: Locator;

  constructor(private readonly page: Page) {
    this.root = page.locator('.mcl-Report');
    this.summary = this.root.locator('.mcl-Report-summary');
  }

  async open(): Promise<void> {
    await this.page.evaluate(async () => {
      await window.jupyterapp.commands.execute('metacell-lab:open-report');
    });
    await this.root.waitFor();
  }

  openPage(title: string): Promise<void> {
    return this.root
      .getByRole('group', { name: 'Page' })
      .getByRole('button', { name: title, exact: true })
      .click();
  }

  /** The paragraph on the Methods page. */
  async readMethods(): Promise<string> {
    await this.open();
    await this.openPage('Methods');
    return this.root.locator('.mcl-Report-methods').innerText();
  }

  /** Applies Keep, Split or Drop on the open page of verdicts, and waits for its result's page. */
  async applyDecision(decision: string): Promise<void> {
    await this.getButton('Keep, split or drop').click();
    await this.root.getByRole('radio', { name: new RegExp(`^${decision}`) }).check();
    await this.getButton(/^(Aggregate .* into|Split, and test)/).click();
    await expect(this.root.getByRole('radio')).toHaveCount(0);
  }

  getButton(name: string | RegExp): Locator {
    return this.root.getByRole('button', { name, exact: true });
  }

  getSection(name: string): Locator {
    return this.root.getByRole('region', { name, exact: true });
  }

  /** A figure, once it is drawn. */
  getFigure(kind: string): Locator {
    return this.root.locator(`figure[data-kind="${kind}"][aria-busy="false"]`);
  }

  /** Clicks the first mark on a vertical line through a figure, and returns its tooltip's title. */
  async clickMark(kind: string, xFraction: number): Promise<string> {
    const body = this.getFigure(kind).locator('.mcl-Figure-body');
    const title = this.page.locator('.mcl-FigureTip strong');
    const { width, height } = (await body.boundingBox())!;
    let step = 0;
    const getPosition = () => ({ x: width * xFraction, y: (height / 4 + 7 * step) % height });
    await expect(async () => {
      step++;
      await body.hover({ position: getPosition() });
      await expect(title).toBeVisible({ timeout: 150 });
    }).toPass({ intervals: [0], timeout: 60_000 });
    const text = await title.innerText();
    await body.click({ position: getPosition() });
    return text;
  }

  /** Moves a slider by `stops`, with the keyboard. */
  async moveSlider(label: string, stops: number): Promise<void> {
    const slider = this.root.getByRole('slider', { name: label });
    for (let i = 0; i < Math.abs(stops); i++)
      await slider.press(stops > 0 ? 'ArrowRight' : 'ArrowLeft');
  }

  /** Clicks `button`, and returns the text of the file that it saves. */
  async readDownload(button: Locator): Promise<string> {
    const [download] = await Promise.all([this.page.waitForEvent('download'), button.click()]);
    return readFileSync(await download.path(), 'utf8');
  }
}
