// The task that scores each gene's nearby peaks against matched background peaks.
import { sum } from 'd3-array';
import { type Arena, type Block, padToLanes, withArena } from '../../engine/core/kernels/arena';
import { kernels } from '../../engine/core/kernels/wasm';
import type { Counts } from '../../engine/core/matrix/csr';
import { defineTask } from '../../engine/execution/task';
import { addNullScore, createHistogram, getStratum } from './null-distribution';
import { getRowWidth, loadUnitRows, type MetacellSubset } from './profiles';

export interface LocusChunk {
  readonly subset: MetacellSubset;
  /** The rows of a `StateBasis`, and their weights. */
  readonly basis: Float32Array;
  readonly rowWeights: Float32Array;
  readonly isComponent: Uint8Array;
  readonly genes: Counts;
  readonly peaks: Counts;
  /** The abundance bin of each row of `peaks`. */
  readonly peakBins: Uint8Array;
  /** For each gene, the first of its rows in `peaks` and their number. */
  readonly firstPeaks: Int32Array;
  readonly peakCounts: Int32Array;
  /** Peaks far from every gene of the chunk, ordered by bin and randomly within a bin. */
  readonly background: Counts;
  /** The first row of each bin in `background`, and then the number of rows. */
  readonly binOffsets: Int32Array;
}

export interface LocusScores {
  readonly correlations: Float32Array;
  readonly zScores: Float32Array;
  readonly strata: Uint8Array;
  /** Increases with the peak's abundance, and the fraction of the gene's variance that states explain. */
  readonly powerIndices: Float32Array;
  readonly histogram: Float64Array;
}

/** A row with a smaller squared length after regression is explained by the covariates. */
const MIN_RESIDUAL_VARIANCE = 1e-4;

/** Each row's coordinates in `basis`, and its inverse length without the rows of weight 0 (0 if nothing remains). */
function projectRows(
  arena: Arena,
  rows: Block<Float32Array>,
  basis: Block<Float32Array>,
  rowWeights: Float32Array,
) {
  const width = basis.length / rowWeights.length;
  const [rowCount, rank] = [rows.length / width, basis.length / width];
  const coordinates = arena.f32(rowCount * rank);
  kernels.multiplyTransposed(rows.ptr, rowCount, basis.ptr, rank, width, coordinates.ptr);
  const { view } = coordinates;
  const scales = new Float32Array(rowCount).map((_, row) => {
    let variance = 1;
    for (let k = 0; k < rank; k++) if (rowWeights[k] === 0) variance -= view[row * rank + k] ** 2;
    return variance > MIN_RESIDUAL_VARIANCE ? 1 / Math.sqrt(variance) : 0;
  });
  return { coordinates, scales };
}

/** The mean, standard deviation and stratum of `products[offset + i] * scales[i]`, for `i` from `first` to `end - 1`. */
function fitBackground(
  products: Float32Array,
  offset: number,
  scales: Float32Array,
  first: number,
  end: number,
) {
  let [total, squareSum, cubeSum] = [0, 0, 0];
  for (let i = first; i < end; i++) {
    const value = products[offset + i] * scales[i];
    total += value;
    squareSum += value * value;
    cubeSum += value * value * value;
  }
  const mean = total / (end - first);
  const variance = squareSum / (end - first) - mean * mean;
  const sd = variance > 1e-12 ? Math.sqrt(variance) : NaN;
  const thirdMoment = cubeSum / (end - first) - 3 * mean * variance - mean * mean * mean;
  return { mean, sd, stratum: getStratum(thirdMoment / (variance * sd) || 0) };
}

/**
 * Half of each bin's background standardizes the gene's products with peaks. The other half is scored as
 * nearby peaks are, and gives the null distribution of the z-scores.
 */
