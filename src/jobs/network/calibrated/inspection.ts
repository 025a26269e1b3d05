// The task that reads the genes of the final modules in the discovery sample, for checks and edges.
import { max, sum } from 'd3-array';
import { type Arena, padToLanes, withArena } from '../../../engine/core/kernels/arena';
import { kernels } from '../../../engine/core/kernels/wasm';
import { range } from '../../../engine/core/matrix/csr';
import { Random } from '../../../engine/core/stats/random';
import { defineCellTask } from '../../../engine/execution/task';
import type { CountModel } from './count-model';
import {
  type DominantDonor,
  estimateDepthSlope,
  findDominantDonor,
  isDrivenByOneRow,
  isZeroFilled,
  measureStability,
} from './module-checks';
import { findModuleEdges, type ModuleEdges } from './module-edges';
import { combineCodes } from './strata';
import { combineRows, convertTile, forEachCountTile, type Tile, TILE_ROWS } from './tiles';

/** Edges end at a module's genes of highest kME, which keeps their cost linear in its size. */
const MAX_HUB_COUNT = 100;
/** The checks on raw counts use this many genes of highest kME. */
const CORE_SIZE = 20;
const MIN_DONOR_FOLDS = 4;
const ROW_FOLD_COUNT = 16;

export interface InspectionInput {
  /** The genes of `model` and `parameters` are those of each module in turn. */
  readonly model: CountModel;
  readonly parameters: Float32Array;
  readonly weights: Float32Array[];
  /** By row: its donor, or -1. */
  readonly donors: Int32Array;
  /** By row: the log of its library size per cell. */
  readonly logDepths: Float64Array;
  readonly edgeCount: number;
  readonly seed: number;
}

export interface ModuleInspection extends ModuleEdges {
  /** The reason to discard the module, if any. */
  readonly artifact: 'outlier' | 'zeroFilled' | null;
  readonly stability: number;
  /** The slope of the log of the module's fraction of the counts on log depth. */
  readonly depthSlope: number;
  readonly dominantDonor: DominantDonor;
}

/** The resampling unit of each row: its donor, or a random fold if there are few donors. */
function createFolds(donors: Int32Array, seed: number): Int32Array {
  const { codes, firstRows } = combineCodes([donors]);
  if (firstRows.length >= MIN_DONOR_FOLDS) return codes;
  return new Random(seed).shuffle(codes.map((_, row) => row % ROW_FOLD_COUNT));
}

/** Accumulates the statistics of the module whose genes start at `firstGene`. */
function createInspector(
  arena: Arena,
  input: InspectionInput,
  folds: Int32Array,
  weights: Float32Array,
  firstGene: number,
) {
  const { model, donors, edgeCount, seed } = input;
  const size = weights.length;
  const genes = range(firstGene, firstGene + size);
  const hubCount = Math.min(size, MAX_HUB_COUNT);
  const width = padToLanes(hubCount);
  const [hubProducts, scores] = [arena.f32(padToLanes(size) * width), arena.f32(TILE_ROWS)];
  const [counts, rowCovariances] = [0, 1].map(() => new Float64Array(folds.length));
  const squares = new Float64Array(size);
  const foldProducts = Array.from({ length: max(folds)! + 1 }, () => new Float64Array(size));
  const coreGenes = genes.subarray(0, CORE_SIZE);
  const ones = { genes: coreGenes, values: new Float32Array(coreGenes.length).fill(1) };
  return {
    addCounts({ values, start, rowCount }: Tile): void {
      combineRows(values.ptr, TILE_ROWS, ones, scores.ptr);
      counts.set(scores.view.subarray(0, rowCount), start);
    },
    addResiduals({ values, start, rowCount }: Tile): void {
      combineRows(values.ptr, TILE_ROWS, { genes, values: weights }, scores.ptr);
      // The padding reads up to three rows past the module. Those products are not used.
      const first = values.at(firstGene * TILE_ROWS);
      kernels.addOuterProducts(first, padToLanes(size), first, width, TILE_ROWS, hubProducts.ptr);
      const residuals = values.view;
      for (let lane = 0; lane < rowCount; lane++) {
        const [score, products] = [scores.view[lane], foldProducts[folds[start + lane]]];
        let covariance = 0;
        for (let gene = 0; gene < size; gene++) {
          const residual = residuals[(firstGene + gene) * TILE_ROWS + lane];
          const product = residual * (score - weights[gene] * residual);
          products[gene] += product;
          squares[gene] += residual * residual;
          covariance += weights[gene] * product;
        }
        rowCovariances[start + lane] = covariance;
      }
    },
    summarize(): ModuleInspection {
      const rates = model.rates.map(stratumRates => sum(coreGenes, gene => stratumRates[gene]));
      const expected = counts.map((_, row) => model.sizeFactors[row] * rates[model.strata[row]]);
      const foldSizes = new Float64Array(foldProducts.length);
      folds.forEach(
        (fold, row) => (foldSizes[fold] += model.rowWeights[row] * model.rowWeights[row]),
      );
      const outlier = isDrivenByOneRow(rowCovariances) ? 'outlier' : null;
      return {
        ...findModuleEdges(hubProducts.view, squares, { hubCount, width, edgeCount }),
        artifact: isZeroFilled(counts, expected) ? 'zeroFilled' : outlier,
        depthSlope: estimateDepthSlope(counts, expected, input.logDepths),
        stability: measureStability(foldProducts, foldSizes, seed),
        dominantDonor: findDominantDonor(rowCovariances, donors),
      };
    },
  };
}

export const inspectModules = defineCellTask('inspectModules', (input: InspectionInput, counts) =>
  withArena(arena => {
    const folds = createFolds(input.donors, input.seed);
    let geneCount = 0;
    const inspectors = input.weights.map(weights =>
      createInspector(arena, input, folds, weights, (geneCount += weights.length) - weights.length),
    );
    const parameters = arena.f32(input.parameters);
    forEachCountTile({ counts, rows: range(0, counts.rows), model: input.model }, tile => {
      for (const inspector of inspectors) inspector.addCounts(tile);
      convertTile(tile, parameters);
      for (const inspector of inspectors) inspector.addResiduals(tile);
    });
    return inspectors.map(inspector => inspector.summarize());
  }),
);
