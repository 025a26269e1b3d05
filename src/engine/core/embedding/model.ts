import { defineCellTask } from '../../execution/task';
import { type Arena, Block, withArena } from '../kernels/arena';
import { kernels } from '../kernels/wasm';
import type { ArenaCsr } from '../matrix/arena-csr';
import type { Counts } from '../matrix/csr';
import type { Eigenpairs } from '../linalg/krylov';
import { computeClosureCosines, testDepthDependence, computeNoiseEdge } from './noise';
import { computePrincipalAxes, projectOnAxes } from './pca';
import { applyTransform, fitTransform, type Scaling, type Transform } from './transform';

/** The parameters that project a cell onto fitted components. */
export interface PcaModel {
  readonly features: Int32Array;
  readonly scaling: Scaling;
  readonly axes: Eigenpairs;
}

export interface FitOptions {
  readonly features: Int32Array;
  readonly weights: Float32Array;
  readonly transform: Transform;
  readonly componentCount: number;
  readonly seed: number;
}

/** The number of rows loaded with all their columns at once, which bounds memory. */
const CHUNK_ROWS = 128;

function loadFeatures(arena: Arena, counts: Counts, features: Int32Array): ArenaCsr {
  const { rows, columns } = counts;
  const featureIndices = arena.i32(columns);
  featureIndices.view.fill(-1);
  features.forEach((feature, featureIndex) => (featureIndices.view[feature] = featureIndex));
  // Each chunk is appended after the retained entries and compacted there, so the remaining
  // capacity is never written.
  const capacity = Math.min(counts.values.length, rows * features.length + CHUNK_ROWS * columns);
  const indptr = arena.i32(rows + 1);
  const chunkIndptr = arena.i32(CHUNK_ROWS + 1);
  const indices = new Block<Int32Array>(Int32Array, arena.scratch(4 * capacity), capacity);
  const values = new Block<Float32Array>(Float32Array, arena.scratch(4 * capacity), capacity);
  for (let firstRow = 0; firstRow < rows; firstRow += CHUNK_ROWS) {
    const rowCount = Math.min(CHUNK_ROWS, rows - firstRow);
    const [start, end] = [counts.indptr[firstRow], counts.indptr[firstRow + rowCount]];
    const entryOffset = indptr.view[firstRow];
    indices.view.set(counts.indices.subarray(start, end), entryOffset);
    values.view.set(counts.values.subarray(start, end), entryOffset);
    for (let row = 1; row <= rowCount; row++)
      chunkIndptr.view[row] = counts.indptr[firstRow + row] - start;
    kernels.keepColumns(
      chunkIndptr.ptr,
      indices.at(entryOffset),
      values.at(entryOffset),
      rowCount,
      featureIndices.ptr,
    );
    for (let row = 1; row <= rowCount; row++)
      indptr.view[firstRow + row] = entryOffset + chunkIndptr.view[row];
  }
  return { rows, columns: features.length, indptr, indices, values };
}

function projectCounts(model: PcaModel, counts: Counts, sizeFactors: Float64Array): Float32Array {
  return withArena(arena => {
    const featureCounts = loadFeatures(arena, counts, model.features);
    return projectOnAxes(
      applyTransform(arena, featureCounts, sizeFactors, model.scaling),
      model.axes,
    );
  });
}

/**
 * If `model2d` is set, the task also projects its cells with that model, which avoids a second
 * read.
 */
interface ProjectionInput {
  readonly sizeFactors: Float64Array;
  readonly model2d: PcaModel | null;
}

export const fitComponents = defineCellTask(
  'fitComponents',
  (
    {
      fitOptions,
      sizeFactors,
      model2d,
      needsScores,
    }: ProjectionInput & { fitOptions: FitOptions; needsScores: boolean },
    counts,
  ) => {
    const { features, weights, transform, componentCount, seed } = fitOptions;
    const scores2d = needsScores && model2d ? projectCounts(model2d, counts, sizeFactors) : null;
    return withArena(arena => {
      const featureCounts = loadFeatures(arena, counts, features);
      const isDepthDependent = testDepthDependence(featureCounts, sizeFactors);
      const { matrix, scaling } = fitTransform(
        arena,
        featureCounts,
        sizeFactors,
        transform,
        weights,
      );
      const axes = computePrincipalAxes(matrix, componentCount, seed);
      const spectrum = {
        variances: axes.values,
        noiseEdge: computeNoiseEdge(matrix),
        isDepthDependent,
        closureCosines: computeClosureCosines(axes, scaling),
      };
      return {
        model: { features, scaling, axes },
        scores: needsScores ? projectOnAxes(matrix, axes) : null,
        spectrum,
        scores2d,
      };
    });
  },
);

export const projectCells = defineCellTask(
  'projectCells',
  ({ model, sizeFactors, model2d }: ProjectionInput & { model: PcaModel }, counts) => ({
    scores: projectCounts(model, counts, sizeFactors),
    scores2d: model2d && projectCounts(model2d, counts, sizeFactors),
  }),
);
