// The HTML report. It has no script, and its content security policy forbids every request.
import type { JobSchema } from '../../engine/declaration/schema';
import { createTables } from '../../engine/declaration/table';
import type { JobOutput } from '../../engine/execution/job';
import { STORED_LIMITS } from '../downsample';
import { arrangeInRows, drawFigure, type GridItem } from '../figure';
import { renderFiguresSvg } from '../static';
import { englishTranslator, escapeMarkup } from '../text';
import { DARK_THEME, PRINT_THEME, type Theme } from '../theme';
import type { MethodsStep, ViewRegistry } from '../view-registry';
import { createDataUrl, renderDefinitions, renderDetails, renderTextElement } from './html';
import { REPORT_STYLE } from './style';
import { renderTable } from './table';

export interface ReportedResult extends MethodsStep {
  readonly output: JobOutput;
  /** The label in the job's spec. */
  readonly label: string;
  readonly key: string;
  readonly schema: JobSchema;
  /** The inputs and outputs that were modified since the job ran. */
  readonly changedInputs: string[];
  /** Whether the object holds it only as the input of a later result. */
  readonly isAncestor: boolean;
  /** Whether it is valid, or led to a valid result. Only those are in the methods paragraph. */
  readonly isInMethods: boolean;
}

export interface ReportRequest {
  readonly title: string;
  /** Each result follows the results that it depends on. */
  readonly results: ReportedResult[];
  readonly version: string;
  readonly libraryVersions: Record<string, string>;
}

const WIDTH = 960;
const POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

/** An SVG in an `img` element can neither run a script nor clash with the ids of another. */
async function renderPicture({ figure, wide }: GridItem): Promise<string> {
  const width = wide ? WIDTH : WIDTH / 2;
  const { title } = drawFigure(figure, {
    theme: PRINT_THEME,
    width,
    trans: englishTranslator,
    selected: {},
  });
  const createUrl = async (theme: Theme) =>
    createDataUrl('image/svg+xml', await renderFiguresSvg([figure], { name: title, width, theme }));
  return (
    `<picture><source media="(prefers-color-scheme: dark)" srcset="${await createUrl(DARK_THEME)}">` +
    `<img alt="${escapeMarkup(title)}" src="${await createUrl(PRINT_THEME)}"></picture>`
  );
}

const getHeading = ({ job, label, key }: ReportedResult) =>
  key === job ? label : `${label}: ${key}`;

function renderStatus({ changedInputs, isAncestor }: ReportedResult): string {
  if (changedInputs.length > 0) {
    const warning = `This result is stale: ${changedInputs.join(' and ')} changed since it was computed.`;
    return renderTextElement('p', warning, 'warning');
  }
  return isAncestor
    ? renderTextElement('p', 'This result was the input of a later result.', 'note')
    : '';
}

async function renderResult(
  views: ViewRegistry,
  result: ReportedResult,
  index: number,
): Promise<string> {
  const { job, key, output, options, schema } = result;
  const figures = arrangeInRows(views.createDefaultFigures(job, output, STORED_LIMITS)).flat();
  const optionTexts = Object.entries(options)
    .filter(([, value]) => value !== null)
    .map(([name, value]) => [name, JSON.stringify(value)] as const);
  return [
    `<section id="result-${index}">`,
    renderTextElement('h2', getHeading(result)),
    renderStatus(result),
    renderTextElement('p', output.summary),
    ...output.notes.map(note => renderTextElement('p', note, 'note')),
    `<div class="figures">${(await Promise.all(figures.map(renderPicture))).join('')}</div>`,
    ...createTables(schema, output)
      .filter(table => table.rowCount > 0)
      .map(table => renderTable(table, `${job}-${key}-${table.name}.csv`)),
    renderDetails(`Options of ml.${job}`, renderDefinitions(optionTexts)),
    '</section>',
  ].join('\n');
}

function renderContents(results: ReportedResult[]): string {
  const items = results.map(
    (result, index) =>
      `<li><a href="#result-${index}">${escapeMarkup(getHeading(result))}</a>` +
      `${result.changedInputs.length ? ' <strong>(stale)</strong>' : ''}. ${escapeMarkup(result.output.summary)}</li>`,
  );
  return `<nav><ol>${items.join('')}</ol></nav>`;
}

function renderMethods(views: ViewRegistry, { results, version }: ReportRequest): string {
  const steps = results.filter(result => result.isInMethods);
  const { paragraph, references } = views.createMethods(steps, version);
  return [
    '<h2>Methods</h2>',
    steps.length < results.length ? '<p class="note">Stale results are not described.</p>' : '',
    renderTextElement('p', paragraph),
    `<ol class="note">${references.map(text => renderTextElement('li', text)).join('')}</ol>`,
  ].join('\n');
}

export async function createReportHtml(
  views: ViewRegistry,
  request: ReportRequest,
): Promise<string> {
  const { title, results, version, libraryVersions } = request;
  const sections = [];
  for (const [index, result] of results.entries())
    sections.push(await renderResult(views, result, index));
  return [
    '<!doctype html><html lang="en"><head><meta charset="utf-8">',
    `<meta http-equiv="Content-Security-Policy" content="${POLICY}">`,
    '<meta name="viewport" content="width=device-width, initial-scale=1">',
    renderTextElement('title', title),
    `<style>${REPORT_STYLE}</style></head><body><main>`,
    renderTextElement('h1', title),
    renderContents(results),
    ...sections,
    renderMethods(views, request),
    '<h2>Versions</h2>',
    renderDefinitions([['Metacell Lab', version], ...Object.entries(libraryVersions)]),
    '</main></body></html>',
  ]
    .join('\n')
    .toWellFormed();
}
