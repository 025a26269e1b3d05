// MetaCell2's objective. With a_i and b_i the weights from cell i to its metacell and back, it is the
// sum over cells of ln(EPSILON + a_i b_i) / 2, plus m (ln f - ln m) for each metacell of m cells
// and size factor f. Labels start at 1 here, and 0 is a cell without a metacell.
import { logLanes } from '../vector-math';

const EPSILON: f32 = 1e-6;
/** A smaller gain can be a rounding error. */
const MIN_GAIN: f32 = 1e-4;
const PENALTY_AT_BOUND: f32 = 0.02;

/** The bounds of a metacell's cell count or total weight. */
@unmanaged
class Bounds {
  low!: f32;
  target!: f32;
  high!: f32;
}

@unmanaged
export class CellState {
  label!: i32;
  outSum!: f32;
  inSum!: f32;
  /** 1 / (EPSILON + outSum inSum). */
  inverseTerm!: f32;
  weight!: f32;
  /** The cell is skipped while the temperature is higher. */
  temperature!: f32;
  /** The best other metacell and the move count, at the last visit at temperature 0. */
  alternative!: i32;
  visitTime!: i32;
}

@unmanaged
export class MetacellState {
  /** The weights from and to the visited cell. */
  outSum!: f32;
  inSum!: f32;
  /** The factor by which the visited cell's entry or exit changes the other members' terms. */
  termRatio!: f32;
  size!: f32;
  weight!: f32;
  sizeTerm!: f32;
  /** The change of `sizeTerm` if a cell enters and f becomes 1, which is an upper bound. */
  maxSizeGain!: f32;
  /** The move count at the last change. */
  changeTime!: i32;
}

/** The addresses of the inputs and the state. `cells` and `metacells` have 32 bytes per element. */
@unmanaged
export class Problem {
  indptr!: usize;
  neighbors!: usize;
  outWeights!: usize;
  inWeights!: usize;
  cells!: usize;
  metacells!: usize;
  /** Scratch for the int32 labels next to the visited cell. */
  adjacentLabels!: usize;
  sizeBounds!: usize;
  weightBounds!: usize;
}

export function getCellState(cells: usize, cell: i32): CellState {
  return changetype<CellState>(cells + cell * 32);
}

export function getMetacellState(metacells: usize, label: i32): MetacellState {
  return changetype<MetacellState>(metacells + label * 32);
}

/** Returns 1 at the target and 0.98 at each bound. Beyond a bound it decreases hyperbolically. */
function computeSizeFactor(address: usize, value: f32): f32 {
  const bounds = changetype<Bounds>(address);
  const excess = max(bounds.low - value, value - bounds.high);
  if (excess >= 0) return ((1 - PENALTY_AT_BOUND) * bounds.low) / (bounds.low + excess);
  const bound = select(bounds.low, bounds.high, value < bounds.target);
  return 1 - (PENALTY_AT_BOUND * (value - bounds.target)) / (bound - bounds.target);
}

/** Returns the logarithms of the visited cell's term, of `termRatio` and of f / m, after a move. */
function computeLogTerms(problem: Problem, metacell: MetacellState, size: f32, weight: f32): v128 {
  const factor = min(
    computeSizeFactor(problem.sizeBounds, size),
    computeSizeFactor(problem.weightBounds, weight),
  );
  const ownTerm = EPSILON + metacell.outSum * metacell.inSum;
  const terms = f32x4(ownTerm, metacell.termRatio, factor / size, 1);
  return inline.always(logLanes(terms));
}

/** The value to `cell` of entering `metacell` (`sign` 1), or of not leaving it (-1). */
function computeGain(
  problem: Problem,
  cell: CellState,
  metacell: MetacellState,
  sign: f32,
  temperature: f32,
): f32 {
  const size = metacell.size + sign;
  const logs = computeLogTerms(problem, metacell, size, metacell.weight + sign * cell.weight);
  const sizeChange = size * f32x4.extract_lane(logs, 2) - metacell.sizeTerm;
  const otherChange = f32x4.extract_lane(logs, 1) / 2 + sizeChange;
  return f32x4.extract_lane(logs, 0) / 2 + sign * (1 - temperature) * otherChange;
}

/** An upper bound of ln(x) / 2. The bits of a float approximate its logarithm within 0.06. */
function boundHalfLog(x: f32): f32 {
  return <f32>(reinterpret<i32>(x) - 0x3f800000) * <f32>(Math.LN2 / 16777216) + 0.031;
}

/** An upper bound of `computeGain` for an entry, without logarithms. */
function boundEntryGain(metacell: MetacellState, temperature: f32): f32 {
  const otherChange = boundHalfLog(metacell.termRatio) + metacell.maxSizeGain;
  return boundHalfLog(EPSILON + metacell.outSum * metacell.inSum) + (1 - temperature) * otherChange;
}

