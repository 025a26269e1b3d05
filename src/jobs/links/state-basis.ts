// The directions in metacell space that describe depth and cell state, and their weights in the test.
import { padToLanes, withArena } from '../../engine/core/kernels/arena';
import { log } from '../../engine/core/kernels/math';
import { kernels } from '../../engine/core/kernels/wasm';
import type { Counts } from '../../engine/core/matrix/csr';
import { Random } from '../../engine/core/stats/random';
import { defineTask } from '../../engine/execution/task';
import { getRowWidth, loadUnitRows, type MetacellSubset } from './profiles';
import type { Covariation } from './types';

interface BasisInput {
  readonly subset: MetacellSubset;
  /** Each modality's library size in every metacell. */
  readonly librarySizes: Float64Array[];
  /** The genes whose principal components describe the cell states. */
  readonly genes: Counts;
  readonly seed: number;
}

export interface StateBasis {
  /** Orthonormal rows: a constant, the log library sizes, then the principal components. */
  readonly rows: Float32Array;
  /** The singular value of each row. It is 0 for the constant, the library sizes and padding. */
  readonly singularValues: Float32Array;
  /** The largest singular value that uncorrelated genes would give. */
  readonly noiseEdge: number;
}

const MAX_COMPONENTS = 30;
const MIN_METACELLS_PER_COMPONENT = 6;
const MIN_GENES_PER_COMPONENT = 10;
const SUBSPACE_ITERATIONS = 8;
/** Between states, the weakest component has this many times the weight of a gene's remaining variation. */
const STATE_WEIGHT = 4;

/** Genes differ in their noise variance, which raises the edge by about this factor. */
const NOISE_EDGE_MARGIN = 1.15;

/** The Marchenko-Pastur edge of unit-length genes, without the variance of the components above it. */
function estimateNoiseEdge(
  singularValues: Float32Array,
  geneCount: number,
  metacellCount: number,
): number {
  const getEdge = (variance: number) =>
    NOISE_EDGE_MARGIN *
    Math.sqrt(Math.max(variance, 0)) *
    (1 + Math.sqrt(geneCount / metacellCount));
  let variance = 1;
  for (const value of singularValues) {
    if (value > getEdge(variance - (value * value) / geneCount))
      variance -= (value * value) / geneCount;
  }
  return getEdge(variance);
}

export const fitStateBasis = defineTask('fitStateBasis', (input: BasisInput): StateBasis =>
  withArena(arena => {
    const { subset, genes } = input;
    const width = getRowWidth(subset);
    const fixed = [
      new Float64Array(subset.size).fill(1),
      ...input.librarySizes.map(sizes =>
        sizes.filter((_, i) => subset.positions[i] >= 0).map(size => log(size)),
      ),
    ];
    const componentCount = Math.ceil(
      Math.min(
        MAX_COMPONENTS,
        subset.size / MIN_METACELLS_PER_COMPONENT,
        genes.rows / MIN_GENES_PER_COMPONENT,
      ),
    );
    const rowCount = fixed.length + componentCount;
    const basis = arena.f32(padToLanes(rowCount) * width);
    const random = new Random(input.seed);
    for (let row = 0; row < rowCount; row++) {
      basis.view.set(fixed[row] ?? fixed[0].map(() => random.normal()), row * width);
      kernels.orthonormalize(basis.ptr, row, width);
    }
    const dense = loadUnitRows(arena, genes, subset);
    const geneCount = padToLanes(genes.rows);
    const loadings = arena.f32(padToLanes(rowCount) * geneCount);
    for (let iteration = 0; iteration < SUBSPACE_ITERATIONS; iteration++) {
      kernels.multiplyTransposed(
        basis.ptr,
        padToLanes(rowCount),
        dense.ptr,
        geneCount,
        width,
        loadings.ptr,
      );
      basis.view.fill(0, fixed.length * width);
      for (let row = fixed.length; row < rowCount; row++) {
        kernels.combineRows(
          dense.ptr,
          geneCount,
          width,
          loadings.at(row * geneCount),
          basis.at(row * width),
        );
        kernels.orthonormalize(basis.ptr, row, width);
      }
    }
    const singularValues = new Float32Array(padToLanes(rowCount));
    for (let row = fixed.length; row < rowCount; row++) {
      const values = loadings.view.subarray(row * geneCount, (row + 1) * geneCount);
      singularValues[row] = Math.sqrt(values.reduce((sum, value) => sum + value * value, 0));
    }
    const noiseEdge = estimateNoiseEdge(singularValues, genes.rows, subset.size);
    return { rows: basis.copy(), singularValues, noiseEdge };
  }),
);

/**
 * The weight of each row of `basis` in a gene's profile, where all other directions have weight 1.
 * Rows of weight 0 are regressed out. Between states the components are amplified, which reduces
 * sampling noise, but the strongest ones less, because unlinked peaks follow those too.
 */
export function computeRowWeights(
  { singularValues, noiseEdge }: StateBasis,
  covariation: Covariation,
): Float32Array {
  const weakest = Math.min(...singularValues.filter(value => value > 0));
  return singularValues.map(value => {
    if (value === 0) return 0;
    if (covariation === 'within') return value > noiseEdge ? 0 : 1;
    return STATE_WEIGHT * Math.sqrt(weakest / value);
  });
}
