import { type Arena, type Block, padToLanes, withArena } from '../../engine/core/kernels/arena';
import { kernels } from '../../engine/core/kernels/wasm';
import { Random } from '../../engine/core/stats/random';
import { decomposeSymmetric } from '../../engine/core/linalg/symmetric-eigen';
import {
  createExpressionMatrix,
  getGeneRow,
  type ExpressionMatrix,
  type StandardizedExpression,
  computeUnitVectors,
} from './expression-matrix';

const MAX_STEPS = 120;
/** The relative residual at which float32 products stop improving an eigenvector. */
const TOLERANCE = 1e-7;

/** Copies the rows of `genes` to WebAssembly memory, padded by zero rows to a multiple of four. */
export function loadGenes(
  arena: Arena,
  profiles: ExpressionMatrix,
  genes: Int32Array,
): Block<Float32Array> {
  const block = arena.f32(padToLanes(genes.length) * profiles.width);
  const rows = block.view;
  genes.forEach((gene, i) => rows.set(getGeneRow(profiles, gene), i * profiles.width));
  return block;
}

export function dot(a: ArrayLike<number>, b: ArrayLike<number>): number {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += a[i] * b[i];
  return total;
}

function addScaled(sum: Float64Array, scale: number, term: Float64Array): void {
  for (let i = 0; i < sum.length; i++) sum[i] += scale * term[i];
}

/** The leading eigenvector of a symmetric operator, by Lanczos with full reorthogonalization. */
function computeLeadingEigenvector(
  size: number,
  multiply: (v: Float64Array) => Float64Array,
): Float64Array {
  const random = new Random(0);
  const basis: Float64Array[] = [];
  const diagonal: number[] = [];
  const norms: number[] = [];
  let next: Float64Array = new Float64Array(size).map(() => random.uniform() - 0.5);
  let norm = Math.sqrt(dot(next, next));
  for (let steps = 1; ; steps++) {
    for (let i = 0; i < size; i++) next[i] /= norm;
    basis.push(next);
    next = multiply(next);
    diagonal.push(dot(next, basis[steps - 1]));
    for (const vector of [...basis.slice(-2), ...basis])
      addScaled(next, -dot(next, vector), vector);
    norms.push((norm = Math.sqrt(dot(next, next))));

    const isExhausted =
      steps >= Math.min(size, MAX_STEPS) || norm <= TOLERANCE * Math.max(...diagonal);
    if (!isExhausted && steps % 4 !== 0) continue;
    const tridiagonal = new Float64Array(steps * steps);
    for (let i = 0; i < steps; i++) {
      tridiagonal[i * steps + i] = diagonal[i];
      if (i > 0) tridiagonal[(i - 1) * steps + i] = norms[i - 1];
    }
    const { values, vectors } = decomposeSymmetric(tridiagonal, steps);
    if (isExhausted || norm * Math.abs(vectors[steps - 1]) <= TOLERANCE * values[0]) {
      const leading = new Float64Array(size);
      basis.forEach((vector, i) => addScaled(leading, vectors[i], vector));
      return leading;
    }
  }
}

/** The loadings of `computeEigengene`, from the genes' Pearson correlations in padded rows. */
export function computeLoadings(
  correlations: Block<Float32Array>,
  geneCount: number,
): Float32Array {
  return withArena(arena => {
    const [vector, sum] = [arena.f32(geneCount), arena.f32(padToLanes(geneCount))];
    const multiply = (v: Float64Array): Float64Array => {
      vector.view.set(v);
      sum.view.fill(0);
      kernels.combineRows(correlations.ptr, geneCount, sum.length, vector.ptr, sum.ptr);
      return new Float64Array(sum.view.subarray(0, geneCount));
    };
    const leading = computeLeadingEigenvector(geneCount, multiply);
    const length = Math.sqrt(dot(leading, multiply(leading)));
    const sign = leading.reduce((total, value) => total + value) < 0 ? -1 : 1;
    return new Float32Array(leading.map(value => sign * length * value));
  });
}

export interface Eigengene {
  /** The first singular vector of the genes' z-scores, signed to agree with their mean. */
  readonly values: Float32Array;
  /** Each gene's Pearson correlation with it. */
  readonly loadings: Float32Array;
}

export function computeEigengene(scores: ExpressionMatrix, genes: Int32Array): Eigengene {
  return withArena(arena => {
    const { sampleCount, width } = scores;
    const rows = loadGenes(arena, scores, genes);
    const [vector, sum, loadings] = [arena.f32(width), arena.f32(width), arena.f32(genes.length)];
    const multiply = (v: Float64Array): Float64Array => {
      vector.view.set(v);
      kernels.projectAndSum(rows.ptr, genes.length, width, vector.ptr, loadings.ptr, sum.ptr);
      return new Float64Array(sum.view.subarray(0, sampleCount));
    };
    multiply(computeLeadingEigenvector(sampleCount, multiply));
    const sign = loadings.view.reduce((total, loading) => total + loading) < 0 ? -1 : 1;
    return {
      values: vector.view.subarray(0, sampleCount).map(value => sign * value),
      loadings: loadings.view.map(loading => sign * loading),
    };
  });
}

/** For each eigengene: its correlation with each of `genes` (kME). */
export function computeKme(
  { unitVectors: units, correlation }: StandardizedExpression,
  genes: Int32Array,
  eigengenes: Float32Array[],
): Float32Array[] {
  const profiles = createExpressionMatrix(padToLanes(eigengenes.length), units.sampleCount);
  eigengenes.forEach((values, i) => getGeneRow(profiles, i).set(values));
  return withArena(arena => {
    const size = padToLanes(genes.length);
    const left = arena.f32(computeUnitVectors(profiles, correlation).values);
    const right = loadGenes(arena, units, genes);
    const out = arena.f32(profiles.geneCount * size);
    kernels.multiplyTransposed(left.ptr, profiles.geneCount, right.ptr, size, units.width, out.ptr);
    return eigengenes.map((_, i) => out.copy(i * size, i * size + genes.length));
  });
}
