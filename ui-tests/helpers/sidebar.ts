import { expect, type Locator, type Page } from '@playwright/test';

/** The sidebar, located by role and label. */
export class Sidebar {
  readonly root: Locator;
  readonly summary: Locator;
  readonly origin: Locator;
  readonly error: Locator;
  readonly progress: Locator;

  constructor(private readonly page: Page) {
    this.root = page.locator('#metacell-lab');
    this.summary = this.root.locator('.mcl-Result-summary');
    this.origin = this.root.locator('.mcl-Result-origin');
    this.error = this.root.getByRole('alert');
    this.progress = this.root.getByRole('progressbar');
  }

  show(): Promise<void> {
    return this.page.evaluate(async () => {
      await window.jupyterapp.commands.execute('metacell-lab:show');
    });
  }

  /** Shows the sidebar with `step` open, and selects the tab of `job`. */
  async open(step: string, job?: string): Promise<void> {
    await this.show();
    if ((await this.getTitle(step).getAttribute('aria-expanded')) === 'false') {
      await this.getTitle(step).click();
    }
    if (job)
      await this.root.getByRole('group', { name: 'Job' }).getByText(job, { exact: true }).click();
  }

  getTitle(step: string): Locator {
    return this.root.locator('h3').getByRole('button', { name: step, exact: true });
  }

  getButton(name: string): Locator {
    return this.root.locator('.mcl-Step, .mcl-Empty').getByRole('button', { name, exact: true });
  }

  getField(label: string): Locator {
    return this.root.locator('.mcl-Field').getByLabel(label, { exact: true }).first();
  }

  /** A figure, once it is drawn. */
  getFigure(kind: string): Locator {
    return this.root.locator(`figure[data-kind="${kind}"][aria-busy="false"]`);
  }

  async expandAdvanced(): Promise<void> {
    await this.root.getByText('Advanced', { exact: true }).click();
  }

  /** Runs the open form, waits for its result, and returns the summary. */
  async run(): Promise<string> {
    await this.getButton('Run').click();
    await this.waitUntilIdle();
    await expect(this.summary).toBeVisible();
    return this.summary.innerText();
  }

  /** Opens `step`, fills `fields` by label, and runs it. */
  async runStep(step: string, fields: Record<string, string> = {}): Promise<string> {
    await this.open(step);
    for (const [label, value] of Object.entries(fields)) await this.getField(label).fill(value);
    return this.run();
  }

  async selectObject(variable: string): Promise<void> {
    await this.open('Data');
    await this.getField('AnnData').selectOption(variable);
    await this.getField('Donor').waitFor();
  }

  async write(): Promise<void> {
    await this.getButton('Write').click();
    await this.waitUntilIdle();
    await expect(this.origin).toContainText('Written to');
  }

  /** Waits until no operation is in progress, and asserts that it reported no error. */
  async waitUntilIdle(): Promise<void> {
    await expect(this.progress).toHaveCount(0, { timeout: 110_000 });
    expect(await this.error.allInnerTexts()).toEqual([]);
  }

  /** Changes one of the extension's settings. */
  setSetting(key: string, value: unknown): Promise<void> {
    return this.page.evaluate(
      async ([key, value]) => {
        const registry = await window.galata.getPlugin('@jupyterlab/apputils-extension:settings');
        await registry!.set('metacell-lab:panel', key, value);
      },
      [key, value] as [string, any],
    );
  }
}
