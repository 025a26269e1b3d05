// Sums over rows from which every gene's correlation with every module score follows.
import { padToLanes, withArena } from '../../../engine/core/kernels/arena';
import { kernels } from '../../../engine/core/kernels/wasm';
import type { JobContext } from '../../../engine/execution/context';
import { dot } from '../eigengene';
import { createModelVisitor, defineGroupTask, scanGroups } from './group-scan';
import type { NullShape } from './membership';
import type { ModuleFit } from './module-profile';
import {
  combineRows,
  forEachResidualTile,
  type ResidualSource,
  type ScoringInput,
  type SparseWeights,
  TILE_ROWS,
} from './tiles';
import { addValues, scatterValues } from './vectors';

/** All fields are sums over rows, so the projections of blocks add. */
export interface Projection {
  /** By module and gene: score times residual. */
  readonly products: Float32Array[];
  /** By gene, interleaved: squared and cubed residuals. */
  readonly genePowers: Float64Array;
  /** By module: the cubed score, and the squared score times the row's mean squared residual. */
  readonly scoreCubes: Float64Array;
  readonly scoreNoise: Float64Array;
}

function createProjection(geneCount: number, moduleCount: number): Projection {
  return {
    products: Array.from({ length: moduleCount }, () => new Float32Array(geneCount)),
    genePowers: new Float64Array(2 * geneCount),
    scoreCubes: new Float64Array(moduleCount),
    scoreNoise: new Float64Array(moduleCount),
  };
}

function addProjection(total: Projection, block: Projection): void {
  total.products.forEach((products, module) => addValues(products, block.products[module]));
  addValues(total.genePowers, block.genePowers);
  addValues(total.scoreCubes, block.scoreCubes);
  addValues(total.scoreNoise, block.scoreNoise);
}

function projectResiduals(source: ResidualSource, modules: SparseWeights[]): Projection {
  const geneCount = source.model.columns.length;
  const [paddedGenes, paddedModules] = [padToLanes(geneCount), padToLanes(modules.length)];
  const { scoreCubes, scoreNoise } = createProjection(0, modules.length);
  return withArena(arena => {
    const scores = arena.f32(paddedModules * TILE_ROWS);
    const products = arena.f32(paddedGenes * paddedModules);
    const [genePowers, rowSquares] = [arena.f64(2 * geneCount), arena.f32(TILE_ROWS)];
    forEachResidualTile(source, ({ values: { ptr } }) => {
      rowSquares.view.fill(0);
      kernels.accumulatePowerSums(ptr, geneCount, TILE_ROWS, genePowers.ptr, rowSquares.ptr);
      modules.forEach((weights, module) => {
        combineRows(ptr, TILE_ROWS, weights, scores.at(module * TILE_ROWS));
        const [values, squares] = [scores.view, rowSquares.view];
        for (let row = 0; row < TILE_ROWS; row++) {
          const score = values[module * TILE_ROWS + row];
          scoreCubes[module] += score * score * score;
          scoreNoise[module] += (score * score * squares[row]) / geneCount;
        }
      });
      kernels.addOuterProducts(
        ptr,
        paddedGenes,
        scores.ptr,
        paddedModules,
        TILE_ROWS,
        products.ptr,
      );
    });
    const { view } = products;
    return {
      products: modules.map((_, module) =>
        new Float32Array(geneCount).map((_, gene) => view[gene * paddedModules + module]),
      ),
      genePowers: genePowers.copy(),
      scoreCubes,
      scoreNoise,
    };
  });
}

const projectRows = defineGroupTask('projectRows', (input: ScoringInput, counts, rows) =>
  projectResiduals({ ...input, counts, rows }, input.modules),
);

/** Projects the ascending `rows` of each group on its modules, in one pass over the counts. */
export async function projectGroups(
  context: JobContext,
  groups: (ScoringInput & { rows: Int32Array })[],
): Promise<Projection[]> {
  const projections = groups.map(({ model, modules }) =>
    createProjection(model.columns.length, modules.length),
  );
  const visitors = groups.flatMap(({ model, rows, parameters, modules }, i) =>
    modules.length === 0
      ? []
      : createModelVisitor(model, rows, { parameters, modules }, (block: Projection) =>
          addProjection(projections[i], block),
        ),
  );
  await scanGroups(context, 'Testing genes', projectRows, visitors);
  return projections;
}

export interface ProjectedModules {
  readonly fits: ModuleFit[];
  readonly nullShape: NullShape;
  /** By module and gene: the correlation of the residual with the score. */
  readonly kme: Float32Array[];
}

/** Converts the sums over `rowCount` rows to covariances. */
export function summarizeProjection(
  { products, genePowers, scoreCubes, scoreNoise }: Projection,
  modules: SparseWeights[],
  rowCount: number,
): ProjectedModules {
  const geneCount = genePowers.length / 2;
  const variances = new Float64Array(geneCount).map((_, gene) => genePowers[2 * gene] / rowCount);
  const weights = modules.map(({ genes, values }) => scatterValues(values, genes, geneCount));
  const scoreVariances = weights.map((w, module) => dot(w, products[module]) / rowCount);
  return {
    // As in a correlation matrix, a gene's covariance with itself counts as 1.
    fits: weights.map((w, module) => ({
      weights: w,
      covariances: products[module].map((sum, g) => sum / rowCount + (1 - variances[g]) * w[g]),
    })),
    nullShape: {
      geneSkewness: variances.map(
        (_, gene) => genePowers[2 * gene + 1] / rowCount / Math.sqrt(rowCount),
      ),
      scoreSkewness: scoreVariances.map(
        (v, module) => scoreCubes[module] / rowCount / v / Math.sqrt(v),
      ),
      sampleSizes: scoreVariances.map(
        (v, module) => (rowCount * rowCount * v) / scoreNoise[module],
      ),
    },
    kme: products.map((sums, module) =>
      sums.map((sum, g) => sum / rowCount / Math.sqrt(variances[g] * scoreVariances[module]) || 0),
    ),
  };
}
