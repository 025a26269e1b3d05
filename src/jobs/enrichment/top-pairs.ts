import type { JobContext } from '../../engine/execution/context';
import { defineTask } from '../../engine/execution/task';
import { padToLanes, withArena } from '../../engine/core/kernels/arena';
import { kernels } from '../../engine/core/kernels/wasm';
import type { ExpressionMatrix } from '../network/expression-matrix';

/** The number of genes along each side of a tile. The full correlation matrix is never stored. */
const TILE_SIZE = 1024;

/** Genes as rows of unit length, so that their products are correlations. */
export type GeneVectors = Omit<ExpressionMatrix, 'sampleCount'>;

/** Two genes, with a < b. */
export interface Pair {
  readonly a: number;
  readonly b: number;
  readonly r: number;
}

/** A total order, so that the result does not depend on the order of the tiles. */
const compareByCorrelation = (x: Pair, y: Pair) => y.r - x.r || x.a - y.a || x.b - y.b;

/** Keeps the `count` most correlated of the added pairs. */
class TopPairCollector {
  private readonly pairs: Pair[] = [];

  /** `floor` is a lower bound on the correlation of the retained pairs. */
  constructor(
    private readonly count: number,
    public floor = -Infinity,
  ) {}

  add(pair: Pair): void {
    if (this.pairs.push(pair) >= 2 * this.count) this.prune();
  }

  /** Sorts the pairs, and discards all but the first `count`. */
  prune(): Pair[] {
    const { pairs, count } = this;
    pairs.sort(compareByCorrelation);
    if (pairs.length > count) {
      pairs.length = count;
      this.floor = pairs[count - 1].r;
    }
    return pairs;
  }
}

interface GeneBlock extends GeneVectors {
  readonly first: number;
}

interface Tile {
  readonly rows: GeneBlock;
  readonly columns: GeneBlock;
  readonly count: number;
  readonly floor: number;
}

const findTopPairsInTile = defineTask(
  'findTopPairsInTile',
  ({ rows, columns, count, floor }: Tile) =>
    withArena(arena => {
      const [height, stride] = [padToLanes(rows.geneCount), padToLanes(columns.geneCount)];
      const [a, b] = [arena.f32(height * rows.width), arena.f32(stride * rows.width)];
      a.view.set(rows.values);
      b.view.set(columns.values);
      const products = arena.f32(height * stride);
      const onDiagonal = rows.first === columns.first;
      if (onDiagonal) kernels.computeGram(a.ptr, height, rows.width, products.ptr);
      else kernels.multiplyTransposed(a.ptr, height, b.ptr, stride, rows.width, products.ptr);
      const collector = new TopPairCollector(count, floor);
      const { view } = products;
      for (let i = 0; i < rows.geneCount; i++) {
        for (let j = onDiagonal ? i + 1 : 0; j < columns.geneCount; j++) {
          const r = view[i * stride + j];
          if (r >= collector.floor) collector.add({ a: rows.first + i, b: columns.first + j, r });
        }
      }
      return collector.prune();
    }),
);

/** The `count` pairs with the highest correlations, in descending order. */
export async function findTopPairs(
  context: JobContext,
  { geneCount: genes, width, values }: GeneVectors,
  count: number,
): Promise<Pair[]> {
  const starts = Array.from(
    { length: Math.ceil(genes / TILE_SIZE) },
    (_, index) => index * TILE_SIZE,
  );
  const createBlock = (first: number): GeneBlock => ({
    first,
    width,
    geneCount: Math.min(TILE_SIZE, genes - first),
    values: values.slice(first * width, (first + TILE_SIZE) * width),
  });
  const tiles = starts.flatMap((row, i) => starts.slice(i).map(column => [row, column]));
  const collector = new TopPairCollector(count);
  await context.map('Ranking gene pairs', tiles, async ([row, column]) => {
    const tile = {
      rows: createBlock(row),
      columns: createBlock(column),
      count,
      floor: collector.floor,
    };
    for (const pair of await context.run(findTopPairsInTile, tile)) collector.add(pair);
  });
  return collector.prune();
}
