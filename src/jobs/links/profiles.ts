// The log-normalized metacell values of each feature.
import { median } from 'd3-array';
import { type Arena, type Block, padToLanes } from '../../engine/core/kernels/arena';
import { log1p } from '../../engine/core/kernels/math';
import type { Counts } from '../../engine/core/matrix/csr';
import type { RowBlock } from '../../engine/core/matrix/row-block';
import type { MetacellSums } from '../aggregate/sums';

export interface FeatureProfiles {
  /** Features by metacells. */
  readonly values: Counts;
  /** Each feature's total count. */
  readonly totals: Float64Array;
  /** Each metacell's total count. */
  readonly librarySizes: Float64Array;
}

/** The metacells of one test. */
export interface MetacellSubset {
  /** Each metacell's index in the subset, or -1. */
  readonly positions: Int32Array;
  readonly size: number;
}

/** Most sums are small integers, whose normalized values are tabulated for each metacell. */
const TABULATED_COUNTS = 32;
/** The features that are transposed together, so that their output stays in the CPU cache. */
const TILE_FEATURES = 512;

/** A metacell's sums, and the position of the first that is not yet transposed. */
interface RowCursor {
  readonly block: RowBlock;
  readonly end: number;
  readonly scale: number;
  readonly logs: Float32Array;
  position: number;
}

function createCursors(batches: MetacellSums[], targetSize: number): RowCursor[] {
  return batches.flatMap(({ block, librarySizes }) =>
    librarySizes.map((librarySize, row) => {
      const scale = targetSize / librarySize;
      const logs = new Float32Array(TABULATED_COUNTS).map((_, count) => log1p(scale * count));
      return { block, end: block.indptr[row + 1], scale, logs, position: block.indptr[row] };
    }),
  );
}

function countFeatures({ indices }: RowBlock, counts: Int32Array): void {
  for (let k = 0, end = indices.length; k < end; k++) counts[indices[k]]++;
}

/** Appends the values of `metacell` below `endFeature` to the features, each at its offset. */
function transposeRow(
  cursor: RowCursor,
  metacell: number,
  endFeature: number,
  offsets: Int32Array,
  { values: { indices, values }, totals }: FeatureProfiles,
): void {
  const { end, scale, logs } = cursor;
  const { indices: features, values: counts } = cursor.block;
  let k = cursor.position;
  for (; k < end; k++) {
    const feature = features[k];
    if (feature >= endFeature) break;
    const count = counts[k];
    const offset = offsets[feature]++;
    indices[offset] = metacell;
    values[offset] =
      count === (count & (TABULATED_COUNTS - 1)) ? logs[count] : log1p(scale * count);
    totals[feature] += count;
  }
  cursor.position = k;
}

/** Transposes `batches`, and scales each metacell to the median library size before log1p. */
export function createProfiles(batches: MetacellSums[]): FeatureProfiles {
  const librarySizes = Float64Array.from(batches.flatMap(batch => batch.librarySizes));
  const [rows, columns] = [batches[0].block.columns, librarySizes.length];
  const indptr = new Int32Array(rows + 1);
  for (const { block } of batches) countFeatures(block, indptr.subarray(1));
  for (let feature = 0; feature < rows; feature++) indptr[feature + 1] += indptr[feature];
  const indices = new (columns > 65536 ? Int32Array : Uint16Array)(indptr[rows]);
  const profiles = {
    values: { rows, columns, indptr, indices, values: new Float32Array(indices.length) },
    totals: new Float64Array(rows),
    librarySizes,
  };
  const cursors = createCursors(batches, median(librarySizes)!);
  const offsets = indptr.slice();
  for (let first = 0; first < rows; first += TILE_FEATURES) {
    cursors.forEach((cursor, metacell) =>
      transposeRow(cursor, metacell, first + TILE_FEATURES, offsets, profiles),
    );
  }
  return profiles;
}

export function createSubset(isSelected: readonly boolean[]): MetacellSubset {
  let size = 0;
  const positions = Int32Array.from(isSelected, selected => (selected ? size++ : -1));
  return { positions, size };
}

/** The length of a dense row over `subset`, which is a whole number of cache lines. */
export function getRowWidth({ size }: MetacellSubset): number {
  return padToLanes(size, 16);
}

/** Dense rows of `profiles` over `subset`, centered and scaled to unit length. A constant row is zero. */
export function loadUnitRows(
  arena: Arena,
  profiles: Counts,
  subset: MetacellSubset,
): Block<Float32Array> {
  const { rows, indptr, indices, values } = profiles;
  const { positions, size } = subset;
  const width = getRowWidth(subset);
  const dense = arena.f32(padToLanes(rows) * width);
  const { view } = dense;
  for (let row = 0; row < rows; row++) {
    let [sum, squareSum] = [0, 0];
    for (let k = indptr[row]; k < indptr[row + 1]; k++) {
      if (positions[indices[k]] < 0) continue;
      sum += values[k];
      squareSum += values[k] * values[k];
    }
    const scatter = squareSum - (sum * sum) / size;
    if (scatter <= 1e-9 * squareSum) continue;
    const scale = 1 / Math.sqrt(scatter);
    const offset = (-sum / size) * scale;
    view.fill(offset, row * width, row * width + size);
    for (let k = indptr[row]; k < indptr[row + 1]; k++) {
      const position = positions[indices[k]];
      if (position >= 0) view[row * width + position] = values[k] * scale + offset;
    }
  }
  return dense;
}
