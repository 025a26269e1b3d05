// Sampling for the multinomial null, which reassigns a metacell's molecules to its cells.
import { advanceState, createState, shuffle } from './random';

/** Shuffles `moleculeCells`, which holds the cell index (uint16) of each molecule. */
export function shuffleMolecules(moleculeCells: usize, moleculeCount: i32, seed: u32): void {
  inline.always(shuffle<u16>(moleculeCells, moleculeCount, 2, createState(seed)));
}

/**
 * Copies at least `sampleCount` entries of `moleculeCells` to `sampleBuffer` in vectors of eight:
 * every `step`-th vector, cyclically from `vectorIndex`. The final partial vector is copied last.
 */
export function sampleMolecules(
  moleculeCells: usize,
  moleculeCount: u32,
  vectorIndex: u32,
  step: u32,
  sampleCount: u32,
  sampleBuffer: usize,
): void {
  const vectorCount = moleculeCount >> 3;
  const back = step - vectorCount;
  for (
    const end = sampleBuffer + min(vectorCount, (sampleCount + 7) >> 3) * 16;
    sampleBuffer < end;
    sampleBuffer += 16
  ) {
    v128.store(sampleBuffer, v128.load(moleculeCells + vectorIndex * 16));
    // Branch-free modulo: the out-of-range candidate is the larger as an unsigned integer.
    vectorIndex = min<u32>(vectorIndex + step, vectorIndex + back);
  }
  v128.store(sampleBuffer, v128.load(moleculeCells + vectorCount * 16));
}

/** Increments one sampled cell's count. `feature` is the address of the count in cell 0. */
function accumulateMolecule(sampleBuffer: usize, feature: usize): void {
  const count = feature + ((<usize>load<u16>(sampleBuffer)) << 5);
  store<i32>(count, load<i32>(count) + 1);
}

/** Accumulates eight sampled cell indices into features that are `stride` bytes apart. */
function accumulateEightMolecules(sampleBuffer: usize, feature: usize, stride: usize): void {
  inline.always(accumulateMolecule(sampleBuffer, feature));
  inline.always(accumulateMolecule(sampleBuffer + 2, feature + stride));
  inline.always(accumulateMolecule(sampleBuffer + 4, feature + 2 * stride));
  inline.always(accumulateMolecule(sampleBuffer + 6, feature + 3 * stride));
  inline.always(accumulateMolecule(sampleBuffer + 8, feature + 4 * stride));
  inline.always(accumulateMolecule(sampleBuffer + 10, feature + 5 * stride));
  inline.always(accumulateMolecule(sampleBuffer + 12, feature + 6 * stride));
  inline.always(accumulateMolecule(sampleBuffer + 14, feature + 7 * stride));
}

/**
 * Accumulates sampled cell indices into a zeroed 8-feature tile of int32 counts, and returns the
 * address of the first unread index. `totals` holds eight descending int32. Cycling over the
 * features assigns the molecules of one vector to different features.
 */
export function accumulateSample(tile: usize, totals: usize, sampleBuffer: usize): usize {
  const rounds = load<i32>(totals, 28);
  for (const end = sampleBuffer + rounds * 16; sampleBuffer < end; sampleBuffer += 16) {
    inline.always(accumulateEightMolecules(sampleBuffer, tile, 4));
  }
  for (let lane: usize = 0; lane < 28; lane += 4) {
    const end = sampleBuffer + (load<i32>(totals + lane) - rounds) * 2;
    for (; sampleBuffer + 16 <= end; sampleBuffer += 16)
      inline.always(accumulateEightMolecules(sampleBuffer, tile + lane, 0));
    for (; sampleBuffer < end; sampleBuffer += 2)
      inline.always(accumulateMolecule(sampleBuffer, tile + lane));
  }
  return sampleBuffer;
}

let state: u64 = 0;

function drawUniform(): f64 {
  state = advanceState(state);
  return (<f64>(state >> 12) + 0.5) / 4503599627370496.0;
}

/** Draws how many of `sampleCount` molecules fall in a cell with `capacity` of `totalCapacity`. */
function drawHypergeometric(sampleCount: f64, capacity: f64, totalCapacity: f64): f64 {
  if (capacity >= totalCapacity || sampleCount <= 0) return sampleCount;
  const probability = capacity / totalCapacity;
  if (probability > 0.5)
    return sampleCount - drawHypergeometric(sampleCount, totalCapacity - capacity, totalCapacity);
  let count: f64 = 0;
  if (sampleCount * probability > 30) {
    const variance =
      (sampleCount * probability * (1 - probability) * (totalCapacity - sampleCount)) /
      (totalCapacity - 1);
    const normal = Math.sqrt(-2 * Math.log(drawUniform())) * Math.cos(2 * Math.PI * drawUniform());
    count = nearest(sampleCount * probability + normal * Math.sqrt(variance));
  } else {
    const odds = probability / (1 - probability);
    let mass = Math.exp(sampleCount * Math.log1p(-probability));
    for (let u = drawUniform(); u > mass && count < sampleCount; count++) {
      u -= mass;
      mass *= (odds * (sampleCount - count)) / (count + 1);
    }
  }
  return max(
    max<f64>(0, sampleCount - (totalCapacity - capacity)),
    min(count, min(sampleCount, capacity)),
  );
}

/**
 * Fills a tile by conditional hypergeometric draws in their normal or binomial limit, for cells
 * with too many molecules to enumerate. `capacities` (float64) holds each cell's number of
 * unassigned molecules.
 */
export function sampleHypergeometricTile(
  tile: usize,
  totals: usize,
  capacities: usize,
  cellCount: i32,
  seed: u32,
): void {
  state = createState(seed);
  for (let lane: usize = 0; lane < 32; lane += 4) {
    let sampleCount = <f64>load<i32>(totals + lane);
    let totalCapacity: f64 = 0;
    for (let cell = 0; cell < cellCount; cell++) totalCapacity += load<f64>(capacities + cell * 8);
    for (let cell = 0; cell < cellCount; cell++) {
      const capacity = load<f64>(capacities + cell * 8);
      const count = drawHypergeometric(sampleCount, capacity, totalCapacity);
      store<i32>(tile + lane + cell * 32, <i32>count);
      store<f64>(capacities + cell * 8, capacity - count);
      sampleCount -= count;
      totalCapacity -= capacity;
    }
  }
}
