import { mean } from 'd3-array';
import { Embedder } from '../../engine/core/embedding/embed';
import { log1p } from '../../engine/core/kernels/math';
import type { Embedding2d } from '../../engine/core/matrix/embedding-2d';
import { type Factor, groupIndicesByCode } from '../../engine/core/matrix/factor';
import { computeCountStatistics } from '../../engine/core/preprocess/count-statistics';
import type { Modality } from '../../engine/core/preprocess/features';
import { TARGET_LIBRARY_SIZE } from '../../engine/core/preprocess/normalize';
import { computeSizeFactors } from '../../engine/core/preprocess/size-factors';
import type { JobContext } from '../../engine/execution/context';
import type { Job } from '../../engine/execution/job';
import { defineCellTask } from '../../engine/execution/task';
import { formatCount } from '../../engine/text';
import { computeMajority } from '../aggregate/majority';
import type { Verdict } from '../detect/types';
import type { Coloring, EmbeddingOutput } from './types';

interface EmbeddingInput {
  readonly color: string;
  readonly source:
    | { readonly labels: Factor; readonly colors: string[] | null }
    | { readonly values: Float64Array }
    | { readonly feature: number };
  readonly cellMap: Embedding2d | null;
  readonly metacells: Factor;
  readonly verdicts: Verdict[] | null;
  readonly modality: Modality;
  readonly seed: number;
}

const readFeatureTask = defineCellTask(
  'embedding/read feature',
  (feature: number, { rows, indptr, indices, values }): Float64Array =>
    new Float64Array(rows).map((_, row) => {
      const offset = indices.subarray(indptr[row], indptr[row + 1]).indexOf(feature);
      return offset < 0 ? 0 : values[indptr[row] + offset];
    }),
);

/** Returns the log-normalized expression of `feature`, which is NaN in a cell without counts. */
async function readExpression(
  context: JobContext,
  feature: number,
  modality: Modality,
): Promise<Float64Array> {
  const sizeFactors = await computeSizeFactors(
    context,
    await computeCountStatistics(context),
    modality,
  );
  const counts = new Float64Array(context.shape.cells);
  await context.scan(
    'Reading expression',
    readFeatureTask,
    () => feature,
    (block, cells) => counts.set(block, cells[0]),
  );
  return counts.map((count, cell) => log1p((TARGET_LIBRARY_SIZE * count) / sizeFactors[cell]));
}

async function createColoring(
  { color: name, source, modality }: EmbeddingInput,
  members: Int32Array[],
  context: JobContext,
): Promise<Coloring> {
  if ('labels' in source) {
    const { labels, colors } = source;
    const metacells = computeMajority(members, labels).labels.codes;
    return {
      name,
      type: 'category',
      cells: labels.codes,
      metacells,
      levels: labels.levels,
      colors,
    };
  }
  const isExpression = 'feature' in source;
  const cells = isExpression
    ? await readExpression(context, source.feature, modality)
    : source.values;
  const metacells = Float64Array.from(
    members,
    indices => mean(indices, cell => cells[cell]) ?? NaN,
  );
  return {
    name,
    type: isExpression ? 'expression' : 'number',
    cells,
    metacells,
    levels: [],
    colors: null,
  };
}

async function computeCellMap(
  { modality, seed }: EmbeddingInput,
  context: JobContext,
): Promise<Embedding2d> {
  const options = { modality, seed, embedding: null, excludedGenes: new Int32Array() };
  return new Embedder(context, await computeCountStatistics(context), options).getCellMap();
}

export const runEmbedding: Job<EmbeddingInput, EmbeddingOutput> = async (input, context) => {
  const { codes, levels } = input.metacells;
  const members = groupIndicesByCode(codes, levels.length);
  const size = Int32Array.from(members, cells => cells.length);
  const metacellCount = levels.length ? ` and ${formatCount(levels.length, 'metacell')}` : '';
  return {
    summary: `${formatCount(codes.length, 'cell')}${metacellCount}, colored by ${input.color}.`,
    notes: [],
    cellMap: input.cellMap ?? (await computeCellMap(input, context)),
    membership: codes,
    table: { metacell: levels, size, verdict: input.verdicts ?? undefined },
    coloring: await createColoring(input, members, context),
  };
};
