/**
 * A weighted directed graph. Row i lists each cell that has an edge to or from cell i, once, with
 * the weights of both directions. A missing direction has weight 0.
 */
export interface DirectedGraph {
  readonly cellCount: number;
  readonly indptr: Int32Array;
  readonly neighbors: Int32Array;
  readonly outWeights: Float32Array;
  readonly inWeights: Float32Array;
}

/** A growable list of directed edges. Only the first `length` entries of its arrays are valid. */
export class EdgeList {
  length = 0;
  sources = new Int32Array(256);
  targets = new Int32Array(256);
  weights = new Float32Array(256);

  constructor(readonly cellCount: number) {}

  add(source: number, target: number, weight: number): void {
    if (this.length === this.sources.length) {
      const bytes = 4 * this.sources.byteLength;
      this.sources = new Int32Array(this.sources.buffer.transfer(bytes));
      this.targets = new Int32Array(this.targets.buffer.transfer(bytes));
      this.weights = new Float32Array(this.weights.buffer.transfer(bytes));
    }
    this.sources[this.length] = source;
    this.targets[this.length] = target;
    this.weights[this.length++] = weight;
  }

  /** Of several edges with the same source and target, the last is kept. */
  createGraph(): DirectedGraph {
    const { cellCount, length, sources, targets, weights } = this;
    const starts = new Int32Array(cellCount + 1);
    for (let edge = 0; edge < length; edge++) {
      starts[sources[edge] + 1]++;
      starts[targets[edge] + 1]++;
    }
    for (let cell = 0; cell < cellCount; cell++) starts[cell + 1] += starts[cell];
    const ends = starts.slice();
    const neighbors = new Int32Array(2 * length);
    const [outWeights, inWeights] = [new Float32Array(2 * length), new Float32Array(2 * length)];
    for (let edge = 0; edge < length; edge++) {
      const outEntry = ends[sources[edge]]++;
      const inEntry = ends[targets[edge]]++;
      neighbors[outEntry] = targets[edge];
      neighbors[inEntry] = sources[edge];
      outWeights[outEntry] = inWeights[inEntry] = weights[edge];
    }

    // Merges the entries of each pair in place.
    const indptr = new Int32Array(cellCount + 1);
    const entryIndices = new Int32Array(cellCount).fill(-1);
    for (let cell = 0, entryCount = 0; cell < cellCount; indptr[++cell] = entryCount) {
      for (let entry = starts[cell]; entry < starts[cell + 1]; entry++) {
        const neighbor = neighbors[entry];
        const isNew = entryIndices[neighbor] < indptr[cell];
        if (isNew) entryIndices[neighbor] = entryCount++;
        const merged = entryIndices[neighbor];
        neighbors[merged] = neighbor;
        if (isNew || outWeights[entry] > 0) outWeights[merged] = outWeights[entry];
        if (isNew || inWeights[entry] > 0) inWeights[merged] = inWeights[entry];
      }
    }
    const entryCount = indptr[cellCount];
    return {
      cellCount,
      indptr,
      neighbors: neighbors.subarray(0, entryCount),
      outWeights: outWeights.subarray(0, entryCount),
      inWeights: inWeights.subarray(0, entryCount),
    };
  }
}

/** The cells with a negative label, and the number of their in-neighbors that also have one. */
export class UncoveredCells {
  readonly inDegrees: Int32Array;

  constructor(
    private readonly graph: DirectedGraph,
    private readonly labels: Int32Array,
  ) {
    this.inDegrees = new Int32Array(graph.cellCount);
    for (let cell = 0; cell < graph.cellCount; cell++)
      if (labels[cell] < 0) this.updateInDegrees(cell, 1);
  }

  /** Returns the graph entries of the uncovered in-neighbors of `cell`. */
  listInEntries(cell: number): number[] {
    const { indptr, neighbors, inWeights } = this.graph;
    const entries = [];
    for (let entry = indptr[cell]; entry < indptr[cell + 1]; entry++)
      if (inWeights[entry] > 0 && this.labels[neighbors[entry]] < 0) entries.push(entry);
    return entries;
  }

  /** Gives `label` to `seedCell` and to the neighbors at `entries`. */
  addSeed(seedCell: number, entries: number[], label: number): void {
    for (const cell of [seedCell, ...entries.map(entry => this.graph.neighbors[entry])]) {
      this.labels[cell] = label;
      this.updateInDegrees(cell, -1);
    }
  }

  private updateInDegrees(source: number, change: number): void {
    const { indptr, neighbors, outWeights } = this.graph;
    for (let entry = indptr[source]; entry < indptr[source + 1]; entry++)
      if (outWeights[entry] > 0) this.inDegrees[neighbors[entry]] += change;
  }
}
