// Partitions a graph into candidate metacells, and repairs those with a bad size or a weak cut.
import { sum } from 'd3-array';
import type { Random } from '../../../../engine/core/stats/random';
import type { DirectedGraph } from '../rank-graph/graph';
import { createLabels, listMembers } from '../rank-graph/metacell-counts';
import { annealLabels } from './anneal';
import { findMinCut } from './min-cut';
import { addSeeds } from './seeds';
import { getSeedCount, type SizeTargets } from './targets';

const MAX_CUT_STRENGTH = 0.1;
/** The smaller side of a weak cut becomes a metacell if it has this many cells. */
const MIN_CUT_SEED_SIZE = 7;
/** The factor by which each annealing lowers the start temperature of unchanged cells. */
const PHASE_COOLING = 0.25;
const MAX_SPLIT_ROUNDS = 4;
const MAX_RESEED_ROUNDS = 4;

class CandidateBuilder {
  private coldTemperature = 1;

  constructor(
    private readonly graph: DirectedGraph,
    private readonly targets: SizeTargets,
    private readonly random: Random,
  ) {}

  /** Seeds up to `maxSeedCount` metacells among the cells outside `retained`, and optimizes all. */
  reseed(retained: Int32Array[], maxSeedCount: number): Int32Array[] {
    const { graph, targets } = this;
    const labels = createLabels(graph.cellCount, retained);
    const uncovered = targets.weights.filter((_, cell) => labels[cell] < 0);
    const seedCount = getSeedCount(targets, uncovered.length, sum(uncovered));
    addSeeds(graph, labels, Math.min(seedCount, maxSeedCount), this.random);
    this.anneal(labels, retained.length);
    for (let round = 0; round < MAX_SPLIT_ROUNDS; round++) {
      const coldCount = this.splitLarge(labels) ?? this.splitWeak(labels);
      if (coldCount === null) break;
      this.anneal(labels, coldCount);
    }
    return listMembers(labels);
  }

  isSmall(cells: Int32Array): boolean {
    const { minSize, size, weight } = this.targets;
    const total = this.sumWeights(cells);
    return (
      cells.length < minSize ||
      (cells.length < size.low && 2 * total < weight.high) ||
      (total < weight.low && 2 * cells.length < size.high)
    );
  }

  private sumWeights(cells: Int32Array): number {
    return sum(cells, cell => this.targets.weights[cell]);
  }

  /** The cells of the first `coldCount` labels are visited only at a low temperature. */
  private anneal(labels: Int32Array, coldCount: number): void {
    const temperatures = Float32Array.from(labels, label =>
      label >= 0 && label < coldCount ? this.coldTemperature : 1,
    );
    annealLabels(this.graph, this.targets, labels, temperatures, this.random.uint32());
    this.coldTemperature *= PHASE_COOLING;
  }

  /**
   * Replaces each metacell by the parts that `split` returns, or keeps it for null. The retained metacells
   * get the first labels. Returns their number, or null if all were retained.
   */
  private replaceMetacells(
    labels: Int32Array,
    split: (cells: Int32Array) => Iterable<number>[] | null,
  ): number | null {
    const members = listMembers(labels);
    const parts = members.map(split);
    const retained = members.filter((_, index) => parts[index] === null);
    if (retained.length === members.length) return null;
    labels.set(createLabels(labels.length, [...retained, ...parts.flatMap(list => list ?? [])]));
    return retained.length;
  }

  /** Replaces each oversized metacell by single random cells, from which annealing regrows it. */
  private splitLarge(labels: Int32Array): number | null {
    const { size, weight } = this.targets;
    return this.replaceMetacells(labels, cells => {
      const total = this.sumWeights(cells);
      const isLarge =
        (total > weight.high && cells.length >= 3 * size.low) ||
        (cells.length > size.high && total >= 3 * weight.low);
      if (!isLarge) return null;
      const partCount = Math.round(Math.min(total / weight.target, cells.length / size.target));
      const seedCells = this.random.shuffle(cells.slice()).subarray(0, Math.max(2, partCount));
      return Array.from(seedCells, cell => [cell]);
    });
  }

  /** Splits each metacell at a weak minimum cut. The cells of a small side are seeded again. */
  private splitWeak(labels: Int32Array): number | null {
    const coldCount = this.replaceMetacells(labels, cells => {
      if (cells.length < 2) return null;
      const { smallerSide, strength } = findMinCut(this.graph, cells);
      if (strength > MAX_CUT_STRENGTH) return null;
      const largerSide = new Set(cells).difference(new Set(smallerSide));
      return smallerSide.length >= MIN_CUT_SEED_SIZE ? [largerSide, smallerSide] : [largerSide];
    });
    if (coldCount !== null) addSeeds(this.graph, labels, 1, this.random);
    return coldCount;
  }
}

/** Returns a label for every cell. */
export function computeCandidates(
  graph: DirectedGraph,
  targets: SizeTargets,
  random: Random,
): Int32Array {
  const builder = new CandidateBuilder(graph, targets, random);
  const countSmallCells = (members: Int32Array[]) =>
    sum(members, cells => (builder.isSmall(cells) ? cells.length : 0));
  let members = builder.reseed([], Infinity);
  for (let round = 0; round < MAX_RESEED_ROUNDS; round++) {
    const retained = members.filter(cells => !builder.isSmall(cells));
    const smallCount = members.length - retained.length;
    if (smallCount < 2) break;
    const reseeded = builder.reseed(retained, smallCount - 1);
    if (countSmallCells(reseeded) >= countSmallCells(members)) break;
    members = reseeded;
  }
  return createLabels(graph.cellCount, members);
}
