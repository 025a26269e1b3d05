// Kernels that read the `cellCount` CSR rows of one metacell, starting at `indptr`.

/** Counts the non-zero columns. `seen` is zeroed scratch of one byte per column, padded to 16. */
export function countDetected(
  indptr: usize,
  indices: usize,
  cellCount: i32,
  columns: i32,
  seen: usize,
): i32 {
  const end = indices + load<i32>(indptr + cellCount * 4) * 4;
  for (let at = indices + load<i32>(indptr) * 4; at < end; at += 4) {
    store<u8>(seen + load<i32>(at), 0xff);
  }
  let count = 0;
  for (let at = seen; at < seen + columns; at += 16) {
    count += popcnt(i8x16.bitmask(v128.load(at)));
    v128.store(at, i8x16.splat(0));
  }
  return count;
}

/**
 * Accumulates, as int32, the non-zero cells per feature and the rounded counts per feature and per
 * cell.
 */
export function accumulateFeatureTotals(
  indptr: usize,
  indices: usize,
  values: usize,
  cellCount: i32,
  detected: usize,
  featureMolecules: usize,
  cellMolecules: usize,
): void {
  let k = load<i32>(indptr);
  for (let cell = 0; cell < cellCount; cell++) {
    let total = 0;
    for (const end = load<i32>(indptr + cell * 4, 4); k < end; k++) {
      const feature = load<i32>(indices + k * 4) * 4;
      const molecules = <i32>(load<f32>(values + k * 4) + <f32>0.5);
      store<i32>(detected + feature, load<i32>(detected + feature) + 1);
      store<i32>(featureMolecules + feature, load<i32>(featureMolecules + feature) + molecules);
      total += molecules;
    }
    store<i32>(cellMolecules + cell * 4, total);
  }
}

/**
 * Scatters counts into zeroed tiles (see standardize.ts). `position` maps a feature to its column,
 * or to -1 to skip it.
 */
export function fillTiles(
  indptr: usize,
  indices: usize,
  values: usize,
  cellCount: i32,
  position: usize,
  tiles: usize,
): void {
  let k = load<i32>(indptr);
  for (let cell = 0; cell < cellCount; cell++) {
    for (const end = load<i32>(indptr + cell * 4, 4); k < end; k++) {
      const column = load<i32>(position + load<i32>(indices + k * 4) * 4);
      if (column < 0) continue;
      const at = ((column >> 3) * cellCount + cell) * 32 + (column & 7) * 4;
      store<f32>(tiles + at, load<f32>(values + k * 4));
    }
  }
}
