import { median, sum } from 'd3-array';
import { defineCellTask, defineTask } from '../../../../engine/execution/task';
import { withArena } from '../../../../engine/core/kernels/arena';
import { type Csr, range } from '../../../../engine/core/matrix/csr';
import { deriveSeed, Random } from '../../../../engine/core/stats/random';
import { type Embedding, selectRows } from '../../../../engine/core/neighbors/points';
import { type CellGroup, getMetacellCount, type Partitioner, type Study } from '../../partitioner';
import { createRejectionSampler, createMatrixSampler } from './samplers';
import { growMetacells, type GrowthInput } from './grow';
import { splitIntoShards, type Shard } from './shards';
import { createCountCorrelation, createEmbeddingCosine, selectSubmatrix } from './similarities';

const growOnCountsTask = defineCellTask(
  'growOnCounts',
  (input: GrowthInput & { excludedGenes: Int32Array }, counts) =>
    withArena(arena =>
      growMetacells(
        input,
        createRejectionSampler(createCountCorrelation(arena, counts, input.excludedGenes)),
      ),
    ),
);

const growOnEmbeddingTask = defineTask(
  'growOnEmbedding',
  (input: GrowthInput & { embedding: Embedding }) =>
    growMetacells(input, createRejectionSampler(createEmbeddingCosine(input.embedding))),
);

const growOnMatrixTask = defineTask('growOnMatrix', (input: GrowthInput & { similarity: Csr }) =>
  growMetacells(input, createMatrixSampler(input.similarity)),
);

/**
 * A cell is unassigned if its library size is at least that of this many metacells of median cells.
 */
const OUTLIER_DEPTH = 1.5;

/**
 * Algorithm 2: the metacell count is proportional to the group's depth, so all groups share one
 * target.
 */
function allocateByDepth(
  { librarySizes }: CellGroup,
  gamma: number,
  meanLibrarySize: number,
): Shard {
  const cellCount = librarySizes.length;
  const getCountForDepth = (depth: number) =>
    Math.min(cellCount, getMetacellCount(depth / meanLibrarySize, gamma));
  const limit =
    (OUTLIER_DEPTH * median(librarySizes)! * cellCount) / getCountForDepth(sum(librarySizes));
  const indices = range(0, cellCount).filter(index => librarySizes[index] < limit);
  const metacellCount = getCountForDepth(sum(indices, index => librarySizes[index]));
  return { indices, metacellCount: Math.min(metacellCount, indices.length) };
}

function allocateBySize({ cells }: CellGroup, gamma: number): Shard {
  return { indices: range(0, cells.length), metacellCount: getMetacellCount(cells.length, gamma) };
}

async function growShard(
  group: CellGroup,
  { context, options }: Study,
  shard: Shard,
  weights: Float64Array,
): Promise<Int32Array> {
  const { indices, metacellCount } = shard;
  if (metacellCount === 1 || indices.length < 2) return new Int32Array(indices.length);
  const cells = indices.map(index => group.cells[index]);
  const growth: GrowthInput = {
    librarySizes: Float64Array.from(indices, index => group.librarySizes[index]),
    weights: Float64Array.from(indices, index => weights[index]),
    metacellCount,
    seed: deriveSeed(group.seed, [indices[0]]),
  };
  if (options.similarity) {
    return context.run(growOnMatrixTask, {
      ...growth,
      similarity: selectSubmatrix(options.similarity, cells),
    });
  }
  if (options.embedding) {
    return context.run(growOnEmbeddingTask, {
      ...growth,
      embedding: selectRows(options.embedding, cells),
    });
  }
  return context.runOnCells(growOnCountsTask, cells, {
    ...growth,
    excludedGenes: options.excludedGenes,
  });
}

async function partitionGroup(group: CellGroup, study: Study, gamma: number): Promise<Int32Array> {
  const { context, options, meanLibrarySize } = study;
  const { librarySizes } = group;
  const isPrimary = options.variant === 'primary';
  const weights = isPrimary ? librarySizes.map(() => 1) : librarySizes;
  const fullShard = isPrimary
    ? allocateBySize(group, gamma)
    : allocateByDepth(group, gamma, meanLibrarySize);
  // Sharding would remove most entries of a sparse similarity, and that path loads no counts.
  const shards = options.similarity
    ? [fullShard]
    : splitIntoShards(fullShard, weights, new Random(group.seed));
  const grow = (shard: Shard) => growShard(group, study, shard, weights);
  const shardLabels =
    shards.length > 1
      ? await context.map('Building metacells', shards, grow)
      : [await grow(shards[0])];

  const labels = new Int32Array(librarySizes.length).fill(-1);
  let labelOffset = 0;
  shards.forEach(({ indices }, shard) => {
    indices.forEach((index, i) => (labels[index] = labelOffset + shardLabels[shard][i]));
    labelOffset += indices.length;
  });
  return labels;
}

/** LSMetacell: metacells of equal library size, or of equal cell count in the primary variant. */
export const lsmetacell: Partitioner = {
  unassignedReasons: [
    `their library size is at least that of ${OUTLIER_DEPTH} metacells of median cells`,
  ],
  prepareGroup: async (group, study) => gamma => partitionGroup(group, study, gamma),
};
