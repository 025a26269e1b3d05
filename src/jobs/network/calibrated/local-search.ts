// Seeds of weak modules, which have no principal component above the noise: a local search from
// many genes, in the correlations that the known modules do not explain.
import { takeValues } from '../../../engine/core/matrix/arrays';
import { type Arena, padToLanes, withArena } from '../../../engine/core/kernels/arena';
import { exp } from '../../../engine/core/kernels/math';
import { kernels } from '../../../engine/core/kernels/wasm';
import { selectTopIndices } from '../../../engine/core/preprocess/features';
import { dot } from '../eigengene';
import type { CorrelationMatrix } from './correlations';
import { measureEvidence, MIN_EVIDENCE } from './evidence';
import type { ModuleFit } from './module-profile';
import { combineRows, type SparseWeights } from './tiles';
import { addValues, computeLogistic, findLargestIndices, scatterValues } from './vectors';

const START_COUNT = 128;
const MAX_ITERATIONS = 7;
/** The genes that vote in an iteration, and the genes from which the final set is taken. */
const ACTIVE_SIZE = 32;
const MAX_SET_SIZE = 60;
/** The expected z-score of a typical member with one other member, and with the active set. */
const PAIR_SIGNAL = 1.5;
const SET_SIGNAL = 3;
/** Pair z-scores are capped, so that a few tightly correlated genes do not attract every start. */
const MAX_PAIR_Z = 4.5;
const MIN_UNEXPLAINED_VARIANCE = 0.05;
/** A set is a duplicate if better sets hold this fraction of its genes. */
const MAX_OVERLAP = 0.3;

export interface SearchPrior {
  /** By gene: its expected loading, up to a common factor. */
  readonly loadings: Float32Array;
  /** By gene: the log probability that a member of a new module is this gene. */
  readonly logPriors: Float32Array;
}

/** Each gene's covariance with the orthonormalized scores, by Gram-Schmidt. */
function computeFactorLoadings(fits: ModuleFit[]): Float32Array[] {
  const factors: Float32Array[] = [];
  for (const { weights, covariances } of fits) {
    const loadings = covariances.slice();
    for (const factor of factors) addValues(loadings, factor, -dot(weights, factor));
    const variance = dot(weights, loadings);
    if (variance < 1e-3 * dot(weights, covariances)) continue;
    factors.push(loadings.map(value => value / Math.sqrt(variance)));
  }
  return factors;
}

/** The partial correlations given the scores of `fits`, and each gene's merit as a start. */
function removeModules(
  arena: Arena,
  { geneCount, size, values }: CorrelationMatrix,
  fits: ModuleFit[],
  priors: Float32Array,
  sampleSize: number,
) {
  const factors = computeFactorLoadings(fits);
  const width = padToLanes(factors.length + 1);
  const partial = arena.f32(size * size);
  const loadings = arena.f32(size * width);
  const [scales, paddedPriors, energies] = [0, 1, 2].map(() => arena.f32(size));
  paddedPriors.view.set(priors);
  for (let gene = 0; gene < geneCount; gene++) {
    const row = factors.map(factor => factor[gene]);
    loadings.view.set(row, gene * width);
    scales.view[gene] = 1 / Math.sqrt(Math.max(1 - dot(row, row), MIN_UNEXPLAINED_VARIANCE));
  }
  kernels.multiplyTransposed(loadings.ptr, size, loadings.ptr, size, width, partial.ptr);
  const standardError = 1 / Math.sqrt(sampleSize);
  kernels.computePartialCorrelations(
    values.ptr,
    partial.ptr,
    size,
    scales.ptr,
    MAX_PAIR_Z * standardError,
    standardError,
    paddedPriors.ptr,
    energies.ptr,
  );
  return { partial, energies: energies.copy(0, geneCount) };
}

/** Keeps the sets that pass `MIN_EVIDENCE` and do not repeat a better set. */
function selectDistinctSets(sets: { evidence: number; genes: Int32Array }[]): Int32Array[] {
  const usedGenes = new Set<number>();
  return sets
    .filter(({ evidence }) => evidence > MIN_EVIDENCE)
    .sort((a, b) => b.evidence - a.evidence)
    .map(({ genes }) => genes)
    .filter(genes => {
      const isDistinct =
        genes.filter(gene => usedGenes.has(gene)).length < MAX_OVERLAP * genes.length;
      if (isDistinct) for (const gene of genes) usedGenes.add(gene);
      return isDistinct;
    });
}

/** Returns gene weights for each significant set that the modules of `fits` do not explain. */
export function searchResidualModules(
  matrix: CorrelationMatrix,
  fits: ModuleFit[],
  { loadings, logPriors }: SearchPrior,
  sampleSize: number,
): Float32Array[] {
  const { geneCount, size } = matrix;
  const priors = logPriors.map(logPrior => exp(logPrior));
  const typicalLoading = Math.sqrt(
    dot(
      priors,
      loadings.map(loading => loading * loading),
    ),
  );
  const logOdds = new Float32Array(geneCount);
  /** Sets `logOdds` of membership from z-scores, which are `sums` times `scale`. */
  const updateLogOdds = (sums: Float32Array, scale: number, signal: number): void => {
    for (let gene = 0; gene < geneCount; gene++) {
      const expected = (signal / typicalLoading) * loadings[gene];
      logOdds[gene] = expected * (scale * sums[gene] - expected / 2) + logPriors[gene];
    }
  };
  return withArena(arena => {
    const { partial, energies } = removeModules(arena, matrix, fits, priors, sampleSize);
    const sums = arena.f32(size);
    const ascendFrom = (start: number) => {
      updateLogOdds(partial.view.subarray(start * size), Math.sqrt(sampleSize), PAIR_SIGNAL);
      logOdds[start] = logOdds[findLargestIndices(logOdds, 1)[0]] + 1;
      let previousGenes = new Set<number>();
      for (let iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
        const genes = findLargestIndices(logOdds, ACTIVE_SIZE);
        if (genes.every(gene => previousGenes.has(gene))) break;
        previousGenes = new Set(genes);
        const median = logOdds[genes[genes.length >> 1]];
        const values = Float32Array.from(
          genes,
          g => loadings[g] * computeLogistic(logOdds[g] - median),
        );
        combineRows(partial.ptr, size, { genes, values }, sums.ptr);
        const variance =
          dot(values, values) + Math.max(dot(values, takeValues(sums.view, genes)), 0);
        updateLogOdds(sums.view, Math.sqrt(sampleSize / variance), SET_SIGNAL);
      }
      const genes = findLargestIndices(logOdds, MAX_SET_SIZE);
      const weights: SparseWeights = { genes, values: takeValues(loadings, genes) };
      const best = measureEvidence(partial.view, size, weights, logPriors, sampleSize);
      return { evidence: best.evidence, genes: genes.subarray(0, best.size) };
    };
    const merits = energies.map(
      (energy, g) => (energy * priors[g]) / loadings[g] / Math.sqrt(loadings[g]),
    );
    const sets = [];
    const isExplored = new Uint8Array(geneCount);
    for (const start of selectTopIndices(Float64Array.from(merits), geneCount)) {
      if (isExplored[start]) continue;
      const set = ascendFrom(start);
      // Starts inside a significant set would only find it again.
      if (set.evidence > MIN_EVIDENCE) for (const gene of set.genes) isExplored[gene] = 1;
      if (sets.push(set) === START_COUNT) break;
    }
    return selectDistinctSets(sets).map(genes =>
      scatterValues(takeValues(loadings, genes), genes, geneCount),
    );
  });
}
