/** A tree of n items, in the format of R's `hclust`. */
export interface Dendrogram {
  /**
   * The two children of each of the n - 1 merges, lowest merge first, numbered as in R: -(i + 1) is
   * item i, and k + 1 is the result of merge k. Items come before clusters, and earlier before later.
   */
  readonly left: Int32Array;
  readonly right: Int32Array;
  readonly height: Float64Array;
  /** The zero-based item indices in leaf order. */
  readonly order: Int32Array;
}

/** The finite distance between two items, with i < j. */
export type Distance = (i: number, j: number) => number;

/** Sets `row[other]` to the distance from `item`, for each of the ascending `others`, which include `item`. */
export type RowDistances = (item: number, others: Int32Array, row: Float64Array) => void;

export function createRowDistances(distance: Distance): RowDistances {
  return (item, others, row) => {
    for (const other of others) {
      if (other !== item) row[other] = distance(Math.min(item, other), Math.max(item, other));
    }
  };
}

/** Two clusters that merged, each identified by its lowest item index, so `low` identifies their union. */
interface Merge {
  readonly low: number;
  readonly high: number;
  readonly height: number;
}

/**
 * The active clusters and their mean distances. A cluster's distance row is allocated only when the
 * nearest-neighbor chain reaches it. Few rows exist at once, so the caller's matrix is never copied,
 * and every search reads contiguous memory.
 */
class Clusters {
  /** The indices of the active clusters, ascending. */
  active: Int32Array;
  private readonly sizes: Int32Array;
  private readonly heights: Float64Array;
  private readonly rows: (Float64Array | null)[];
  private readonly clustersWithRow = new Set<number>();
  private readonly freeRows: Float64Array[] = [];

  constructor(
    itemCount: number,
    private readonly distances: RowDistances,
  ) {
    this.active = new Int32Array(itemCount).map((_, item) => item);
    this.sizes = new Int32Array(itemCount).fill(1);
    this.heights = new Float64Array(itemCount).fill(-Infinity);
    this.rows = new Array<Float64Array | null>(itemCount).fill(null);
  }

  /** The nearest other cluster. Ties go to `preferred`, which prevents a cycle in the chain. */
  findNearest(cluster: number, preferred: number): number {
    const row = this.rows[cluster] ?? this.readRow(cluster);
    const { active } = this;
    let best = preferred;
    let minDistance = row[preferred];
    for (let k = 0; k < active.length; k++) {
      if (row[active[k]] < minDistance) minDistance = row[(best = active[k])];
    }
    return best;
  }

  merge(low: number, high: number): Merge {
    const { rows, sizes, heights } = this;
    const [lowRow, highRow] = [rows[low]!, rows[high]!];
    // Heights stay monotonic despite rounding.
    const height = (heights[low] = Math.max(lowRow[high], heights[low], heights[high]));
    const highIndex = this.active.indexOf(high);
    const active = (this.active = this.active.copyWithin(highIndex, highIndex + 1).subarray(0, -1));
    const [lowSize, highSize] = [sizes[low], sizes[high]];
    const size = (sizes[low] += highSize);
    for (let k = 0; k < active.length; k++) {
      const other = active[k];
      lowRow[other] = (lowSize * lowRow[other] + highSize * highRow[other]) / size;
    }
    rows[high] = null;
    this.clustersWithRow.delete(high);
    this.freeRows.push(highRow);
    for (const other of this.clustersWithRow) rows[other]![low] = lowRow[other];
    return { low, high, height };
  }

  private readRow(item: number): Float64Array {
    const { active, rows } = this;
    const row = this.freeRows.pop() ?? new Float64Array(rows.length);
    this.distances(item, active, row);
    for (const other of this.clustersWithRow) row[other] = rows[other]![item];
    row[item] = Infinity;
    this.clustersWithRow.add(item);
    return (rows[item] = row);
  }
}

/** The nearest-neighbor chain algorithm, which merges mutual nearest neighbors (Müllner 2011). */
function findChainMerges(itemCount: number, distances: RowDistances): Merge[] {
  const clusters = new Clusters(itemCount, distances);
  const merges: Merge[] = [];
  const chain: number[] = [];
  while (clusters.active.length > 1) {
    if (chain.length === 0) chain.push(clusters.active[0]);
    const tip = chain[chain.length - 1];
    const previous = chain.length > 1 ? chain[chain.length - 2] : null;
    const nearest = clusters.findNearest(tip, previous ?? clusters.active[1]);
    if (nearest === previous) {
      chain.length -= 2;
      merges.push(clusters.merge(Math.min(tip, nearest), Math.max(tip, nearest)));
    } else {
      chain.push(nearest);
    }
  }
  return merges;
}

function computeLeafOrder(itemCount: number, left: Int32Array, right: Int32Array): Int32Array {
  const order = new Int32Array(itemCount);
  const pending = itemCount > 1 ? [itemCount - 1] : [];
  for (let leafCount = 0; pending.length > 0;) {
    const node = pending.pop()!;
    if (node < 0) order[leafCount++] = -node - 1;
    else pending.push(right[node - 1], left[node - 1]);
  }
  return order;
}

/** Average linkage (UPGMA) in quadratic time. */
export function computeAverageLinkage(itemCount: number, distances: RowDistances): Dendrogram {
  const merges = findChainMerges(itemCount, distances).sort((a, b) => a.height - b.height);
  const nodes = new Int32Array(itemCount).map((_, item) => -item - 1);
  const left = new Int32Array(merges.length);
  const right = new Int32Array(merges.length);
  merges.forEach(({ low, high }, step) => {
    const [a, b] = [nodes[low], nodes[high]];
    [left[step], right[step]] = a > 0 && b < a ? [b, a] : [a, b];
    nodes[low] = step + 1;
  });
  const height = Float64Array.from(merges, merge => merge.height);
  return { left, right, height, order: computeLeafOrder(itemCount, left, right) };
}
