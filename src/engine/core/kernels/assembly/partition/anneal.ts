// The simulated annealing of MetaCell2's objective, which stability.ts defines.
import { createState, shuffle } from '../rigor/random';
// eslint-disable-next-line @typescript-eslint/consistent-type-imports -- AssemblyScript has no type imports.
import { applyMove, findBestMove, getCellState, getMetacellState, Problem } from './stability';

/** The relative decrease of the temperature in one sweep. */
const SWEEP_COOLING: f64 = 0.02;
/** A cell that does not move is skipped until the temperature has decreased by this fraction. */
const CELL_COOLING: f64 = 0.25;
/** Below this temperature, the remaining sweeps run at 0. */
const MIN_TEMPERATURE: f64 = 0.05;
/** Moves at a positive temperature can cycle, so the number of sweeps is limited. */
const MAX_SWEEPS = 250;

function initializeState(
  problem: Problem,
  cellCount: i32,
  labelCount: i32,
  labels: usize,
  weights: usize,
  temperatures: usize,
): void {
  for (let label = 0; label <= labelCount; label++)
    getMetacellState(problem.metacells, label).termRatio = 1;
  for (let index = 0; index < cellCount; index++) {
    const cell = getCellState(problem.cells, index);
    cell.weight = load<f32>(weights + index * 4);
    cell.temperature = load<f32>(temperatures + index * 4);
    const label = load<i32>(labels + index * 4) + 1;
    if (label > 0) applyMove(problem, index, label, 1);
  }
}

/** Whether the cell's metacell and its best alternative are unchanged since its last visit at temperature 0. */
function isSettled(problem: Problem, index: i32): bool {
  const cell = getCellState(problem.cells, index);
  const ownTime = getMetacellState(problem.metacells, cell.label).changeTime;
  const otherTime = getMetacellState(problem.metacells, cell.alternative).changeTime;
  return cell.label > 0 && max(ownTime, otherTime) <= cell.visitTime;
}

/**
 * Optimizes the int32 `labels` in place. A cell with label -1 joins a metacell unless it has no path
 * to one. `addresses` holds a `Problem` whose state is zeroed. `weights` and `temperatures` are
 * float32 per cell, and `order` is an int32 permutation of the cells.
 */
export function annealStability(
  addresses: usize,
  cellCount: i32,
  labelCount: i32,
  labels: usize,
  weights: usize,
  temperatures: usize,
  order: usize,
  seed: u32,
): void {
  const problem = changetype<Problem>(addresses);
  initializeState(problem, cellCount, labelCount, labels, weights, temperatures);
  let state = createState(seed);
  let temperature: f64 = 1;
  let time = 1;
  for (let sweep = 0; sweep < MAX_SWEEPS; sweep++) {
    const startTime = time;
    state = shuffle<i32>(order, cellCount, 4, state);
    for (let i = 0; i < cellCount; i++) {
      const index = load<i32>(order + i * 4);
      const cell = getCellState(problem.cells, index);
      temperature *= 1 - SWEEP_COOLING / cellCount;
      if (cell.temperature < temperature || isSettled(problem, index)) continue;
      const label = findBestMove(problem, index, <f32>temperature);
      if (temperature == 0) cell.visitTime = time;
      if (label > 0) applyMove(problem, index, label, ++time);
      else if (cell.label > 0) cell.temperature = <f32>(temperature * (1 - CELL_COOLING));
    }
    if (time == startTime && temperature == 0) break;
    if (time == startTime) temperature *= 1 - CELL_COOLING;
    if (temperature < MIN_TEMPERATURE) temperature = 0;
  }
  for (let index = 0; index < cellCount; index++)
    store<i32>(labels + index * 4, getCellState(problem.cells, index).label - 1);
}
