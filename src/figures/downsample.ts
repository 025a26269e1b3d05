import { range } from 'd3-array';

/** The maximum number of items that a figure in the panel draws, which bounds its drawing time. */
export const SCREEN_LIMITS = {
  points: 6000,
  nullDraws: 3000,
  cells: 20_000,
  leaves: 5000,
  heatmapValues: 96_000,
};

export type FigureLimits = typeof SCREEN_LIMITS;

/** The limits of figures that a notebook or a report stores. */
export const STORED_LIMITS: FigureLimits = {
  points: 2500,
  nullDraws: 1500,
  cells: 8000,
  leaves: 3000,
  heatmapValues: 96_000,
};

export function scaleLimits(limits: FigureLimits, factor: number): FigureLimits {
  return Object.fromEntries(
    Object.entries(limits).map(([name, maxCount]) => [name, Math.ceil(maxCount * factor)]),
  ) as FigureLimits;
}

/**
 * Returns at most `maxCount` evenly spaced indices below `count`. They depend on no value, so the
 * sample is unbiased and does not change with the cutoff.
 */
export function sampleEvenly(count: number, maxCount: number): number[] {
  const length = Math.min(count, maxCount);
  return range(length).map(i => Math.floor(((i + 0.5) * count) / length));
}

export function takeNumbers(values: ArrayLike<number>, indices: number[]): Float64Array {
  // A loop is several times faster than `Float64Array.from`.
  const taken = new Float64Array(indices.length);
  for (let i = 0; i < indices.length; i++) taken[i] = values[indices[i]];
  return taken;
}

export function takeStrings(values: readonly string[], indices: number[]): string[] {
  return indices.map(index => values[index]);
}

/** Returns the row-major lower triangle of the submatrix `indices` of a symmetric `matrix`. */
export function takeTriangle(
  matrix: ArrayLike<number>,
  side: number,
  indices: number[],
): Float64Array {
  const triangle = new Float64Array(getTriangleSize(indices.length));
  let offset = 0;
  indices.forEach((row, i) => {
    for (let j = 0; j <= i; j++) triangle[offset++] = matrix[row * side + indices[j]];
  });
  return triangle;
}

export const MAX_HEATMAP_ROWS = 400;

/** The maximum number of modules, traits or gene sets on one axis. */
export const MAX_CATEGORIES = 40;

/** Returns the number of values on and below the diagonal of a `side` by `side` matrix. */
export const getTriangleSize = (side: number): number => (side * (side + 1)) / 2;
