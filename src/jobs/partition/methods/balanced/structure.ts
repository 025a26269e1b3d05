import type { Components } from '../../../../engine/core/embedding/embed';
import type { EmbeddingOptions } from '../../../../engine/core/embedding/options';
import type { Embedding } from '../../../../engine/core/neighbors/points';
import type { JobContext } from '../../../../engine/execution/context';
import { defineTask } from '../../../../engine/execution/task';
import type { CellGroup } from '../../partitioner';
import { computeCoordinates } from './coordinates';
import { findMicroclusters, type Microclusters } from './microclusters';

const EMBEDDING_OPTIONS: EmbeddingOptions = {
  transform: 'damped',
  ranking: 'vst',
  featureCount: 2000,
  componentCount: 48,
};

/** The denoised coordinates and the microclusters of a set of cells. Neither depends on gamma. */
export interface PopulationStructure {
  readonly points: Embedding;
  readonly microclusters: Microclusters;
}

const computeCoordinatesTask = defineTask(
  'computeCoordinates',
  (input: { components: Components; librarySizes: Float64Array; seed: number }) =>
    computeCoordinates(input.components, input.librarySizes, input.seed),
);

export async function findStructure(
  context: JobContext,
  group: CellGroup,
): Promise<PopulationStructure> {
  const { librarySizes, seed } = group;
  const components = await group.getEmbedding(EMBEDDING_OPTIONS);
  const points = await context.run(computeCoordinatesTask, { components, librarySizes, seed });
  return { points, microclusters: await findMicroclusters(context, points, seed) };
}
