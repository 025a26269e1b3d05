// The two steps of a power iteration on a subset of the points.
import { getRowAddress } from './cluster-state';
import { addScaled } from './coordinates';
import { sumLanesToDouble } from './vector-math';

/** Computes the dot product of each listed point with `axis`. */
export function projectPointsOnAxis(
  points: usize,
  width: i32,
  pointIndices: usize,
  count: i32,
  axis: usize,
  projections: usize,
): void {
  for (let i = 0; i < count; i++) {
    const point = getRowAddress(points, load<i32>(pointIndices + i * 4), width);
    let sum = f32x4.splat(0);
    for (let offset = 0; offset < width * 4; offset += 16) {
      sum = f32x4.add(sum, f32x4.mul(v128.load(point + offset), v128.load(axis + offset)));
    }
    store<f32>(projections + i * 4, <f32>inline.always(sumLanesToDouble(sum)));
  }
}

/**
 * Sets `axis` to the unit vector proportional to the covariance of the listed points with their
 * projections, or to zero.
 */
export function fitAxisToProjections(
  points: usize,
  width: i32,
  pointIndices: usize,
  count: i32,
  projections: usize,
  axis: usize,
): void {
  let mean = 0.0;
  for (let i = 0; i < count; i++) mean += <f64>load<f32>(projections + i * 4);
  mean /= count;
  memory.fill(axis, 0, width * 4);
  for (let i = 0; i < count; i++) {
    const point = getRowAddress(points, load<i32>(pointIndices + i * 4), width);
    inline.always(addScaled(axis, load<f32>(projections + i * 4) - <f32>mean, point, width));
  }
  let squares = 1e-60;
  for (let offset = 0; offset < width * 4; offset += 4) {
    const value = <f64>load<f32>(axis + offset);
    squares += value * value;
  }
  const scale = <f32>(1 / sqrt(squares));
  for (let offset = 0; offset < width * 4; offset += 4)
    store<f32>(axis + offset, load<f32>(axis + offset) * scale);
}
