import { median } from 'd3-array';
import { MetacellError } from '../../engine/errors';
import type { JobContext } from '../../engine/execution/context';
import type { Job } from '../../engine/execution/job';
import { defineTask } from '../../engine/execution/task';
import { formatCount } from '../../engine/text';
import { range } from '../../engine/core/matrix/csr';
import { type Factor, filterFactor, groupIndicesByCode } from '../../engine/core/matrix/factor';
import {
  computeCountStatistics,
  type CountStatistics,
} from '../../engine/core/preprocess/count-statistics';
import { Embedder } from '../../engine/core/embedding/embed';
import type { EmbedderInput } from '../../engine/core/embedding/options';
import { type Embedding, computeCentroid } from '../../engine/core/neighbors/points';
import {
  findNeighbors,
  findNeighborsInParallel,
  type Neighbors,
} from '../../engine/core/neighbors/search';
import { SEACELLS_EMBEDDING_OPTIONS } from '../partition/methods/seacells';
import {
  computeDiffusionSpace,
  DIFFUSION_NEIGHBOR_COUNT,
} from '../partition/methods/seacells/diffusion';
import type { CompactnessOutput } from './types';

export interface CompactnessInput extends EmbedderInput {
  readonly key: string;
  readonly metacells: Factor;
}

/**
 * Returns each metacell's sample variance averaged over the axes, and its distance to the nearest
 * other centroid.
 */
export function computeCompactnessAndSeparation(
  space: Embedding,
  members: Int32Array[],
): { compactness: Float64Array; separation: Float64Array } {
  const { dimensions, values } = space;
  const centroids = new Float32Array(members.length * dimensions);
  const compactness = Float64Array.from(members, (cells, metacell) => {
    const center = computeCentroid(space, cells);
    centroids.set(center, metacell * dimensions);
    let squares = 0;
    for (const cell of cells) {
      center.forEach((mean, d) => (squares += (values[cell * dimensions + d] - mean) ** 2));
    }
    return squares / (cells.length - 1) / dimensions;
  });
  const { distances } = findNeighbors({ dimensions, values: centroids }, 1);
  return { compactness, separation: compactness.map((_, metacell) => distances[metacell] ?? NaN) };
}

/** The diffusion coordinates of the non-empty `cells`. They do not depend on a partition. */
export interface DiffusionSpace {
  readonly cells: Int32Array;
  readonly points: Embedding;
}

const computeDiffusionSpaceTask = defineTask(
  'computeDiffusionSpace',
  (input: { neighbors: Neighbors; seed: number }) =>
    computeDiffusionSpace(input.neighbors, input.seed),
);

export async function createDiffusionSpace(
  context: JobContext,
  statistics: CountStatistics,
  input: EmbedderInput,
): Promise<DiffusionSpace> {
  const { seed } = input;
  const cells = range(0, context.shape.cells).filter(cell => statistics.librarySizes[cell] > 0);
  context.report({ stage: 'Embedding cells', fraction: 0 });
  const embedder = new Embedder(context, statistics, input);
  const embedding = await embedder.embed(cells, SEACELLS_EMBEDDING_OPTIONS, seed);
  const neighbors = await findNeighborsInParallel(context, embedding, DIFFUSION_NEIGHBOR_COUNT);
  return { cells, points: await context.run(computeDiffusionSpaceTask, { neighbors, seed }) };
}

export function computeMetacellCompactness(
  { cells, points }: DiffusionSpace,
  { codes, levels }: Factor,
): ReturnType<typeof computeCompactnessAndSeparation> {
  const pointCodes = cells.map(cell => codes[cell]);
  return computeCompactnessAndSeparation(points, groupIndicesByCode(pointCodes, levels.length));
}

export const compactness: Job<CompactnessInput, CompactnessOutput> = async (input, context) => {
  const statistics = await computeCountStatistics(context);
  const hasCounts = (cell: number) => statistics.librarySizes[cell] > 0;
  const { codes, levels } = filterFactor(input.metacells, hasCounts);
  if (statistics.cellCount < 2 || levels.length === 0) {
    throw new MetacellError(
      'Fewer than 2 cells have counts, or none of them has a metacell label. Select the raw counts with layer=.',
    );
  }
  const space = await createDiffusionSpace(context, statistics, input);
  const measures = computeMetacellCompactness(space, { codes, levels });
  const size = Int32Array.from(groupIndicesByCode(codes, levels.length), members => members.length);
  const formatMedian = (values: Float64Array) => median(values)?.toPrecision(3) ?? 'undefined';
  const emptyCount = context.shape.cells - statistics.cellCount;
  return {
    summary:
      `${formatCount(levels.length, 'metacell')}: median compactness ${formatMedian(measures.compactness)} ` +
      `(lower is better), median separation ${formatMedian(measures.separation)} (higher is better).`,
    notes:
      emptyCount > 0
        ? [`Excluded because they have no counts: ${formatCount(emptyCount, 'cell')}.`]
        : [],
    key: input.key,
    table: { metacell: levels, size, ...measures },
  };
};
