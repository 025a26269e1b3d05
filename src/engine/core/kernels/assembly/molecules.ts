// Draws molecules from an expression profile.

/**
 * Builds Walker's alias table by Vose's method: per gene, an acceptance probability (uint32) and an
 * alias gene. `weights` (f64) is overwritten, and `stack` is scratch of one int32 per gene.
 */
export function createAliasTable(weights: usize, geneCount: i32, stack: usize, table: usize): void {
  let total: f64 = 0;
  for (let gene = 0; gene < geneCount; gene++) total += load<f64>(weights + gene * 8);
  const scale = <f64>geneCount / total;
  let smallCount = 0;
  let largeStart = geneCount;
  for (let gene = 0; gene < geneCount; gene++) {
    const weight = load<f64>(weights + gene * 8) * scale;
    store<f64>(weights + gene * 8, weight);
    store<i32>(stack + (weight < 1 ? smallCount++ : --largeStart) * 4, gene);
    store<i32>(table + gene * 8, gene, 4);
  }
  while (smallCount > 0 && largeStart < geneCount) {
    const small = load<i32>(stack + --smallCount * 4);
    const large = load<i32>(stack + largeStart * 4);
    const probability = load<f64>(weights + small * 8);
    store<u32>(table + small * 8, <u32>(probability * 4294967295.0));
    store<i32>(table + small * 8, large, 4);
    const rest = load<f64>(weights + large * 8) + probability - 1;
    store<f64>(weights + large * 8, rest);
    if (rest < 1) {
      largeStart++;
      store<i32>(stack + smallCount++ * 4, large);
    }
  }
}

/** Adds `moleculeCount` draws from an alias table to `counts` (int32), using SplitMix64. */
export function drawMolecules(
  table: usize,
  geneCount: i32,
  moleculeCount: i32,
  seedHigh: u32,
  seedLow: u32,
  counts: usize,
): void {
  let state = ((<u64>seedHigh) << 32) | seedLow;
  for (let i = 0; i < moleculeCount; i++) {
    state += ((<u64>0x9e3779b9) << 32) | 0x7f4a7c15;
    let bits = (state ^ (state >> 30)) * (((<u64>0xbf58476d) << 32) | 0x1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * (((<u64>0x94d049bb) << 32) | 0x133111eb);
    bits ^= bits >> 31;
    const slot = <u32>(((bits >> 32) * <u64>geneCount) >> 32);
    const entry = table + slot * 8;
    const count = counts + select<u32>(slot, load<u32>(entry, 4), <u32>bits < load<u32>(entry)) * 4;
    store<i32>(count, load<i32>(count) + 1);
  }
}

/** Moves the non-zeros of `counts`, padded to 16 values, to a sparse row. Returns their number. */
export function flushCounts(counts: usize, geneCount: i32, indices: usize, values: usize): i32 {
  const zero = i32x4.splat(0);
  let entryCount = 0;
  for (let first = 0; first < geneCount; first += 16) {
    const at = counts + first * 4;
    const low = i16x8.narrow_i32x4_s(v128.load(at), v128.load(at, 16));
    const high = i16x8.narrow_i32x4_s(v128.load(at, 32), v128.load(at, 48));
    let mask = i8x16.bitmask(i8x16.ne(i8x16.narrow_i16x8_s(low, high), zero));
    for (; mask != 0; mask &= mask - 1) {
      const gene = first + ctz(mask);
      store<i32>(indices + entryCount * 4, gene);
      store<i32>(values + entryCount++ * 4, load<i32>(counts + gene * 4));
      store<i32>(counts + gene * 4, 0);
    }
  }
  return entryCount;
}
