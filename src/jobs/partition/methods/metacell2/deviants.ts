// MetaCell2's `gaps` policy: a cell is deviant if some gene separates it from its metacell by a gap.
import { quantile } from 'd3-array';
import { pow } from '../../../../engine/core/kernels/math';
import { type Counts, range } from '../../../../engine/core/matrix/csr';
import { extractHighGenes, selectCells } from '../rank-graph/metacell-counts';

const MIN_LOG2_GAP = 3;
const LOG2_GAP_STEP = 1 / 8;
const MAX_DEVIANT_FRACTION = 0.25;
const MIN_TESTED_SIZE = 4;
/** The two cells that bound a gap must have this many counts together. */
const MIN_COMPARED_COUNT = 8;

/** Fills `order` with the `cells` that have the lowest `sign * values`, ascending. */
function selectLowest(
  values: Float64Array,
  sign: number,
  cells: Int32Array,
  order: Int32Array,
): void {
  for (let index = 0; index < cells.length; index++) {
    const value = sign * values[cells[index]];
    let slot = Math.min(index, order.length);
    for (; slot > 0 && sign * values[order[slot - 1]] > value; slot--)
      if (slot < order.length) order[slot] = order[slot - 1];
    if (slot < order.length) order[slot] = cells[index];
  }
}

/** Returns how many `cells` are within a factor `ratio` of the lowest value, and of the highest. */
function countNearExtremes(
  values: Float64Array,
  cells: Int32Array,
  ratio: number,
): [number, number] {
  let lowest = Infinity;
  let highest = 0;
  for (let index = 0; index < cells.length; index++) {
    lowest = Math.min(lowest, values[cells[index]]);
    highest = Math.max(highest, values[cells[index]]);
  }
  let lowCount = 0;
  let highCount = 0;
  for (let index = 0; index < cells.length; index++) {
    lowCount += Number(values[cells[index]] <= ratio * lowest);
    highCount += Number(highest <= ratio * values[cells[index]]);
  }
  return [lowCount, highCount];
}

/** The gap test of one metacell. Cells are identified by their row in `counts`. */
class GapTest {
  /** The counts, and the regularized fractions of the library size, of the genes that can have a gap. */
  private readonly genes: { counts: Float32Array; fractions: Float64Array }[] = [];
  private readonly cellCount: number;

  constructor(counts: Counts, librarySizes: Float64Array) {
    const cellCount = (this.cellCount = counts.rows);
    const lowSize = Math.max(1, quantile(librarySizes, 0.25)!);
    const offsets = librarySizes.map(size => 1 / Math.max(size, lowSize));
    const columns = extractHighGenes(counts, MIN_COMPARED_COUNT / 2);
    const buffer = new Float64Array(columns.size * cellCount);
    for (const column of columns.values()) {
      const start = this.genes.length * cellCount;
      let lowest = Infinity;
      let highest = 0;
      for (let cell = 0; cell < cellCount; cell++) {
        const fraction = (buffer[start + cell] = column[cell] / librarySizes[cell] + offsets[cell]);
        if (fraction < lowest) lowest = fraction;
        if (fraction > highest) highest = fraction;
      }
      if (highest > 2 ** MIN_LOG2_GAP * lowest)
        this.genes.push({ counts: column, fractions: buffer.subarray(start, start + cellCount) });
    }
  }

  /** Removes deviant cells until no gap exceeds `minRatio`, and returns the remaining cells. */
  findRemainingCells(minRatio: number): Int32Array {
    const isDeviant = new Uint8Array(this.cellCount);
    let cells = range(0, this.cellCount);
    for (
      let previousCount = Infinity;
      cells.length >= MIN_TESTED_SIZE && cells.length < previousCount;
    ) {
      previousCount = cells.length;
      this.markGaps(cells, minRatio, isDeviant);
      cells = cells.filter(cell => !isDeviant[cell]);
    }
    return cells;
  }

  /** From each end of each gene's order, compares a cell with the one that is 2 positions inward. */
  private markGaps(cells: Int32Array, minRatio: number, isDeviant: Uint8Array): void {
    const depth = Math.min((cells.length - 1) >> 1, Math.max(3, Math.round(0.1 * cells.length)));
    const order = new Int32Array(depth + 2);
    for (const { counts, fractions } of this.genes) {
      const [lowCount, highCount] = countNearExtremes(fractions, cells, minRatio);
      for (let sign = -1; sign <= 1; sign += 2) {
        if ((sign > 0 ? lowCount : highCount) >= order.length) continue;
        selectLowest(fractions, sign, cells, order);
        for (let start = 0; start < depth; start++) {
          const outer = fractions[order[start]];
          const inner = fractions[order[start + 2]];
          if (Math.max(outer, inner) <= minRatio * Math.min(outer, inner)) continue;
          if (counts[order[start]] + counts[order[start + 2]] < MIN_COMPARED_COUNT) continue;
          const isMiddleOutside = sign * (fractions[order[start + 1]] ** 2 - outer * inner) < 0;
          // As in the original, a gap at the low end also marks the first cell above it.
          const last = start + Number(isMiddleOutside) + Number(sign > 0);
          for (let index = 0; index <= last; index++) isDeviant[order[index]] = 1;
        }
      }
    }
  }
}

/** Returns `members` without the deviant cells. The gap is raised until at most 25% are deviant. */
export function removeDeviants(
  counts: Counts,
  librarySizes: Float64Array,
  members: Int32Array[],
): Int32Array[] {
  const tests = members.map(
    cells =>
      new GapTest(
        selectCells(counts, cells),
        Float64Array.from(cells, cell => librarySizes[cell]),
      ),
  );
  // Doubles the step count until it is accepted, and then bisects.
  let [rejected, accepted, result] = [-1, Infinity, members];
  while (accepted - rejected > 1) {
    const stepCount = accepted < Infinity ? (rejected + accepted) >> 1 : 2 * rejected + 2;
    const minRatio = pow(2, MIN_LOG2_GAP + stepCount * LOG2_GAP_STEP);
    const remaining = tests.map((test, label) =>
      test.findRemainingCells(minRatio).map(row => members[label][row]),
    );
    const deviantCount = remaining.reduce((count, cells) => count - cells.length, counts.rows);
    if (deviantCount > MAX_DEVIANT_FRACTION * counts.rows) rejected = stepCount;
    else [accepted, result] = [stepCount, remaining];
  }
  return result;
}
