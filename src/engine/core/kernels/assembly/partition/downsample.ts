import { advanceState, createState } from '../rigor/random';

/** A larger count is drawn from the normal approximation of the hypergeometric distribution. */
const MAX_EXACT_COUNT = 64;

function toUniform(state: u64): f64 {
  return <f64>(<u32>(state >> 32)) / 4294967296.0;
}

/**
 * Samples `target` molecules from each row without replacement, in place. A row with at most
 * `target` molecules is unchanged, and the others are first rounded to integers. Zeros stay stored.
 */
export function downsampleRows(
  indptr: usize,
  values: usize,
  rowCount: i32,
  target: f64,
  seed: u32,
): void {
  let state = createState(seed);
  for (let row = 0; row < rowCount; row++) {
    const start = values + load<u32>(indptr + row * 4) * 4;
    const end = values + load<u32>(indptr + row * 4, 4) * 4;
    let remaining: f64 = 0;
    for (let entry = start; entry < end; entry += 4) remaining += nearest(load<f32>(entry));
    if (remaining <= target) continue;
    let needed = floor(target);
    for (let entry = start; entry < end; entry += 4) {
      const count = <f64>nearest(load<f32>(entry));
      let drawn: f64 = 0;
      if (count <= MAX_EXACT_COUNT) {
        for (let molecule: f64 = 0; molecule < count; molecule++) {
          state = inline.always(advanceState(state));
          const isDrawn = inline.always(toUniform(state)) * (remaining - molecule) < needed - drawn;
          drawn += <f64>(<i32>isDrawn);
        }
      } else {
        let normal: f64 = -6;
        for (let term = 0; term < 12; term++) normal += toUniform((state = advanceState(state)));
        const fraction = needed / remaining;
        const variance = count * fraction * (1 - fraction) * (1 - count / remaining);
        drawn = nearest(count * fraction + sqrt(variance) * normal);
        drawn = min(max(drawn, max(0, needed - (remaining - count))), min(count, needed));
      }
      store<f32>(entry, <f32>drawn);
      needed -= drawn;
      remaining -= count;
    }
  }
}
