// Tests each gene against each module score, and re-estimates the weights of the scores.
import normalCdf from '@stdlib/stats-base-dists-normal-cdf';
import { mean } from 'd3-array';
import { log, pow } from '../../../engine/core/kernels/math';
import { range } from '../../../engine/core/matrix/csr';
import { groupIndicesByCode } from '../../../engine/core/matrix/factor';
import { adjustBenjaminiHochberg } from '../../../engine/core/stats/fdr';
import type { GeneProfile } from './gene-fit';
import {
  correlateLeavingOneOut,
  getGeneInflation,
  type ModuleFit,
  type ModuleProfile,
  type TestOptions,
  transformFisher,
} from './module-profile';
import { computeLogistic } from './vectors';

/** A module with fewer significant genes is discarded at once. */
const MIN_CORE_SIZE = 5;
/** A null gene joins any module with a probability of at most the FDR divided by this. */
const FAMILY_FACTOR = 10;
/** A member's fold change is at least this fraction of the module's, unless it is almost a hub. */
const MIN_RELATIVE_SLOPE = 0.4;
/** Correlations with the score, relative to the hubs': the lowest of a member, and almost a hub. */
const MIN_RELATIVE_CORRELATION = 0.25;
const HUB_RELATIVE_CORRELATION = 0.7;
/** The prior coefficient of variation of a member's correlation. */
const LOADING_VARIATION = 0.4;
const MIN_POSTERIOR = 0.1;
const HUB_COUNT = 10;

/** The departure of a null correlation from that of normal data with equal variances. */
export interface NullShape {
  /** The product of a gene's and a score's value is the skewness of their null correlation. */
  readonly geneSkewness: Float64Array;
  readonly scoreSkewness: number[];
  readonly sampleSizes: number[];
}

export interface Membership {
  /** By gene: the index of its module or -1, and its q-value in the closest module. */
  readonly labels: Int32Array;
  readonly qValues: Float64Array;
  /** By module: the new weights, which are null if it lost its genes, and its hubs' null inflation. */
  readonly modules: { weights: Float32Array | null; inflation: number }[];
}

/** The upper tail of a standardized gamma variable, by the Wilson-Hilferty transformation. */
function computeTailProbability(z: number, skewness: number): number {
  if (skewness < 1e-3) return normalCdf(-z, 0, 1);
  return normalCdf(-(6 / skewness) * (pow(1 + (skewness * z) / 2, 1 / 3) - 1) - skewness / 6, 0, 1);
}

/** The weight of a gene: its posterior mean loading over its unique variance. */
function estimateWeight(
  r: number,
  expected: number,
  variance: number,
  logPriorOdds: number,
  isMember: boolean,
) {
  const priorVariance = LOADING_VARIATION * LOADING_VARIATION * expected * expected;
  const total = variance + priorVariance;
  const deviation = r - expected;
  const logRatio =
    ((r * r) / variance - (deviation * deviation) / total - log(total / variance)) / 2;
  const posterior = Math.max(computeLogistic(logRatio + logPriorOdds), isMember ? 0.5 : 0);
  const loading = (r * priorVariance + expected * variance) / total;
  return posterior < MIN_POSTERIOR
    ? 0
    : (posterior * loading) / (1 - Math.min(loading * loading, 0.5));
}

/** Each gene's module of highest correlation, or -1 if its effect there is too small. */
function findClosestModules(profiles: ModuleProfile[], { sensitivity }: GeneProfile): Int32Array {
  return range(0, sensitivity.length).map(gene => {
    let closest = 0;
    for (let module = 1; module < profiles.length; module++) {
      if (profiles[module].correlations[gene] > profiles[closest].correlations[gene])
        closest = module;
    }
    const { correlations, slope, hub } = profiles[closest];
    const required = Math.min(
      MIN_RELATIVE_SLOPE * slope * sensitivity[gene],
      HUB_RELATIVE_CORRELATION * hub,
    );
    return correlations[gene] > Math.max(required, MIN_RELATIVE_CORRELATION * hub, 0)
      ? closest
      : -1;
  });
}

/** Assigns genes to the modules of `fits`, which must not be empty, with FDR control in each. */
export function assignGenes(
  fits: ModuleFit[],
  genes: GeneProfile,
  options: TestOptions,
  nullShape?: NullShape,
): Membership {
  const { fdr, testCount, sampleSize, residualFraction } = options;
  const geneCount = genes.sensitivity.length;
  const profiles = fits.map(fit => correlateLeavingOneOut(fit, genes, options));
  const labels = new Int32Array(geneCount).fill(-1);
  const qValues = new Float64Array(geneCount).fill(1);
  const candidatesByModule = groupIndicesByCode(findClosestModules(profiles, genes), fits.length);
  const modules = candidatesByModule.map((candidates, module) => {
    const { correlations, slope, coherence, inflation } = profiles[module];
    const rowCount = Math.min(
      sampleSize,
      residualFraction * (nullShape?.sampleSizes[module] ?? Infinity),
    );
    const getInflation = (gene: number) => getGeneInflation(gene, inflation, genes, options);
    const getPrecision = (gene: number) => Math.max(rowCount - 3, 0) / getInflation(gene);
    const pValues = Float64Array.from(candidates, gene =>
      computeTailProbability(
        transformFisher(correlations[gene]) * Math.sqrt(getPrecision(gene)),
        nullShape
          ? (nullShape.geneSkewness[gene] * nullShape.scoreSkewness[module]) /
              Math.sqrt(residualFraction)
          : 0,
      ),
    );
    // The genes that are not candidates count as tests with p = 1.
    const adjusted = adjustBenjaminiHochberg(pValues.map(p => (p * testCount) / pValues.length));
    candidates.forEach((gene, i) => {
      qValues[gene] = Math.min(Math.max(adjusted[i], FAMILY_FACTOR * fits.length * pValues[i]), 1);
    });
    const members = candidates.filter(gene => qValues[gene] < fdr);
    if (members.length < MIN_CORE_SIZE) return { weights: null, inflation };
    for (const gene of members) labels[gene] = module;
    const weights = new Float32Array(geneCount);
    const logPriorOdds = log(members.length / geneCount);
    for (const gene of candidates) {
      // Members share either the fold change of the module or its fraction of their biological variance.
      const ceiling = Math.sqrt(genes.reliability[gene]);
      const expected = Math.min(
        Math.max(slope * genes.sensitivity[gene], coherence * ceiling),
        ceiling,
      );
      weights[gene] = estimateWeight(
        correlations[gene],
        Math.max(expected, 1e-3),
        1 / getPrecision(gene),
        logPriorOdds,
        labels[gene] === module,
      );
    }
    const hubs = members.sort((a, b) => correlations[b] - correlations[a]).subarray(0, HUB_COUNT);
    return { weights, inflation: mean(hubs, getInflation)! };
  });
  return { labels, qValues, modules };
}
