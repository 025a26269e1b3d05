// Alternates between module scores and their genes on a correlation matrix.
import { takeValues } from '../../../engine/core/matrix/arrays';
import { withArena } from '../../../engine/core/kernels/arena';
import { dot } from '../eigengene';
import type { CorrelationMatrix } from './correlations';
import { FINAL_PENALTY, measureEvidence, MIN_EVIDENCE } from './evidence';
import type { GeneProfile } from './gene-fit';
import { assignGenes } from './membership';
import type { ModuleFit, TestOptions } from './module-profile';
import { combineRows, compressWeights } from './tiles';
import { findLargestIndices } from './vectors';

const ITERATION_COUNT = 3;
/** Two modules are one if their latent factors correlate above this. */
const MAX_FACTOR_CORRELATION = 0.85;
const MAX_EVIDENCE_GENES = 100;

export interface DiscoveryProblem {
  readonly matrix: CorrelationMatrix;
  readonly genes: GeneProfile;
  readonly logPriors: Float32Array;
  readonly options: TestOptions;
}

export function fitModule(matrix: CorrelationMatrix, weights: Float32Array): ModuleFit {
  return withArena(arena => {
    const covariances = arena.f32(matrix.size);
    combineRows(matrix.values.ptr, matrix.size, compressWeights(weights), covariances.ptr);
    return { weights, covariances: covariances.copy(0, matrix.geneCount) };
  });
}

export function isModuleSignificant(
  { matrix, genes: profile, logPriors, options }: DiscoveryProblem,
  weights: Float32Array,
  { inflation = 1, penalty = 0 } = {},
): boolean {
  const genes = findLargestIndices(weights, MAX_EVIDENCE_GENES).filter(gene => weights[gene] > 0);
  const ranked = { genes, values: takeValues(weights, genes) };
  const sampleSize = options.sampleSize / inflation;
  const { evidence } = measureEvidence(
    matrix.values.view,
    matrix.size,
    ranked,
    logPriors,
    sampleSize,
    { penalty, nullLoadings: profile.sizeErrorLoading },
  );
  return evidence > MIN_EVIDENCE;
}

/** Drops each module whose factor repeats that of a more reliable module. */
function removeDuplicates(fits: ModuleFit[]): ModuleFit[] {
  const factors = fits.map(fit => {
    const { weights, covariances } = fit;
    const norm = dot(weights, weights);
    const sharedVariance = Math.max(dot(weights, covariances) - norm, 1e-9);
    // The covariances without each gene's unique variance, which would attenuate the correlation.
    const shared = covariances.map((covariance, gene) => {
      const loading = covariance - weights[gene];
      return covariance - weights[gene] * Math.max(1 - (loading * loading) / sharedVariance, 0.1);
    });
    const variance = Math.max(dot(weights, shared), 1e-9);
    return { fit, sparse: compressWeights(weights), shared, variance, strength: variance / norm };
  });
  const distinct: typeof factors = [];
  for (const factor of factors.sort((a, b) => b.strength - a.strength)) {
    const { genes, values } = factor.sparse;
    const isDuplicate = distinct.some(
      other =>
        dot(values, takeValues(other.shared, genes)) >
        MAX_FACTOR_CORRELATION * Math.sqrt(factor.variance * other.variance),
    );
    if (!isDuplicate) distinct.push(factor);
  }
  return distinct.map(({ fit }) => fit);
}

/** Returns the weights of the distinct, significant modules to which `seeds` converge. */
export function refineModules(problem: DiscoveryProblem, seeds: Float32Array[]): Float32Array[] {
  let modules = seeds.map(weights => ({ weights, inflation: 1 }));
  for (let iteration = 0; iteration < ITERATION_COUNT && modules.length > 0; iteration++) {
    const fits = removeDuplicates(modules.map(({ weights }) => fitModule(problem.matrix, weights)));
    modules = assignGenes(fits, problem.genes, problem.options).modules.flatMap(
      ({ weights, inflation }) => (weights ? [{ weights, inflation }] : []),
    );
  }
  return modules
    .filter(({ weights, inflation }) =>
      isModuleSignificant(problem, weights, { inflation, penalty: FINAL_PENALTY }),
    )
    .map(({ weights }) => weights);
}
