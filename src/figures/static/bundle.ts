// What Python displays or saves for a job's output.
import { MetacellError } from '../../engine/errors';
import type { JobOutput } from '../../engine/execution/job';
import { type FigureLimits, scaleLimits, SCREEN_LIMITS, STORED_LIMITS } from '../downsample';
import type { Selection } from '../drawing';
import {
  convertToMillimeters,
  type ExportSize,
  type FileFormat,
  getPageSize,
} from '../export/size';
import type { Figure } from '../figure';
import { MIME_TYPE } from '../mime-type';
import { serializeCellOutput } from '../stored';
import type { ViewRegistry } from '../view-registry';
import { renderFiguresSvg } from '.';

export interface FigureRequest {
  readonly job: string;
  readonly output: JobOutput;
  /** If set, only the figures of this selection are drawn. */
  readonly selection?: Selection | null;
}

export interface FileRequest extends FigureRequest, ExportSize {
  /** The name of the only figure kind to draw, or null for all. */
  readonly kind: string | null;
  /** The format that the SVG document will be converted to. */
  readonly format: FileFormat;
  readonly caption: boolean;
}

/** The maximum size of an output in a notebook file. It leaves 100 kB for the plain text. */
const MAX_OUTPUT_BYTES = 900_000;
/** A point takes several times as many bytes in SVG as in figure data. */
const STATIC_LIMITS: FigureLimits = {
  points: 1200,
  nullDraws: 1000,
  cells: 5000,
  leaves: 1500,
  heatmapValues: 96_000,
};
const FILE_LIMITS = scaleLimits(SCREEN_LIMITS, 5);
/** The nesting depth of an output in a notebook file, which indents each level by one space. */
const INDENT_DEPTH = 6;

function measureNotebookBytes(bundle: object): number {
  const text = JSON.stringify(bundle, null, 1);
  return new TextEncoder().encode(text).length + INDENT_DEPTH * text.split('\n').length;
}

function createFigures(
  views: ViewRegistry,
  { job, output, selection }: FigureRequest,
  limits: FigureLimits,
): Figure[] {
  if (!selection) return views.createDefaultFigures(job, output, limits);
  const figures = views.createSelectionFigures(job, output, selection, limits);
  if (figures.length > 0) return figures;
  throw new MetacellError(
    `This result of ${job} has no figure for the selection ${JSON.stringify(selection)}.`,
  );
}

/** Creates the figure data and its static SVG, downsampled until both fit MAX_OUTPUT_BYTES. */
export async function createMimeBundle(
  views: ViewRegistry,
  request: FigureRequest,
): Promise<object> {
  const { summary, notes } = request.selection ? { summary: '', notes: [] } : request.output;
  const page = { name: request.output.summary, heading: summary ? [summary, ...notes] : [] };
  for (let factor = 1; ; factor *= 0.7) {
    const figures = createFigures(views, request, scaleLimits(STORED_LIMITS, factor));
    if (figures.length === 0) return {};
    const staticFigures = createFigures(views, request, scaleLimits(STATIC_LIMITS, factor));
    const bundle = {
      [MIME_TYPE]: serializeCellOutput({ summary, notes, figures }),
      'image/svg+xml': await renderFiguresSvg(staticFigures, page),
    };
    if (measureNotebookBytes(bundle) <= MAX_OUTPUT_BYTES || factor < 0.05) return bundle;
  }
}

/** Renders one figure kind, or all figures, as an SVG document. */
export async function createSvgFile(views: ViewRegistry, request: FileRequest): Promise<string> {
  const { kind, caption, format, output } = request;
  const size = getPageSize(request);
  const allFigures = createFigures(views, request, FILE_LIMITS);
  if (allFigures.length === 0) throw new MetacellError('This result has no figure.');
  const figures = allFigures.filter(figure => kind === null || figure.kind.name === kind);
  if (figures.length === 0) {
    const kinds = [...new Set(allFigures.map(figure => `'${figure.kind.name}'`))].join(', ');
    throw new MetacellError(`This result has no figure named '${kind}'. Choose one of ${kinds}.`);
  }
  const svg = await renderFiguresSvg(figures, { name: output.summary, caption, ...size });
  return format === 'svg' ? convertToMillimeters(svg) : svg;
}
