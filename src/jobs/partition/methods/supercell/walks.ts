import type { Arena } from '../../../../engine/core/kernels/arena';
import { kernels } from '../../../../engine/core/kernels/wasm';
import type { Graph } from '../../../../engine/core/neighbors/graph';

const STEPS = 4;
const ENTRY_BYTES = 8;
/** The bits of 1 as a float32. */
const FLOAT_ONE = 0x3f800000;
/** The cache capacity in entries: per vertex, and in total (128 MB). */
const CACHE_ENTRIES_PER_VERTEX = 1024;
const MAX_CACHE_ENTRIES = 2 ** 24;

/**
 * The four-step random-walk distribution of each community: the sum of its rows of P⁴ D^(-1/2). A
 * community is identified by one of its vertices. Vectors are cached in a ring buffer and
 * recomputed if they were overwritten, so memory is linear in the graph size.
 */
export class WalkVectors {
  readonly sizes: Int32Array;
  /** A circular linked list of each community's vertices. */
  private readonly nextMember: Int32Array;
  /** Each vector's offset (in entries written since the start), entry count and squared norm. */
  private readonly positions: Float64Array;
  private readonly counts: Int32Array;
  private readonly norms: Float64Array;
  private written = 0;
  private readonly capacity: number;
  /** The community whose vector is in `denseVector`, and its entry count. */
  private scattered = { community: -1, count: 0 };
  private readonly memory;

  constructor(
    arena: Arena,
    private readonly graph: Graph,
    cacheEntriesPerVertex = CACHE_ENTRIES_PER_VERTEX,
  ) {
    const { rows, indptr, indices } = graph;
    this.sizes = new Int32Array(rows).fill(1);
    this.nextMember = this.sizes.map((_, vertex) => vertex);
    this.positions = new Float64Array(rows).fill(-Infinity);
    this.counts = new Int32Array(rows);
    this.norms = new Float64Array(rows);
    this.capacity = Math.max(
      Math.min(cacheEntriesPerVertex * rows, MAX_CACHE_ENTRIES),
      3 * (rows + 1),
    );
    const scales = new Float32Array(rows).map((_, v) => 1 / Math.sqrt(indptr[v + 1] - indptr[v]));
    this.memory = {
      indptr: arena.i32(indptr).ptr,
      indices: arena.i32(indices).ptr,
      scales: arena.f32(scales).ptr,
      sums: arena.f32(rows).ptr,
      denseVector: arena.f32(rows).ptr,
      scatteredEntries: arena.scratch(rows * ENTRY_BYTES),
      intermediate: arena.scratch((rows + 1) * ENTRY_BYTES),
      starts: arena.i32(2 * rows),
      ring: arena.scratch((this.capacity + rows + 1) * ENTRY_BYTES),
    };
  }

  /** Returns Ward's merge cost. Consecutive calls with the same `a` reuse its dense vector. */
  computeMergeCost(a: number, b: number): number {
    if (this.scattered.community === b) return this.computeMergeCost(b, a);
    if (this.scattered.community !== a) this.scatterVector(a);
    const dot = kernels.dotEntries(
      this.getVectorAddress(b),
      this.counts[b],
      this.memory.denseVector,
    );
    const [m, n] = [this.sizes[a], this.sizes[b]];
    return ((this.norms[a] * n) / m + (this.norms[b] * m) / n - 2 * dot) / (m + n);
  }

  /** Merges community `b` into `a`. `cost` is the result of `computeMergeCost(a, b)`. */
  merge(a: number, b: number, cost: number): void {
    const { sizes, norms, counts, nextMember, memory } = this;
    if (this.isCached(a) && this.isCached(b)) {
      const [first, second] = [
        this.getAddress(this.positions[a]),
        this.getAddress(this.positions[b]),
      ];
      const out = this.getAddress(this.written);
      this.recordVector(
        a,
        kernels.addEntries(first, counts[a], second, counts[b], memory.sums, out),
      );
    } else this.positions[a] = -Infinity;
    const [m, n] = [sizes[a], sizes[b]];
    norms[a] = (m + n) * (norms[a] / m + norms[b] / n - cost);
    sizes[a] += n;
    [nextMember[a], nextMember[b]] = [nextMember[b], nextMember[a]];
    if (this.scattered.community === a) this.scattered.community = -1;
  }

  private getAddress(position: number): number {
    return this.memory.ring + (position % this.capacity) * ENTRY_BYTES;
  }

  /** Whether a vector is in the ring buffer and will not be overwritten by the next write. */
  private isCached(community: number): boolean {
    return this.written + this.graph.rows + 1 <= this.positions[community] + this.capacity;
  }

  private recordVector(community: number, count: number): void {
    this.positions[community] = this.written;
    this.counts[community] = count;
    this.written += count;
  }

  private getVectorAddress(community: number): number {
    if (!this.isCached(community)) this.computeVector(community);
    return this.getAddress(this.positions[community]);
  }

  private computeVector(community: number): void {
    const { indptr, indices, scales, sums, starts } = this.memory;
    let count = this.sizes[community];
    const entries = starts.view;
    for (let i = 0, vertex = community; i < count; i++, vertex = this.nextMember[vertex]) {
      entries[2 * i] = vertex;
      entries[2 * i + 1] = FLOAT_ONE;
    }
    const out = this.getAddress(this.written);
    for (let step = 0; step < STEPS; step += 2) {
      count = kernels.stepRandomWalk(
        indptr,
        indices,
        step ? out : starts.ptr,
        count,
        sums,
        this.memory.intermediate,
      );
      count = kernels.stepRandomWalk(indptr, indices, this.memory.intermediate, count, sums, out);
    }
    const norm = kernels.scaleByVertex(out, count, scales);
    if (this.sizes[community] === 1) this.norms[community] = norm;
    this.recordVector(community, count);
  }

  private scatterVector(community: number): void {
    const { denseVector, scatteredEntries } = this.memory;
    const vector = this.getVectorAddress(community);
    kernels.clearEntries(scatteredEntries, this.scattered.count, denseVector);
    this.scattered = { community, count: this.counts[community] };
    kernels.scatterEntries(vector, this.scattered.count, denseVector, scatteredEntries);
  }
}
