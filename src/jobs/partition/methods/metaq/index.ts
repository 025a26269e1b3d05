import { bisectLeft } from 'd3-array';
import { concatenateArrays } from '../../../../engine/core/matrix/arrays';
import { type Embedding, selectRows } from '../../../../engine/core/neighbors/points';
import { mergeGroupLabels } from '../../labels';
import { type CellGroup, getMetacellCount, type Partitioner, type Study } from '../../partitioner';
import { validateCountInput } from '../count-input';
import { mapSpatialChunks } from '../spatial-chunks';
import { quantizeTask } from './codebook';
import { learnEmbedding } from './train';

/** One autoencoder serves all groups and gammas of a study. */
const models = new WeakMap<Study, { cells: Int32Array; embedding: Promise<Embedding> }>();

async function getGroupEmbedding(group: CellGroup, study: Study): Promise<Embedding> {
  if (!models.has(study)) {
    const cells = concatenateArrays(
      Int32Array,
      study.groups.map(({ cells }) => cells),
    ).sort();
    models.set(study, { cells, embedding: learnEmbedding(study, cells) });
  }
  const { cells, embedding } = models.get(study)!;
  return selectRows(
    await embedding,
    group.cells.map(cell => bisectLeft(cells, cell)),
  );
}

/** MetaQ (Li et al. 2025): each cell is assigned to the most similar code in an autoencoder's latent space. */
export const metaq: Partitioner = {
  async prepareGroup(group, study) {
    const { cells, seed } = group;
    const { context, options } = study;
    validateCountInput('metaq', options, ['rna', 'adt']);
    const splitGroup = async () =>
      mapSpatialChunks(context, await getGroupEmbedding(group, study), async chunk => chunk);
    let pendingChunks: ReturnType<typeof splitGroup> | undefined;
    return async gamma => {
      const metacellCount = getMetacellCount(cells.length, gamma);
      if (metacellCount === 1 || metacellCount === cells.length)
        return cells.map((_, index) => index % metacellCount);
      const chunks = await (pendingChunks ??= splitGroup());
      const labels = chunks.map(({ rows, result: embedding }) =>
        context.run(quantizeTask, {
          embedding,
          codeCount: getMetacellCount(rows.length, gamma),
          seed,
        }),
      );
      const parts = chunks.map(chunk => chunk.rows);
      return mergeGroupLabels(cells.length, parts, await Promise.all(labels)).codes;
    };
  },
};
