import { sum } from 'd3-array';
import { takeValues } from '../../engine/core/matrix/arrays';
import type { Components } from '../../engine/core/embedding/embed';
import { JointEmbedder } from '../../engine/core/embedding/joint';
import { DEFAULT_EMBEDDING_OPTIONS } from '../../engine/core/embedding/options';
import { range } from '../../engine/core/matrix/csr';
import { groupIndicesByCode } from '../../engine/core/matrix/factor';
import type { CountStatistics } from '../../engine/core/preprocess/count-statistics';
import { deriveSeed } from '../../engine/core/stats/random';
import type { JobContext } from '../../engine/execution/context';
import type { CellGroup, PartitionOptions, Study } from './partitioner';

/** Divides the non-empty cells by `options.groups`. */
export function createStudy(
  context: JobContext,
  statistics: CountStatistics,
  options: PartitionOptions,
  embedder = new JointEmbedder(context, statistics, options),
): Study {
  const { librarySizes } = statistics;
  const createGroup = (cells: Int32Array): CellGroup => {
    const seed = deriveSeed(options.seed, [cells[0], cells.length]);
    const embeddings = new Map<string, Promise<Components>>();
    return {
      cells,
      librarySizes: takeValues(librarySizes, cells),
      seed,
      getEmbedding: overrides => {
        const embeddingOptions = { ...DEFAULT_EMBEDDING_OPTIONS, ...overrides };
        const key = JSON.stringify(embeddingOptions);
        if (!embeddings.has(key))
          embeddings.set(key, embedder.embed(cells, embeddingOptions, seed));
        return embeddings.get(key)!;
      },
    };
  };
  const hasCounts = (cell: number) => librarySizes[cell] > 0;
  const codes = options.groups.codes.map((code, cell) => (hasCounts(cell) ? code : -1));
  const groupedSizes = librarySizes.filter((_, cell) => codes[cell] >= 0);
  return {
    context,
    statistics,
    options,
    groups: groupIndicesByCode(codes, options.groups.levels.length)
      .filter(cells => cells.length > 0)
      .map(createGroup),
    cells: range(0, codes.length).filter(hasCounts),
    meanLibrarySize: sum(groupedSizes) / groupedSizes.length,
    createGroup,
  };
}
