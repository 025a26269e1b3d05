// Finds the modules of one group in a sample of its rows.
import { takeValues } from '../../../engine/core/matrix/arrays';
import { withArena } from '../../../engine/core/kernels/arena';
import { freeBuffers } from '../../../engine/core/matrix/buffers';
import { range } from '../../../engine/core/matrix/csr';
import { selectTopIndices } from '../../../engine/core/preprocess/features';
import type { JobContext } from '../../../engine/execution/context';
import { defineTask } from '../../../engine/execution/task';
import { createPoleSeeds, findComponents } from './components';
import { computeProductBands, loadCorrelations, type ProductBand } from './correlations';
import type { CountModel } from './count-model';
import { computeLogPriors } from './evidence';
import { fitGenes, type GeneFit } from './gene-fit';
import { searchResidualModules } from './local-search';
import { assignGenes } from './membership';
import type { TestOptions } from './module-profile';
import { projectGroups, summarizeProjection } from './projection';
import { type DiscoveryProblem, fitModule, isModuleSignificant, refineModules } from './refinement';
import { compressWeights, type SparseWeights } from './tiles';
import { selectQuantile } from './vectors';

/** Modules are seeded among this many genes. Any modeled gene can then join them. */
const MAX_DISCOVERY_GENES = 3072;
/** Each band of correlations reads all sampled rows, so more bands would gain little. */
const MAX_BANDS = 8;
const MAX_SEARCH_ROUNDS = 4;
/** Reliability is capped at this quantile, so that the search does not favor a few markers. */
const RELIABILITY_CAP_QUANTILE = 0.8;
/** The factor on the search prior of a gene that a module or an earlier search already holds. */
const VISITED_PRIOR = 0.135;

export interface DiscoveryInput {
  readonly model: CountModel;
  /** By gene: 1 if the user listed it, which gives it priority in discovery. */
  readonly isRequested: Uint8Array;
  readonly isAbundant: Uint8Array;
  readonly testOptions: Omit<TestOptions, 'sampleSize'>;
  /** The number of workers that are available for the correlations. */
  readonly workerCount: number;
  readonly seed: number;
}

export interface Discovery extends GeneFit {
  readonly modules: SparseWeights[];
}

function findModules(
  { matrix, genes, options }: Omit<DiscoveryProblem, 'logPriors'>,
  seed: number,
): Float32Array[] {
  const cap = selectQuantile(genes.reliability.slice(), RELIABILITY_CAP_QUANTILE);
  const priors = genes.reliability.map(reliability => Math.min(reliability, cap));
  const loadings = priors.map(Math.sqrt);
  const problem = { matrix, genes, options, logPriors: computeLogPriors(priors) };
  const components = findComponents(matrix, options.sampleSize, seed);
  const componentSeeds = components.flatMap(createPoleSeeds);
  let modules = refineModules(
    problem,
    componentSeeds.filter(weights => isModuleSignificant(problem, weights)),
  );
  const isVisited = new Uint8Array(matrix.geneCount);
  const markVisited = (weights: Float32Array): void =>
    weights.forEach((weight, gene) => (isVisited[gene] |= Number(weight > 0)));
  for (let round = 0; round < MAX_SEARCH_ROUNDS; round++) {
    modules.forEach(markVisited);
    const logPriors = computeLogPriors(
      priors.map((p, gene) => (isVisited[gene] ? VISITED_PRIOR * p : p)),
    );
    // A component near the noise edge can hold part of a weak module, so round 0 keeps them. Later
    // rounds remove them, because their diffuse correlations mask small modules.
    const fits = [...modules, ...(round > 0 ? components : [])].map(weights =>
      fitModule(matrix, weights),
    );
    const previousCount = modules.length;
    const seeds = searchResidualModules(matrix, fits, { loadings, logPriors }, options.sampleSize);
    if (seeds.length === 0) break;
    seeds.forEach(markVisited);
    modules = refineModules(problem, [...modules, ...seeds]);
    // A large gain suggests that more modules remain than one round has starts for.
    if (round > 0 && modules.length < previousCount + 3) break;
  }
  return modules;
}

interface SearchInput extends Pick<DiscoveryProblem, 'genes' | 'options'> {
  readonly bands: ProductBand[];
  readonly rowCount: number;
  readonly seed: number;
}

const searchModules = defineTask(
  'searchModules',
  ({ bands, rowCount, genes, options, seed }: SearchInput) =>
    withArena(arena => {
      const matrix = loadCorrelations(arena, bands, genes.reliability.length, rowCount);
      return findModules({ matrix, genes, options }, seed).map(compressWeights);
    }),
);

/** The counts of `context` are the sampled rows. */
export async function discoverModules(
  context: JobContext,
  { model, isRequested, isAbundant, testOptions, workerCount, seed }: DiscoveryInput,
): Promise<Discovery> {
  const rowCount = context.shape.cells;
  const fit = await fitGenes(context, model, isAbundant);
  const sampleSize = rowCount * fit.efficiency * testOptions.residualFraction;
  const options = { ...testOptions, sampleSize };
  const source = { model, parameters: fit.parameters };
  const priorities = Float64Array.from(fit.reliability, (value, gene) => value + isRequested[gene]);
  const selected = selectTopIndices(priorities, MAX_DISCOVERY_GENES).sort();
  const genes = {
    sensitivity: takeValues(fit.sensitivity, selected),
    reliability: takeValues(fit.reliability, selected),
    sizeErrorLoading: takeValues(fit.sizeErrorLoading, selected),
  };
  const bandCount = Math.min(workerCount, MAX_BANDS);
  const bands = await computeProductBands(context, source, selected, bandCount);
  const found = await context.run(searchModules, { bands, rowCount, genes, options, seed });
  freeBuffers(bands);
  if (found.length === 0) return { ...fit, modules: [] };
  const cores = found.map(core => ({ ...core, genes: takeValues(selected, core.genes) }));
  const [projection] = await projectGroups(context, [
    { ...source, rows: range(0, rowCount), modules: cores },
  ]);
  const { fits, nullShape } = summarizeProjection(projection, cores, rowCount);
  const { modules } = assignGenes(fits, fit, options, nullShape);
  return {
    ...fit,
    modules: modules.flatMap(({ weights }) => (weights ? [compressWeights(weights)] : [])),
  };
}
