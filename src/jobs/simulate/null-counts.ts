import { defineTask } from '../../engine/execution/task';
import { type Counts, range } from '../../engine/core/matrix/csr';
import { type RowBlock, createRowBlock } from '../../engine/core/matrix/row-block';
import { Random } from '../../engine/core/stats/random';
import { samplePoisson } from '../../engine/core/stats/sampling';

interface NullBlock {
  /** The normalized values of `depths.length` reference cells. */
  readonly fractions: Counts;
  readonly genes: Int32Array;
  readonly depths: Float64Array;
  readonly seed: number;
}

/** The non-zero values of each column. */
function groupValuesByColumn({
  columns,
  indices,
  values,
}: Counts): (column: number) => Float32Array {
  const starts = new Int32Array(columns + 1);
  for (let k = 0; k < indices.length; k++) starts[indices[k] + 1]++;
  for (let column = 0; column < columns; column++) starts[column + 1] += starts[column];
  const next = starts.slice();
  const sorted = new Float32Array(values.length);
  for (let k = 0; k < indices.length; k++) sorted[next[indices[k]]++] = values[k];
  return column => sorted.subarray(starts[column], starts[column + 1]);
}

/** Shuffles each gene's values across the cells, and draws Poisson counts from them. */
export const drawNullCounts = defineTask(
  'drawNullCounts',
  ({ fractions, genes, depths, seed }: NullBlock): RowBlock => {
    const random = new Random(seed);
    const getColumnValues = groupValuesByColumn(fractions);
    const order = range(0, depths.length);
    const rows = Array.from(depths, () => ({ indices: [] as number[], values: [] as number[] }));
    genes.forEach((gene, column) => {
      const values = getColumnValues(gene);
      // A partial Fisher-Yates shuffle selects the cells that receive the non-zero values.
      for (let i = 0; i < values.length; i++) {
        const swapIndex = i + random.integerBelow(order.length - i);
        const cell = order[swapIndex];
        order[swapIndex] = order[i];
        order[i] = cell;
        const count = samplePoisson(random, depths[cell] * values[i]);
        if (count === 0) continue;
        rows[cell].indices.push(column);
        rows[cell].values.push(count);
      }
    });
    return createRowBlock(rows, genes.length);
  },
);
