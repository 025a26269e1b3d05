// Combines the components of several modalities into one embedding.
import { maxIndex, sum } from 'd3-array';
import { defineTask } from '../../execution/task';
import { decomposeSymmetric } from '../linalg/symmetric-eigen';
import type { Components } from './embed';
import { EDGE_MARGIN, selectSignals } from './signals';

/** The components of one modality, for the cells at `rows` of the joint embedding. */
interface ModalityComponents {
  readonly components: Components;
  readonly librarySizes: Float64Array;
  readonly rows: Int32Array;
}

/** The centered scores of all cells on one component. */
type Column = Float32Array;

function computeCovariance(x: Column, y: Column): number {
  let total = 0;
  for (let row = 0; row < x.length; row++) total += x[row] * y[row];
  return total / (x.length - 1);
}

function computeVariance(column: Column): number {
  return computeCovariance(column, column);
}

/** Returns the components that may have structure, scaled so that the noise edge is 1. */
function createScaledColumns(
  { components, librarySizes, rows }: ModalityComponents,
  cellCount: number,
): Column[] {
  const { spectrum, dimensions } = components;
  if (!spectrum) return [];
  const { scores, retainedCount } = selectSignals(components, spectrum, librarySizes);
  const scale = 1 / Math.sqrt(spectrum.noiseEdge);
  return Array.from({ length: Math.min(retainedCount, dimensions) }, (_, axis) => {
    // A cell with no counts in this modality keeps the score 0, which is the mean.
    const column = new Float32Array(cellCount);
    rows.forEach((row, index) => (column[row] = scale * scores.values[index * dimensions + axis]));
    return column;
  });
}

/** Computes the principal components of `columns`, so that structure shared by modalities lies on one axis. */
function computeJointComponents(columns: Column[], componentCount: number): Components {
  const [size, cellCount] = [columns.length, columns[0].length];
  const covariance = new Float64Array(size * size);
  for (let j = 0; j < size; j++) {
    for (let k = j; k < size; k++)
      covariance[j * size + k] = computeCovariance(columns[j], columns[k]);
  }
  const { values: eigenvalues, vectors } = decomposeSymmetric(covariance, size);
  const dimensions = Math.min(size, componentCount);
  const values = new Float32Array(cellCount * dimensions);
  const point = new Float64Array(size);
  for (let row = 0; row < cellCount; row++) {
    for (let j = 0; j < size; j++) point[j] = columns[j][row];
    for (let axis = 0; axis < dimensions; axis++) {
      let score = 0;
      for (let j = 0; j < size; j++) score += vectors[axis * size + j] * point[j];
      values[row * dimensions + axis] = score;
    }
  }
  // `selectSignals` has already accounted for depth and closure in each modality.
  const spectrum = {
    variances: eigenvalues.slice(0, dimensions),
    noiseEdge: 1,
    isDepthDependent: true,
    closureCosines: new Float64Array(dimensions),
  };
  return { dimensions, values, spectrum };
}

/**
 * Noise has the same scale in every modality, so each contributes to distances in proportion to its
 * entry in `signalVariances`. `components` is null if no modality after the first has structure.
 */
export const combineModalitiesTask = defineTask(
  'combineModalities',
  ({
    modalities,
    componentCount,
  }: {
    modalities: ModalityComponents[];
    componentCount: number;
  }) => {
    const cellCount = modalities[0].rows.length;
    const scaled = modalities.map(modality => createScaledColumns(modality, cellCount));
    const signalVariances = scaled.map(columns =>
      sum(columns, column => Math.max(computeVariance(column) - 1, 0)),
    );
    // Components below the edge are mostly noise, so only the most informative modality supplies them.
    const strongest = maxIndex(signalVariances);
    const selected = scaled.map((columns, index) =>
      columns.filter(column => index === strongest || computeVariance(column) > EDGE_MARGIN),
    );
    const isJoint = selected.slice(1).some(columns => columns.length > 0);
    return {
      components: isJoint ? computeJointComponents(selected.flat(), componentCount) : null,
      signalVariances,
    };
  },
);
