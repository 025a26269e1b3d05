import { range } from 'd3-array';
import { log } from '../../engine/core/kernels/math';
import { createOrthonormalBasis } from '../../engine/core/stats/linear-model';
import type { Metacell } from './metacell';

const MAX_BLOCK_COUNT = 32;
const MIN_BLOCK_WIDTH = 2;
const MIN_COLUMNS_PER_COVARIATE = 2;

/** The squared coefficient of variation that limits the weight of abundant genes. */
const OVERDISPERSION = 0.02;

/**
 * Features of similar expression. A cell's depth shifts them all alike, so subtracting its mean
 * over the block removes the effect of depth.
 */
export interface FeatureBlock {
  /** Columns of `Observation.z`. */
  readonly columns: number[];
  /** Orthonormal vectors over `columns` that span the effects of depth, including the constant. */
  readonly basis: Float64Array[];
}

/**
 * Depth correction multiplies a cell's deviation from the data set mean by a function of its
 * original depth, and rounds the result. These covariates of a feature span both effects.
 */
function computeCorrectionCovariates(metacellMean: number, datasetMean: number): number[] {
  const variance = metacellMean + datasetMean + OVERDISPERSION * metacellMean * metacellMean;
  const deviation = (metacellMean - datasetMean) / Math.sqrt(variance);
  const level = log(datasetMean + 0.01);
  return [deviation, level, level * level, log(metacellMean + 0.01), deviation * level];
}

/** Divides the `selected` features into blocks of similar detection rate and total count. */
export function createFeatureBlocks(metacell: Metacell, selected: Int32Array): FeatureBlock[] {
  const { cellCount, space } = metacell;
  const [detections, totals] = [metacell.detectionCounts.view, metacell.featureMolecules.view];
  const sortedColumns = range(selected.length)
    .filter(column => space.split !== 'zero' || detections[selected[column]] < cellCount)
    .sort(
      (a, b) =>
        detections[selected[a]] - detections[selected[b]] ||
        totals[selected[a]] - totals[selected[b]],
    );
  const blockCount = Math.min(MAX_BLOCK_COUNT, Math.floor(sortedColumns.length / MIN_BLOCK_WIDTH));
  const getStart = (block: number) => Math.floor((block * sortedColumns.length) / blockCount);
  return range(blockCount).map(block => {
    const columns = sortedColumns.slice(getStart(block), getStart(block + 1));
    const rows = columns.map(column => {
      const feature = selected[column];
      if (!space.correctedMeans) return [1];
      const mean = totals[feature] / cellCount;
      return [1, ...computeCorrectionCovariates(mean, space.correctedMeans[feature])];
    });
    const covariateCount = Math.min(rows[0].length, columns.length / MIN_COLUMNS_PER_COVARIATE);
    const covariates = range(Math.floor(covariateCount)).map(k =>
      Float64Array.from(rows, row => row[k]),
    );
    return { columns, basis: createOrthonormalBasis(covariates) };
  });
}