/** Accumulates the links of cell `index` in the adjacent metacells, and returns their number. */
function collectLinks(problem: Problem, index: i32): i32 {
  const cells = problem.cells;
  const metacells = problem.metacells;
  const neighbors = problem.neighbors;
  const outWeights = problem.outWeights;
  const inWeights = problem.inWeights;
  const adjacentLabels = problem.adjacentLabels;
  const current = getCellState(cells, index).label;
  const end = load<u32>(problem.indptr + index * 4, 4) * 4;
  let adjacentCount = 0;
  for (let offset = load<u32>(problem.indptr + index * 4) * 4; offset < end; offset += 4) {
    const other = getCellState(cells, load<i32>(neighbors + offset));
    const metacell = getMetacellState(metacells, other.label);
    const outWeight = load<f32>(outWeights + offset);
    const inWeight = load<f32>(inWeights + offset);
    store<i32>(adjacentLabels + adjacentCount * 4, other.label);
    adjacentCount += <i32>(
      ((reinterpret<i32>(metacell.outSum) | reinterpret<i32>(metacell.inSum)) == 0)
    );
    metacell.outSum += outWeight;
    metacell.inSum += inWeight;
    const direction: i32 = select(-1, 1, other.label == current);
    const sign = <f32>direction;
    const product = (other.outSum + sign * inWeight) * (other.inSum + sign * outWeight);
    metacell.termRatio *= (EPSILON + product) * other.inverseTerm;
    if (product == 0 && other.outSum * other.inSum > 0) metacell.termRatio = 0;
  }
  return adjacentCount;
}

/**
 * Returns the metacell with the highest positive gain for cell `index`, or 0. The gain is the change
 * in the cell's own term, plus 1 - `temperature` times the change in the other terms. No move
 * empties a metacell or disconnects a cell from its metacell.
 */
export function findBestMove(problem: Problem, index: i32, temperature: f32): i32 {
  const cell = getCellState(problem.cells, index);
  const own = getMetacellState(problem.metacells, cell.label);
  const adjacentCount = collectLinks(problem, index);
  const isConnected = cell.label > 0 && own.outSum * own.inSum > 0;
  let stayGain: f32 = -Infinity;
  if (cell.label > 0) {
    const isRequired = own.size == 1 || own.termRatio == 0;
    stayGain = isRequired ? Infinity : computeGain(problem, cell, own, -1, temperature) + MIN_GAIN;
  }
  let bestGain: f32 = -Infinity;
  cell.alternative = 0;
  for (let i = 0; i < adjacentCount; i++) {
    const label = load<i32>(problem.adjacentLabels + i * 4);
    const metacell = getMetacellState(problem.metacells, label);
    if (
      boundEntryGain(metacell, temperature) > bestGain &&
      label > 0 &&
      label != cell.label &&
      (!isConnected || metacell.outSum * metacell.inSum > 0)
    ) {
      const gain = computeGain(problem, cell, metacell, 1, temperature);
      cell.alternative = select(label, cell.alternative, gain > bestGain);
      bestGain = max(gain, bestGain);
    }
    metacell.outSum = 0;
    metacell.inSum = 0;
    metacell.termRatio = 1;
  }
  return bestGain > stayGain ? cell.alternative : 0;
}

function addToCellSums(cell: CellState, outChange: f32, inChange: f32): void {
  cell.outSum += outChange;
  cell.inSum += inChange;
  cell.inverseTerm = 1 / (EPSILON + cell.outSum * cell.inSum);
}

function updateSize(problem: Problem, cell: CellState, sign: f32, time: i32): void {
  const metacell = getMetacellState(problem.metacells, cell.label);
  metacell.size += sign;
  metacell.weight += sign * cell.weight;
  const logs = computeLogTerms(problem, metacell, metacell.size, metacell.weight);
  metacell.sizeTerm = metacell.size * f32x4.extract_lane(logs, 2);
  metacell.maxSizeGain = -(metacell.size + 1) * Mathf.log(metacell.size + 1) - metacell.sizeTerm;
  metacell.changeTime = time;
}

/** Moves cell `index` to the metacell `label`. */
export function applyMove(problem: Problem, index: i32, label: i32, time: i32): void {
  const cell = getCellState(problem.cells, index);
  addToCellSums(cell, -cell.outSum, -cell.inSum);
  const end = load<u32>(problem.indptr + index * 4, 4) * 4;
  for (let offset = load<u32>(problem.indptr + index * 4) * 4; offset < end; offset += 4) {
    const other = getCellState(problem.cells, load<i32>(problem.neighbors + offset));
    const outWeight = load<f32>(problem.outWeights + offset);
    const inWeight = load<f32>(problem.inWeights + offset);
    if (other.label == label) {
      addToCellSums(other, inWeight, outWeight);
      addToCellSums(cell, outWeight, inWeight);
    } else if (other.label == cell.label && cell.label > 0)
      addToCellSums(other, -inWeight, -outWeight);
  }
  if (cell.label > 0) updateSize(problem, cell, -1, time);
  cell.label = label;
  updateSize(problem, cell, 1, time);
}
