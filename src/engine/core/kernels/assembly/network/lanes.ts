/** Adds the four lanes to four doubles. */
export function addLanes(to: usize, x: v128): void {
  const high = f32x4.shuffle(x, x, 2, 3, 2, 3);
  v128.store(to, f64x2.add(v128.load(to), f64x2.promote_low_f32x4(x)));
  v128.store(to, f64x2.add(v128.load(to, 16), f64x2.promote_low_f32x4(high)), 16);
}
