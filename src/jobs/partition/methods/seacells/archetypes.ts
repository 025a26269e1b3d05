import type { Csr } from '../../../../engine/core/matrix/csr';
import type { Graph } from '../../../../engine/core/neighbors/graph';
import { FrankWolfe } from './frank-wolfe';
import {
  SparseAccumulator,
  dotRow,
  createCsrFromColumns,
  createCsrFromRows,
  getSparseRow,
  getSparseRows,
  addToDense,
  type SparseVector,
} from './sparse';

export const MIN_ITERATIONS = 10;
const MAX_ITERATIONS = 100;
/** Iteration stops when the error changes by less than this fraction of the initial error. */
const TOLERANCE = 1e-3;
/** The maximum numbers of nonzero entries in a column of A and of B. */
const ARCHETYPE_CANDIDATES = 12;
const CELL_CANDIDATES = 128;

/** The state of a fit between iterations, which can be sent to another worker. */
export interface ArchetypeState {
  /** One row for each column of Z. */
  readonly profiles: Csr;
  /** One row for each column of A. */
  readonly mixtures: Csr;
  /** The error after each iteration. The first is that of the initial archetypes. */
  readonly errors: number[];
}

function addRowToCandidates(
  { indptr, indices, values }: Csr,
  row: number,
  factor: number,
  candidateIndices: Int32Array,
  out: Float64Array,
): void {
  for (let k = indptr[row]; k < indptr[row + 1]; k++)
    out[candidateIndices[indices[k]]] += factor * values[k];
}

/**
 * Kernel archetypal analysis: minimizes ‖M - M B A‖ over sparse B and A. It stores Z = M B, whose
 * columns are the archetypes, and never forms K = M Mᵀ.
 */
class Archetypes {
  /** The columns of A: the archetype weights of each cell. */
  readonly mixtures: SparseVector[];
  /** The columns of Z. */
  readonly profiles: SparseVector[];
  private readonly cellAccumulator: SparseAccumulator;
  private readonly archetypeAccumulator: SparseAccumulator;
  private readonly kernelNormSquared: number;

  constructor(
    private readonly kernel: Graph,
    { profiles, mixtures }: ArchetypeState,
  ) {
    this.profiles = getSparseRows(profiles);
    this.mixtures = getSparseRows(mixtures);
    this.cellAccumulator = new SparseAccumulator(kernel.rows);
    this.archetypeAccumulator = new SparseAccumulator(profiles.rows);
    this.kernelNormSquared = kernel.values.reduce((sum, value) => sum + value * value, 0);
  }

  /** Updates A, and returns the error E, where E² = tr K - 2 tr(K B A) + tr(Aᵀ Zᵀ Z A). */
  fitCells(): number {
    const { kernel, profiles, archetypeAccumulator: overlaps } = this;
    const z = createCsrFromColumns(profiles, kernel.rows);
    const gram = profiles.map(profile => {
      overlaps.addRows(z, profile);
      return overlaps.flush();
    });
    const solver = new FrankWolfe(profiles.length, ARCHETYPE_CANDIDATES);
    const { candidateIndices } = solver;
    const addColumn = (archetype: number, out: Float64Array) => {
      const { indices, values } = gram[archetype];
      for (let k = 0; k < indices.length; k++) out[candidateIndices[indices[k]]] = values[k];
    };
    let squares = this.kernelNormSquared;
    for (let cell = 0; cell < kernel.rows; cell++) {
      overlaps.addRows(z, getSparseRow(kernel, cell));
      const count = solver.selectCandidates(overlaps.touched, overlaps.count, overlaps.dense);
      overlaps.clear();
      // The slack replaces the weight that a dense solver assigns to unrelated archetypes.
      this.mixtures[cell] = solver.solve(count, true, addColumn);
      squares += solver.objective;
    }
    return Math.sqrt(Math.max(squares, 0));
  }

  /** Updates B by block coordinate descent, one column at a time. */
  fitArchetypes(): void {
    const {
      kernel,
      profiles,
      mixtures,
      cellAccumulator: profile,
      archetypeAccumulator: shared,
    } = this;
    const a = createCsrFromColumns(mixtures, profiles.length);
    const solver = new FrankWolfe(kernel.rows, CELL_CANDIDATES);
    const { indptr, indices, values } = kernel;
    const addColumn = (cell: number, out: Float64Array) => {
      for (let k = indptr[cell]; k < indptr[cell + 1]; k++) {
        addRowToCandidates(kernel, indices[k], values[k], solver.candidateIndices, out);
      }
    };
    const [target, scores] = [new Float64Array(kernel.rows), new Float64Array(kernel.rows)];
    for (let archetype = 0; archetype < profiles.length; archetype++) {
      const memberCells = getSparseRow(a, archetype);
      memberCells.indices.forEach((cell, k) => shared.add(mixtures[cell], memberCells.values[k]));
      // The unconstrained optimum is (M aᵀ - Σ_j (A Aᵀ)_ij z_j) / (A Aᵀ)_ii, summed over j ≠ i.
      memberCells.indices.forEach((cell, k) =>
        addToDense(target, kernel, memberCells.values[k], indptr[cell], indptr[cell + 1]),
      );
      for (const other of shared.touched.subarray(0, shared.count)) {
        if (other !== archetype) addToDense(target, profiles[other], -shared.dense[other]);
      }
      for (const cell of memberCells.indices)
        scores[cell] = dotRow(target, kernel, cell) / shared.dense[archetype];
      shared.clear();
      target.fill(0);
      const count = solver.selectCandidates(
        memberCells.indices,
        memberCells.indices.length,
        scores,
      );
      if (count === 0) continue;
      profile.addRows(kernel, solver.solve(count, false, addColumn));
      profiles[archetype] = profile.flush();
    }
  }
}

/** Creates archetypes at the cells `seeds`. */
export function createInitialState(kernel: Graph, seeds: number[]): ArchetypeState {
  return {
    profiles: createCsrFromRows(
      seeds.map(cell => getSparseRow(kernel, cell)),
      kernel.rows,
    ),
    mixtures: createCsrFromRows([], seeds.length),
    errors: [],
  };
}

export function isConverged(errors: number[]): boolean {
  const iteration = errors.length - 1;
  const change = Math.abs(errors[iteration] - errors[iteration - 1]);
  return (
    iteration >= MAX_ITERATIONS || (iteration >= MIN_ITERATIONS && change <= TOLERANCE * errors[0])
  );
}

/** Continues a fit until it converges, for at most `maxIterations`. */
export function fitArchetypes(
  kernel: Graph,
  state: ArchetypeState,
  maxIterations = Infinity,
): ArchetypeState {
  const archetypes = new Archetypes(kernel, state);
  const errors = [...state.errors];
  for (let iteration = 0; iteration < maxIterations && !isConverged(errors); iteration++) {
    if (errors.length > 0) archetypes.fitArchetypes();
    errors.push(archetypes.fitCells());
  }
  return {
    profiles: createCsrFromRows(archetypes.profiles, kernel.rows),
    mixtures: createCsrFromRows(archetypes.mixtures, state.profiles.rows),
    errors,
  };
}
