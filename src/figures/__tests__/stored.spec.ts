import { readFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { views } from '../../jobs/views';
import { drawFigure } from '../figure';
import { MIME_TYPE } from '../mime-type';
import { renderFiguresSvg } from '../static';
import { createMimeBundle } from '../static/bundle';
import { FigureError, parseCellOutput, serializeCellOutput } from '../stored';
import { OUTPUTS, renderContext, type Shape, SMALL } from './outputs';

const parse = (stored: unknown) => parseCellOutput(stored, views.figureKinds);
const jobs = Object.keys(OUTPUTS) as (keyof typeof OUTPUTS)[];

function serializeFigures(job: keyof typeof OUTPUTS): any {
  const output = OUTPUTS[job](SMALL);
  return JSON.parse(
    JSON.stringify(
      serializeCellOutput({ ...output, figures: views.createDefaultFigures(job, output) }),
    ),
  );
}

test.each(jobs)('the figures of %s round-trip through a notebook file', job => {
  const stored = serializeFigures(job);
  expect(serializeCellOutput(parse(stored))).toEqual(stored);
});

test('mcDiv keeps the digits that separate it from its threshold', () => {
  const [figure] = parse(serializeFigures('detect')).figures as any[];
  expect(figure.data.metacells.mcdiv[0]).toBeCloseTo(OUTPUTS.detect(SMALL).table.mcdiv[0], 4);
});

test.each(['figures-v1.ipynb', 'v1/figures.ipynb'])(
  'every stored value of %s is read and drawn',
  file => {
    const { cells } = JSON.parse(readFileSync(`tests/fixtures/${file}`, 'utf8'));
    const outputs = cells
      .flatMap((cell: any) => cell.outputs ?? [])
      .flatMap((output: any) => output.data?.[MIME_TYPE] ?? []);
    expect(outputs.length).toBeGreaterThan(5);
    for (const stored of outputs) {
      const parsed = parse(stored);
      expect(serializeCellOutput(parsed)).toEqual(stored);
      for (const figure of parsed.figures)
        expect(drawFigure(figure, renderContext).title).not.toMatch(/^$|undefined/);
    }
  },
);

test('an unknown figure kind becomes a note, and the other figures are read', () => {
  const stored = serializeFigures('detect');
  const { figures, notes } = parse({
    ...stored,
    figures: [{ kind: 'toString' }, stored.figures[0]],
  });
  expect(figures.map(({ kind }) => kind.name)).toEqual(['mcdiv']);
  expect(notes.at(-1)).toBe('The figure "toString" needs a newer metacell-lab.');
});

test('a later format version is rejected with an upgrade hint', () => {
  expect(() => parse({ version: 2 })).toThrow('needs a newer metacell-lab');
});

test('only declared fields are read, and a color cannot be a URL', () => {
  const stored = serializeFigures('preservation');
  Object.assign(stored.figures[0], { data: { url: 'data.json' }, config: { expr: '1' } });
  expect(Object.keys(parse(stored).figures[0].data as object)).toEqual(['test', 'modules']);
  stored.figures[0].modules.colour[0] = 'url(paint.svg)';
  expect(() => parse(stored)).toThrow('preservation.modules.colour.0 is not a color');
});

/** Lists the (parent, key) pairs of a JSON value, with at most four for each array. */
function listLocations(holder: any): [any, string][] {
  if (typeof holder !== 'object' || holder === null) return [];
  const keys = Object.keys(holder).slice(0, Array.isArray(holder) ? 4 : undefined);
  return keys.flatMap(key => [[holder, key] as [any, string], ...listLocations(holder[key])]);
}

const extremeNumbers = fc.constantFrom(
  '0',
  '-1',
  '0.5',
  '1e15',
  '-1e15',
  '1e-320',
  '1e308',
  'NaN',
  'Infinity',
  'x',
);
const makeEmpty = (value: any): any =>
  typeof value === 'string'
    ? ''
    : Array.isArray(value)
      ? []
      : value &&
        Object.fromEntries(Object.entries(value).map(([key, part]) => [key, makeEmpty(part)]));

const corruptions = fc.oneof(
  fc.jsonValue({ maxDepth: 1 }).map(other => () => other),
  fc.constant(makeEmpty),
  fc.nat(100).map(percent => (value: any) => value?.slice?.(0, (value.length * percent) / 100)),
  extremeNumbers.map(
    word => (value: any) => (typeof value === 'string' ? value.replace(/\S+/, word) : Number(word)),
  ),
  extremeNumbers.map(
    word => (value: any) => (typeof value === 'string' ? value.replace(/\S+/g, word) : value),
  ),
);

test.each(jobs)('a corrupted output of %s is rejected with a FigureError, or drawn', async job => {
  const intact = serializeFigures(job);
  const outcomes = new Set<string>();
  await fc.assert(
    fc.asyncProperty(fc.nat(), fc.noBias(fc.nat()), corruptions, async (figure, index, change) => {
      const stored = structuredClone({
        ...intact,
        figures: [intact.figures[figure % intact.figures.length]],
      });
      const locations = listLocations(stored);
      const [holder, key] = locations[index % locations.length];
      holder[key] = change(holder[key]);
      try {
        const { figures } = parse(JSON.parse(JSON.stringify(stored)));
        for (const { body } of figures.map(read => drawFigure(read, renderContext)))
          if (body.library === 'plotly') body.toPlotly();
        expect(await renderFiguresSvg(figures, { name: '' })).toMatch(/^<svg/);
        outcomes.add('drawn');
      } catch (error) {
        if (!(error instanceof FigureError)) throw error;
        outcomes.add('refused');
      }
    }),
    { seed: 0, numRuns: 40 },
  );
  expect(outcomes.size).toBe(2);
});

describe('an output stays under 1 MB', () => {
  const atlas: Shape = {
    cells: 1_000_000,
    metacells: 20_000,
    genes: 20_000,
    modules: 60,
    prefix: 'donor_12_CD4_T_memory_',
  };
  const measureNotebookBytes = (data: object) =>
    Buffer.byteLength(JSON.stringify({ cells: [{ outputs: [{ data }] }] }, null, 1));

  test.each(['optimize', 'coexpression', 'network', 'traits', 'explain'] as const)(
    'for %s on an atlas',
    async job => {
      const bundle: any = await createMimeBundle(views, {
        job,
        output: OUTPUTS[job](job === 'coexpression' ? { ...atlas, metacells: 3000 } : atlas),
      });
      expect(measureNotebookBytes(bundle)).toBeLessThan(1e6);
      const captions = parse(bundle[MIME_TYPE]).figures.flatMap(
        figure => drawFigure(figure, renderContext).caption,
      );
      expect(captions.join()).toMatch(/An even sample|Only the first/);
    },
  );

  test('with long labels in another script', async () => {
    const output = OUTPUTS.detect({ ...SMALL, metacells: 3000, prefix: '細胞'.repeat(100) });
    expect(
      measureNotebookBytes(await createMimeBundle(views, { job: 'detect', output })),
    ).toBeLessThan(1e6);
  });
});
