import { MetacellError } from '../../errors';
import type { Embedding } from '../neighbors/points';
import type { CountStatistics } from '../preprocess/count-statistics';
import { type Modality, selectFeatures } from '../preprocess/features';
import { computeFeatureWeights } from '../preprocess/normalize';
import type { FitOptions } from './model';
import { rankByLogVariance } from './ranking';
import type { Transform } from './transform';

/** The options of an RNA embedding. For ATAC, only `componentCount` applies. */
export interface EmbeddingOptions {
  readonly transform: Transform;
  /** Whether genes are ranked by Seurat's vst or by the variance of their log-normalized values. */
  readonly ranking: 'vst' | 'variance';
  readonly featureCount: number;
  readonly componentCount: number;
}

export const DEFAULT_EMBEDDING_OPTIONS: EmbeddingOptions = {
  transform: 'log',
  ranking: 'vst',
  featureCount: 2000,
  componentCount: 30,
};

/** The job inputs that determine every embedding of one counts matrix. */
export interface EmbedderInput {
  readonly modality: Modality;
  /** The modalities of a joint embedding. The first is `modality`, and each other one names a matrix. */
  readonly modalities?: readonly Modality[];
  /** The `use_rep` embedding of all cells, which replaces the principal components. */
  readonly embedding: Embedding | null;
  readonly excludedGenes: Int32Array;
  readonly seed: number;
}

const LSI_PEAK_COUNT = 20000;

/** Selects the features, from the statistics of all cells, and the transform for the modality. */
export function createFitOptions(
  statistics: CountStatistics,
  { modality, excludedGenes }: EmbedderInput,
  { transform, ranking, featureCount, componentCount }: EmbeddingOptions,
): Omit<FitOptions, 'seed'> {
  const isAtac = modality === 'atac';
  const ranked =
    modality === 'rna' && ranking === 'variance'
      ? rankByLogVariance(statistics, excludedGenes)
      : selectFeatures(statistics, modality, statistics.geneCount, excludedGenes);
  if (ranked.length === 0 && excludedGenes.length > 0)
    throw new MetacellError('exclude_genes contains every variable gene. Exclude fewer genes.');
  // If no gene varies, any one feature maps all cells to the same point.
  const features =
    ranked.length > 0
      ? ranked.slice(0, isAtac ? LSI_PEAK_COUNT : featureCount).sort()
      : Int32Array.of(0);
  const weights = computeFeatureWeights(statistics, modality, features);
  return { features, weights, transform: isAtac ? 'log' : transform, componentCount };
}
