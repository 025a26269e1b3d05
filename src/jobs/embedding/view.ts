import type { JobView } from '../../figures/job-view';
import { createEmbeddingFigure } from '../partition/figures/embedding-data';
import type { EmbeddingOutput } from './types';

export const embeddingView: JobView<EmbeddingOutput> = {
  createFigures: ({ cellMap, membership, table, coloring }, limits) => [
    createEmbeddingFigure(cellMap, membership, table, limits, coloring),
  ],
  // The job only draws, so it adds nothing to the methods paragraph.
  describeMethods: () => '',
};
