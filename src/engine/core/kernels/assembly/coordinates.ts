// Operations on an embedding whose points are float32 rows of `width` values.
import { getRowAddress } from './cluster-state';

/** to += factor from. */
export function addScaled(to: usize, factor: f32, from: usize, width: i32): void {
  const factors = f32x4.splat(factor);
  const end = to + width * 4;
  for (; to + 16 <= end; to += 16, from += 16) {
    v128.store(to, f32x4.add(v128.load(to), f32x4.mul(factors, v128.load(from))));
  }
  for (; to < end; to += 4, from += 4) store<f32>(to, load<f32>(to) + factor * load<f32>(from));
}

/**
 * Subtracts from each column its projection on the unit vector `trend`, and adds its slope to
 * `slopes`.
 */
export function regressOutTrend(
  points: usize,
  count: i32,
  width: i32,
  trend: usize,
  slopes: usize,
): void {
  for (let i = 0; i < count; i++) {
    inline.always(
      addScaled(slopes, load<f32>(trend + i * 4), getRowAddress(points, i, width), width),
    );
  }
  for (let i = 0; i < count; i++) {
    inline.always(
      addScaled(getRowAddress(points, i, width), -load<f32>(trend + i * 4), slopes, width),
    );
  }
}

/** Adds to `out` the weighted average of each point and the mean of its `k` neighbors. */
export function smoothTowardNeighbors(
  points: usize,
  count: i32,
  width: i32,
  neighbors: usize,
  k: i32,
  fraction: f32,
  out: usize,
): void {
  for (let i = 0; i < count; i++) {
    const smoothed = getRowAddress(out, i, width);
    addScaled(smoothed, 1 - fraction, getRowAddress(points, i, width), width);
    for (const end = neighbors + k * 4; neighbors < end; neighbors += 4) {
      const neighbor = getRowAddress(points, load<i32>(neighbors), width);
      inline.always(addScaled(smoothed, fraction / <f32>k, neighbor, width));
    }
  }
}
