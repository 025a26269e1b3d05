import { group, max, range } from 'd3-array';
import { describeTruncation, SIGNIFICANCE_LEVEL } from '../../../figures/captions';
import { createPointLayer, encodeLiteral } from '../../../figures/charts/builders';
import {
  createGridChart,
  layOutCategoryGrid,
  ROW_HEIGHT,
} from '../../../figures/charts/category-grid';
import { MAX_CATEGORIES, takeNumbers } from '../../../figures/downsample';
import type { Drawing, RenderContext, Tooltip } from '../../../figures/drawing';
import * as f from '../../../figures/fields';
import { defineFigureKind, type Figure } from '../../../figures/figure';
import { formatFixed, formatInteger, formatSignificant } from '../../../figures/text';
import { getPalette, interpolateColor } from '../../../figures/theme';
import type { EnrichmentTable } from '../types';

const enrichmentFormat = f.record({
  modules: f.list(f.string, MAX_CATEGORIES),
  geneSets: f.list(f.string, MAX_CATEGORIES),
  /** `module` and `geneSet` are indices into the lists above. */
  tests: f.table(
    {
      module: f.integers,
      geneSet: f.integers,
      overlap: f.integers,
      setSize: f.integers,
      fold: f.numbers,
      qValue: f.numbers,
    },
    MAX_CATEGORIES ** 2,
  ),
  totalModules: f.integer,
});

export type EnrichmentData = f.Infer<typeof enrichmentFormat>;

const MAX_MODULES = 24;

const MAX_GENE_SETS = 30;

const MAX_SETS_PER_MODULE = 5;

/** Plots each module's best set, and further significant sets up to `MAX_GENE_SETS` in total. */
export function createDotPlotFigure(
  table: EnrichmentTable,
  allModules: string[],
): Figure<EnrichmentData> {
  const rowsByModule = group(range(table.module.length), row => table.module[row]);
  const modules = allModules.slice(0, MAX_MODULES);
  const setsPerModule = Math.min(Math.floor(MAX_GENE_SETS / modules.length), MAX_SETS_PER_MODULE);
  const topRows = modules.flatMap(module =>
    (rowsByModule.get(module) ?? [])
      .slice(0, setsPerModule)
      .filter((row, rank) => rank === 0 || table.q_value[row] <= SIGNIFICANCE_LEVEL),
  );
  const geneSets = [...new Set(topRows.map(row => table.gene_set[row]))];
  const rows = modules
    .flatMap(module => rowsByModule.get(module) ?? [])
    .filter(row => geneSets.includes(table.gene_set[row]));
  return enrichmentKind.create({
    modules,
    geneSets,
    tests: {
      module: Float64Array.from(rows, row => modules.indexOf(table.module[row])),
      geneSet: Float64Array.from(rows, row => geneSets.indexOf(table.gene_set[row])),
      overlap: takeNumbers(table.overlap, rows),
      setSize: takeNumbers(table.set_size, rows),
      fold: takeNumbers(table.fold_enrichment, rows),
      qValue: takeNumbers(table.q_value, rows),
    },
    totalModules: allModules.length,
  });
}

/** Q-values below 1e-20 share one color, so that they do not compress the scale. */
const MAX_DECADES = 20;

/** Removes a common prefix such as "HALLMARK_", which would fill a narrow axis. */
function stripCommonPrefix(names: string[]): string[] {
  const [prefix] = /^[A-Z]+_/.exec(names[0] ?? '') ?? [''];
  return names.every(name => name.startsWith(prefix))
    ? names.map(name => name.slice(prefix.length))
    : names;
}

function drawEnrichment(figure: EnrichmentData, context: RenderContext): Drawing {
  const { modules, geneSets, tests } = figure;
  const { trans } = context;
  const { sequential, faint } = getPalette(context.theme);
  const grid = layOutCategoryGrid(stripCommonPrefix(geneSets), modules, 60, context);
  const decades = tests.qValue.map(q => Math.min(-Math.log10(q), MAX_DECADES));
  const [minDecades, maxDecades] = [
    -Math.log10(SIGNIFICANCE_LEVEL),
    Math.max(Math.ceil(max(decades) ?? 0), 2),
  ];
  const maxOverlap = max(tests.overlap) || 1;
  const maxArea = (Math.min(grid.columnWidth, ROW_HEIGHT) - 1) ** 2;
  const dots = Array.from(decades, (strength, row) => ({
    row,
    across: tests.module[row],
    down: tests.geneSet[row],
    colour:
      strength >= minDecades
        ? interpolateColor(sequential, (strength - minDecades) / (maxDecades - minDecades))
        : faint,
    area: Math.max((maxArea * tests.overlap[row]) / maxOverlap, 12),
  }));
  const layer = [
    createPointLayer(
      'dots',
      { clip: false },
      { fill: encodeLiteral('colour'), size: encodeLiteral('area') },
    ),
  ];
  const getTooltip = (row: number): Tooltip => ({
    title: geneSets[tests.geneSet[row]] ?? '',
    rows: [
      [trans.__('Module'), modules[tests.module[row]] ?? ''],
      [
        trans.__('Genes of the set'),
        trans.__('%1 of %2', formatInteger(tests.overlap[row]), formatInteger(tests.setSize[row])),
      ],
      [trans.__('Fold enrichment'), formatFixed(tests.fold[row], 1)],
      [trans.__('q-value'), formatSignificant(tests.qValue[row], 2)],
    ],
  });
  return {
    title: trans.__('Gene sets in modules'),
    colorScale: {
      label: trans.__('q-value'),
      stops: sequential,
      low: String(SIGNIFICANCE_LEVEL),
      high: `≤ 1e-${maxDecades}`,
    },
    legend: [{ label: trans.__('Not significant'), color: faint, glyph: 'circle' }],
    body: {
      library: 'vega',
      spec: createGridChart(grid, { dots }, layer, true, context),
      getTooltip,
    },
    caption: [
      trans.__(
        'The most enriched sets of each module. Dot area shows the number of shared genes, up to %1.',
        formatInteger(maxOverlap),
      ),
      ...describeTruncation(modules.length, figure.totalModules, trans.__('modules'), trans),
    ],
  };
}

export const enrichmentKind = defineFigureKind({
  name: 'enrichment',
  label: 'Gene sets',
  layout: 'full',
  format: enrichmentFormat,
  draw: drawEnrichment,
});
