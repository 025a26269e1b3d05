import type { JobContext } from '../../execution/context';
import { defineCellTask } from '../../execution/task';
import { withArena } from '../kernels/arena';
import { kernels } from '../kernels/wasm';
import { loadCsr } from '../matrix/arena-csr';

/** Counts below `BIN_COUNT` are stored as a histogram, and larger counts as a list of entries. */
const BIN_COUNT = 16;

interface Entries {
  readonly genes: Int32Array;
  readonly values: Float32Array;
}

type CountVisitor = (gene: number, value: number, frequency: number) => void;

interface BlockStatistics {
  readonly librarySizes: Float64Array;
  /** The number of cells with each integer count, indexed by `count * geneCount + gene`. */
  readonly histogram: Uint16Array;
  readonly others: Entries;
}

const summarizeBlockTask = defineCellTask('summarizeBlock', (_: null, counts): BlockStatistics =>
  withArena(arena => {
    const { indptr, indices, values, rows, columns } = loadCsr(arena, counts);
    const histogram = arena.u16(BIN_COUNT * columns);
    const librarySizes = arena.f64(rows);
    const others = kernels.accumulateCountHistogram(
      indptr.ptr,
      indices.ptr,
      values.ptr,
      rows,
      columns,
      BIN_COUNT,
      histogram.ptr,
      librarySizes.ptr,
    );
    return {
      librarySizes: librarySizes.copy(),
      histogram: histogram.copy(),
      others: { genes: indices.copy(0, others), values: values.copy(0, others) },
    };
  }),
);

/** Per-cell and per-gene statistics, computed in one pass over the counts. */
export class CountStatistics {
  readonly librarySizes: Float64Array;
  /** Per gene: the sum of counts, the sum of squared counts, and the number of non-zero cells. */
  readonly totals: Float64Array;
  readonly squares: Float64Array;
  readonly detected: Int32Array;
  /** The number of cells with a positive library size. Statistics exclude the other cells. */
  cellCount = 0;
  private readonly histogram: Int32Array;
  private readonly largeCounts: Entries[] = [];

  constructor(
    cellCount: number,
    readonly geneCount: number,
  ) {
    this.librarySizes = new Float64Array(cellCount);
    this.totals = new Float64Array(geneCount);
    this.squares = new Float64Array(geneCount);
    this.detected = new Int32Array(geneCount);
    this.histogram = new Int32Array(BIN_COUNT * geneCount);
  }

  /** Whether every count is 0 or 1. */
  get isBinary(): boolean {
    return this.detected.every(
      (cellCount, gene) => this.totals[gene] === cellCount && this.squares[gene] === cellCount,
    );
  }

  add({ librarySizes, histogram, others }: BlockStatistics, firstCell: number): void {
    this.librarySizes.set(librarySizes, firstCell);
    for (const size of librarySizes) if (size > 0) this.cellCount++;
    this.forEachBin(histogram, (gene, value, frequency) => {
      this.accumulate(gene, value, frequency);
      this.histogram[value * this.geneCount + gene] += frequency;
    });
    const { genes, values } = others;
    let largeCount = 0;
    for (let k = 0; k < values.length; k++) {
      this.accumulate(genes[k], values[k], 1);
      const bin = Math.round(values[k]);
      if (bin < BIN_COUNT) this.histogram[bin * this.geneCount + genes[k]]++;
      else {
        genes[largeCount] = genes[k];
        values[largeCount++] = values[k];
      }
    }
    this.largeCounts.push({
      genes: genes.slice(0, largeCount),
      values: values.slice(0, largeCount),
    });
  }

  /** Visits every non-zero count with its frequency. Counts below `BIN_COUNT` are rounded. */
  forEachCount(visit: CountVisitor): void {
    this.forEachBin(this.histogram, visit);
    for (const { genes, values } of this.largeCounts) {
      for (let k = 0; k < genes.length; k++) visit(genes[k], values[k], 1);
    }
  }

  private forEachBin(histogram: Uint16Array | Int32Array, visit: CountVisitor): void {
    const { geneCount: genes } = this;
    for (let value = 1, bin = genes; value < BIN_COUNT; value++) {
      for (let gene = 0; gene < genes; gene++, bin++) {
        if (histogram[bin] > 0) visit(gene, value, histogram[bin]);
      }
    }
  }

  private accumulate(gene: number, value: number, frequency: number): void {
    this.totals[gene] += frequency * value;
    this.squares[gene] += frequency * value * value;
    this.detected[gene] += frequency;
  }
}

export function computeCountStatistics(context: JobContext): Promise<CountStatistics> {
  const { cells: cellCount, genes, fingerprint } = context.shape;
  return context.getOrCompute('countStatistics', fingerprint, async () => {
    const statistics = new CountStatistics(cellCount, genes);
    await context.scan(
      'Reading counts',
      summarizeBlockTask,
      () => null,
      (blockStatistics, block) => statistics.add(blockStatistics, block[0]),
    );
    return statistics;
  });
}
