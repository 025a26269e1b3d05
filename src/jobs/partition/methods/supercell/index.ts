import { defineTask } from '../../../../engine/execution/task';
import type { EmbeddingOptions } from '../../../../engine/core/embedding/options';
import { buildUnionGraph } from '../../../../engine/core/neighbors/graph';
import { findNeighbors } from '../../../../engine/core/neighbors/search';
import { getMetacellCount, type Partitioner } from '../../partitioner';
import { mapSpatialChunks } from '../spatial-chunks';
import type { Embedding } from '../../../../engine/core/neighbors/points';
import { cutTree, mergeTrees } from './tree';
import { runWalktrap } from './walktrap';

const EMBEDDING_OPTIONS: EmbeddingOptions = {
  transform: 'zscore',
  ranking: 'variance',
  featureCount: 1000,
  componentCount: 10,
};
const NEIGHBOR_COUNT = 4;

const buildMergeTreeTask = defineTask('walktrap', (embedding: Embedding) =>
  runWalktrap(buildUnionGraph(findNeighbors(embedding, NEIGHBOR_COUNT), () => 1, Math.max, 1)),
);

/** SuperCell (Bilous et al. 2022). All gammas cut the same tree, so the partitions are nested. */
export const supercell: Partitioner = {
  async prepareGroup(group, { context }) {
    const { cells } = group;
    const embedding = await group.getEmbedding(EMBEDDING_OPTIONS);
    const tree = mergeTrees(
      await mapSpatialChunks(context, embedding, chunk => context.run(buildMergeTreeTask, chunk)),
    );
    return async gamma => cutTree(tree, getMetacellCount(cells.length, gamma));
  },
};
