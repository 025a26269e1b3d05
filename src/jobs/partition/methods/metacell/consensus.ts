// The co-clustering graph of MetaCell, from covers of resampled graphs.
import { range } from '../../../../engine/core/matrix/csr';
import { groupIndicesByCode } from '../../../../engine/core/matrix/factor';
import type { Random } from '../../../../engine/core/stats/random';
import { type DirectedGraph, EdgeList } from '../rank-graph/graph';
import { getLabelCount } from '../rank-graph/metacell-counts';
import { coverGraph } from './cover';

const SAMPLED_FRACTION = 0.75;
/** An edge is kept if this multiple of its count exceeds the threshold of either cell. */
const COUNT_FACTOR = 2;

/**
 * Returns the graph among the cells in `isSampled`. `edges` is sorted by source and rank. A cell keeps
 * at most `maxDegree` edges, and the t-th of its m edges has weight 1 - t / m.
 */
export function createRankedGraph(
  edges: EdgeList,
  isSampled: Uint8Array,
  maxDegree: number,
): DirectedGraph {
  const { sources, targets, length } = edges;
  const sampled = new EdgeList(edges.cellCount);
  for (let edge = 0; edge < length;) {
    const [source, start] = [sources[edge], sampled.length];
    for (; edge < length && sources[edge] === source; edge++) {
      if (isSampled[source] & isSampled[targets[edge]] && sampled.length - start < maxDegree)
        sampled.add(source, targets[edge], 0);
    }
    const degree = sampled.length - start;
    for (let rank = 0; rank < degree; rank++) sampled.weights[start + rank] = 1 - rank / degree;
  }
  return sampled.createGraph();
}

export class Consensus {
  private readonly covers: { labels: Int32Array; members: Int32Array[] }[];
  private readonly cellCount: number;

  constructor(edges: EdgeList, resampleCount: number, random: Random) {
    const cellCount = (this.cellCount = edges.cellCount);
    const isSampled = new Uint8Array(cellCount).fill(1, 0, Math.ceil(SAMPLED_FRACTION * cellCount));
    const meanDegree = Math.ceil(edges.length / cellCount);
    this.covers = Array.from({ length: resampleCount }, () => {
      const graph = createRankedGraph(edges, random.shuffle(isSampled), meanDegree);
      const labels = coverGraph(graph, random);
      return { labels, members: groupIndicesByCode(labels, getLabelCount(labels)) };
    });
  }

  /**
   * Returns the symmetric graph whose weights are the number of covers that put two cells together. A
   * cell's threshold is its `k`-th highest count. For `k` below 1, an edge also needs more than the
   * fraction 1 - `k` of all covers, which gives the smallest metacells.
   */
  createGraph(k: number): DirectedGraph {
    const thresholds = new Int32Array(this.cellCount);
    this.forEachCell((cell, partners, counts) => {
      const histogram = new Int32Array(this.covers.length + 1);
      for (const partner of partners) histogram[counts[partner]]++;
      let threshold = this.covers.length;
      for (let rank = histogram[threshold]; rank < k && threshold > 0;)
        rank += histogram[--threshold];
      thresholds[cell] = threshold;
    });
    const edges = new EdgeList(this.cellCount);
    const minCount = (1 - k) * this.covers.length;
    this.forEachCell((cell, partners, counts) => {
      for (const partner of partners) {
        if (counts[partner] <= minCount) continue;
        if (COUNT_FACTOR * counts[partner] > Math.min(thresholds[cell], thresholds[partner]))
          edges.add(cell, partner, counts[partner]);
      }
    });
    return edges.createGraph();
  }

  /** Visits each cell with the other cells that share a cluster with it, and their counts by cell index. */
  private forEachCell(
    visit: (cell: number, partners: Int32Array, counts: Int32Array) => void,
  ): void {
    const [partners, counts] = [new Int32Array(this.cellCount), new Int32Array(this.cellCount)];
    for (const cell of range(0, this.cellCount)) {
      let partnerCount = 0;
      for (const { labels, members } of this.covers) {
        if (labels[cell] < 0) continue;
        const cells = members[labels[cell]];
        for (let index = 0; index < cells.length; index++) {
          const partner = cells[index];
          if (partner !== cell && counts[partner]++ === 0) partners[partnerCount++] = partner;
        }
      }
      visit(cell, partners.subarray(0, partnerCount), counts);
      for (let index = 0; index < partnerCount; index++) counts[partners[index]] = 0;
    }
  }
}
