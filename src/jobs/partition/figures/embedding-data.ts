import { extent, quantile } from 'd3-array';
import type { Embedding2d } from '../../../engine/core/matrix/embedding-2d';
import {
  type FigureLimits,
  sampleEvenly,
  takeNumbers,
  takeStrings,
} from '../../../figures/downsample';
import type { Figure } from '../../../figures/figure';
import { createCategoryColors } from '../../../figures/theme';
import { takeVerdictCodes } from '../../detect/figures/verdicts';
import type { Coloring } from '../../embedding/types';
import type { Metacells } from './distributions';
import { embeddingKind } from './embedding';
import type { ColoringData, EmbeddingData } from './embedding-format';

/** The color scale ends at this quantile, so that outliers do not compress it. */
const SCALE_QUANTILE = 0.995;

function createColoringData(
  { name, type, cells, metacells, levels, colors }: Coloring,
  cellRows: number[],
  metacellRows: number[],
): ColoringData {
  const values = cells.filter(Number.isFinite);
  const [low = 0, maxValue = 0] = extent(values);
  const clipValue = quantile(values, SCALE_QUANTILE) ?? 0;
  const high = clipValue > low ? clipValue : maxValue;
  return {
    name,
    type,
    cells: takeNumbers(cells, cellRows),
    metacells: takeNumbers(metacells, metacellRows),
    levels: { label: levels, color: colors ?? createCategoryColors(levels.length) },
    low,
    high,
    isClipped: high < maxValue,
  };
}

function computeCentroids(
  values: Float32Array,
  membership: Int32Array,
  metacells: number,
): Float64Array {
  const sums = new Float64Array(metacells);
  const counts = new Int32Array(metacells);
  for (let cell = 0; cell < membership.length; cell++) {
    if (membership[cell] < 0 || !Number.isFinite(values[cell])) continue;
    sums[membership[cell]] += values[cell];
    counts[membership[cell]]++;
  }
  return sums.map((sum, metacell) => sum / counts[metacell]);
}

export function createEmbeddingFigure(
  { name, x, y }: Embedding2d,
  membership: Int32Array,
  table: Metacells,
  limits: FigureLimits,
  coloring?: Coloring,
): Figure<EmbeddingData> {
  const totalMetacells = table.metacell.length;
  const cells = sampleEvenly(x.length, limits.cells);
  const rows = sampleEvenly(totalMetacells, limits.points);
  return embeddingKind.create({
    name,
    cells: { x: takeNumbers(x, cells), y: takeNumbers(y, cells) },
    metacells: {
      label: takeStrings(table.metacell, rows),
      x: takeNumbers(computeCentroids(x, membership, totalMetacells), rows),
      y: takeNumbers(computeCentroids(y, membership, totalMetacells), rows),
      size: takeNumbers(table.size, rows),
      verdict: takeVerdictCodes(table.verdict ?? [], rows),
    },
    totalCells: x.length,
    totalMetacells,
    coloring: coloring && createColoringData(coloring, cells, rows),
  });
}
