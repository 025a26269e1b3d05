import { withArena } from '../../../../engine/core/kernels/arena';
import { groupIndicesByCode } from '../../../../engine/core/matrix/factor';
import { Random } from '../../../../engine/core/stats/random';
import { type Embedding, selectRows } from '../../../../engine/core/neighbors/points';
import { bisectRecursively } from './bisect';
import { loadWeightedPoints } from './clustering';
import { mergeRegions, type Region } from './allocation';

/** Each cell is compared with every metacell of its chunk, so this bounds the work per cell. */
const MAX_CHUNK_METACELLS = 384;

/**
 * Splits a population into spatial chunks of whole microclusters, which are clustered in parallel.
 */
export function splitPopulation(
  population: Region,
  microclusters: readonly Region[],
  centers: Embedding,
  seed: number,
): Region[] {
  const memberRegions = population.microclusters.map(microcluster => microclusters[microcluster]);
  const chunkCount = Math.min(
    Math.ceil(population.depth / MAX_CHUNK_METACELLS),
    memberRegions.length,
  );
  if (chunkCount === 1) return [population];
  const labels = withArena(arena => {
    const points = selectRows(centers, Int32Array.from(population.microclusters));
    const depths = memberRegions.map(microcluster => microcluster.depth);
    return bisectRecursively(
      loadWeightedPoints(arena, points, depths),
      chunkCount,
      new Random(seed),
    );
  });
  return groupIndicesByCode(labels, chunkCount).map(members =>
    mergeRegions(Array.from(members, i => memberRegions[i])),
  );
}
