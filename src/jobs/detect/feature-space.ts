import type { CountStatistics } from '../../engine/core/preprocess/count-statistics';
import {
  type Modality,
  selectFeatures,
  selectTopIndices,
} from '../../engine/core/preprocess/features';
import { computeFeatureWeights } from '../../engine/core/preprocess/normalize';
import type { FeatureSpace } from './metacell';
import type { Rule } from './types';

export interface FeatureOptions {
  /** The columns that the user chose, or null for the most variable. */
  readonly featureColumns: Int32Array | null;
  readonly n_features: number;
  readonly correlation: 'pearson' | 'spearman';
  readonly modality: Modality;
  /** The default is `calibrated`. */
  readonly rule?: Rule;
}

/** In deep binarized data the most frequent peaks are 1 in nearly all cells, so variance ranks them. */
function selectBinaryFeatures({ totals, cellCount }: CountStatistics, count: number): Int32Array {
  return selectTopIndices(
    totals.map(total => total * (cellCount - total)),
    count,
  );
}

export function createFeatureSpace(
  statistics: CountStatistics,
  { featureColumns, modality, n_features, correlation, rule = 'calibrated' }: FeatureOptions,
): FeatureSpace {
  const { isBinary } = statistics;
  const selected =
    featureColumns ??
    (isBinary && rule === 'calibrated'
      ? selectBinaryFeatures(statistics, n_features)
      : selectFeatures(statistics, modality, n_features));
  // Sorting makes the result independent of the order in which features were listed or ranked.
  const features = Int32Array.from(new Set(selected)).sort();
  const weights = computeFeatureWeights(statistics, modality, features);
  return {
    features,
    weights,
    spearman: correlation === 'spearman',
    split: isBinary ? 'zero' : modality === 'adt' ? 'none' : 'median',
    correctedMeans: null,
  };
}
