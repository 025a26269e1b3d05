// Times each job in the page, from the user's action to its drawn figure, for interfaces.py.
import { writeFileSync } from 'node:fs';
import type { NotebookPanel } from '@jupyterlab/notebook';
import type { Locator, Page } from '@playwright/test';
import { test } from '../../ui-tests/helpers';
import type { Report } from '../../ui-tests/helpers/report';
import type { Sidebar } from '../../ui-tests/helpers/sidebar';

interface Step {
  /** The row name in the table. */
  name: string;
  job: string;
  options: Record<string, string>;
  code: Record<string, string>;
}

/** Epoch seconds: of the action, of the job's main figure, and of all that it shows. */
interface Span {
  start: number;
  figure: number;
  end: number;
  /** The kind of that figure, if the job has one. */
  kind: string | null;
}

const { interfaceName, setupCode, steps, outputPath } = JSON.parse(
  process.env.METACELL_LAB_BENCHMARK!,
);

/** The pause before each action, in which the effects of the previous one finish. */
const PAUSE_MS = 400;

/**
 * Presses a button, or runs the notebook's active cell if given that, and watches the elements that
 * `scope` selects. It runs in the page, so that the test runner's own delays are not counted.
 */
async function measureSpan(target: HTMLElement, scope: string): Promise<Span> {
  const getTime = () => (performance.timeOrigin + performance.now()) / 1000;
  const findElement = (selector: string) => document.querySelector(`${scope} :is(${selector})`);
  const waitUntil = (condition: () => unknown) =>
    new Promise<number>(resolve => {
      const check = () => condition() && (observer.disconnect(), resolve(getTime()));
      const observer = new MutationObserver(check);
      observer.observe(document.body, { subtree: true, childList: true, attributes: true });
      check();
    });
  const pendingSelector = 'progress, .mcl-Output:empty, .mcl-Decisions';

  const start = getTime();
  if (target.matches('.jp-Cell')) await window.jupyterapp.commands.execute('notebook:run-cell');
  else await Promise.all([waitUntil(() => findElement('progress')), target.click()]);
  const figure = await waitUntil(
    () => !findElement(pendingSelector) && findElement('figure')?.ariaBusy !== 'true',
  );
  const kind = findElement('figure')?.getAttribute('data-kind') ?? null;
  const end = await waitUntil(() => !findElement(`${pendingSelector}, figure[aria-busy=true]`));
  const error = findElement('[role=alert], [data-mime-type$=stderr], [data-mime-type$=error]');
  if (error) throw new Error(error.textContent!);
  return { start, figure, end, kind };
}

async function timeAction(target: Locator, scope: string): Promise<Span> {
  await target.waitFor();
  await target.page().waitForTimeout(PAUSE_MS);
  return target.evaluate(measureSpan, scope);
}

async function timeCell(page: Page, code: string): Promise<Span> {
  await page.evaluate(code => {
    const { model } = (window.jupyterapp.shell.currentWidget as NotebookPanel).content.activeCell!;
    void window.jupyterapp.commands.execute('notebook:clear-cell-output');
    model.sharedModel.setSource(code);
  }, code);
  return timeAction(page.locator('.jp-Cell.jp-mod-active'), '.jp-Cell.jp-mod-active');
}

/** The step, and under Network the tab, that holds each job's form. */
const FORMS: Record<string, [step: string, tab?: string]> = {
  partition: ['Build'],
  detect: ['Test'],
  optimize: ['Tune'],
  coexpression: ['Co-express'],
  aggregate: ['Network', 'Aggregate'],
  network: ['Network', 'Network'],
  traits: ['Network', 'Traits'],
  preservation: ['Network', 'Preservation'],
  enrichment: ['Network', 'Enrich'],
};

async function timeSidebarJob(sidebar: Sidebar, { job, options }: Step): Promise<Span> {
  const [step, tab] = FORMS[job];
  await sidebar.open(step, tab);
  if (job === 'network') await sidebar.getField('Input').selectOption('metacells');
  if (job === 'enrichment') await sidebar.getField('Gene sets').fill(options.gene_sets);
  else if (job !== 'traits') await sidebar.setSetting(job, options);
  else if (!(await sidebar.getButton(`Remove ${options.traits}`).count()))
    await sidebar.getField('Traits').selectOption(options.traits);
  const span = await timeAction(sidebar.getButton('Run'), '#metacell-lab');
  if (job === 'partition' || job === 'detect') await sidebar.write();
  return span;
}

async function timeReportJob(
  sidebar: Sidebar,
  report: Report,
  { job, options }: Step,
): Promise<Span> {
  await sidebar.open('Test');
  await sidebar.getButton('Report').click();
  let span: Span;
  if (job === 'explain') {
    await report.getFigure('distributions').waitFor();
    await report.getSection('Metacells').getByRole('button', { name: 'metacell' }).click();
    span = await timeAction(report.getButton(options.metacell), '.mcl-Report-detail');
  } else {
    await report.getButton('Keep, split or drop').click();
    await report.root.getByRole('radio', { name: 'Split' }).check();
    span = await timeAction(report.getButton('Split, and test again'), '.mcl-Report');
    await sidebar.getField('Metacell labels').selectOption('metacell');
  }
  await report.root.page().evaluate(() => window.jupyterapp.commands.execute('application:close'));
  return span;
}

test('every job', async ({ page, notebook, sidebar, report }) => {
  await notebook.open([setupCode]);
  const spans = [];
  for (const step of steps as Step[]) {
    const { name, job, code } = step;
    if (job === 'aggregate') await notebook.runPython('globals().pop("metacells", None)');
    if (interfaceName !== 'Panel')
      spans.push({ name, ...(await timeCell(page, code[interfaceName])) });
    else if (job in FORMS) spans.push({ name, ...(await timeSidebarJob(sidebar, step)) });
    else spans.push({ name, ...(await timeReportJob(sidebar, report, step)) });
  }
  writeFileSync(outputPath, JSON.stringify(spans));
});