export const scoreLoci = defineTask('scoreLoci', (chunk: LocusChunk): LocusScores =>
  withArena(arena => {
    const { subset, rowWeights, peakBins, firstPeaks, peakCounts, binOffsets } = chunk;
    const width = getRowWidth(subset);
    const basis = arena.f32(chunk.basis);
    const rank = basis.length / width;
    const [genes, peaks, background] = [chunk.genes, chunk.peaks, chunk.background].map(profiles =>
      loadUnitRows(arena, profiles, subset),
    );
    const peakScales = projectRows(arena, peaks, basis, rowWeights).scales;
    const backgroundScales = projectRows(arena, background, basis, rowWeights).scales;

    // Rows of weight 0 vanish from the weighted genes, so the peaks need only be rescaled.
    const { coordinates } = projectRows(arena, genes, basis, rowWeights);
    const stateFractions = new Float32Array(chunk.genes.rows).map((_, gene) =>
      sum(
        chunk.isComponent,
        (isComponent, k) => isComponent * coordinates.view[gene * rank + k] ** 2,
      ),
    );
    coordinates.view.set(coordinates.view.map((value, i) => value * (rowWeights[i % rank] - 1)));
    const weightedGenes = arena.f32(genes.copy());
    for (let gene = 0; gene < chunk.genes.rows; gene++) {
      kernels.combineRows(
        basis.ptr,
        rank,
        width,
        coordinates.at(gene * rank),
        weightedGenes.at(gene * width),
      );
    }
    const [geneCount, backgroundCount] = [genes.length / width, background.length / width];
    const products = arena.f32(geneCount * backgroundCount);
    kernels.multiplyTransposed(
      weightedGenes.ptr,
      geneCount,
      background.ptr,
      backgroundCount,
      width,
      products.ptr,
    );

    const pairCount = peakCounts.reduce((total, count) => total + count, 0);
    const scores = {
      correlations: new Float32Array(pairCount),
      zScores: new Float32Array(pairCount),
      strata: new Uint8Array(pairCount),
      powerIndices: new Float32Array(pairCount),
      histogram: createHistogram(),
    };
    const genePair = arena.f32(2 * width);
    const nearby = arena.f32(2 * padToLanes(chunk.peaks.rows));
    const productValues = products.view;
    for (let gene = 0, pair = 0; gene < chunk.genes.rows; gene++) {
      const offset = gene * backgroundCount;
      const fits = Array.from(binOffsets.subarray(1), (end, bin) => {
        const middle = (binOffsets[bin] + end) >> 1;
        const fit = fitBackground(productValues, offset, backgroundScales, binOffsets[bin], middle);
        for (let i = middle; i < end && fit.sd > 0; i++) {
          const z = (productValues[offset + i] * backgroundScales[i] - fit.mean) / fit.sd;
          addNullScore(scores.histogram, fit.stratum, z);
        }
        return fit;
      });
      genePair.view.set(genes.view.subarray(gene * width, (gene + 1) * width));
      genePair.view.set(weightedGenes.view.subarray(gene * width, (gene + 1) * width), width);
      const first = firstPeaks[gene] & ~3;
      const rowCount = padToLanes(firstPeaks[gene] + peakCounts[gene]) - first;
      kernels.multiplyTransposed(
        genePair.ptr,
        2,
        peaks.at(first * width),
        rowCount,
        width,
        nearby.ptr,
      );
      for (
        let peak = firstPeaks[gene];
        peak < firstPeaks[gene] + peakCounts[gene];
        peak++, pair++
      ) {
        const { mean, sd, stratum } = fits[peakBins[peak]];
        scores.correlations[pair] = nearby.view[peak - first];
        scores.zScores[pair] =
          (nearby.view[rowCount + peak - first] * peakScales[peak] - mean) / sd;
        scores.strata[pair] = stratum;
        scores.powerIndices[pair] =
          stateFractions[gene] * Math.sqrt(peakBins[peak] + binOffsets.length / 4);
      }
    }
    return scores;
  }),
);
