// Batch normalization followed by ReLU, on row-major float32 matrices whose width is a multiple of
// 4. `moments` holds the `width` column means and then the inverse standard deviations, and
// `affine` holds the `width` scales and then the shifts.

const EPSILON: f32 = 1e-5;

export function computeBatchMoments(input: usize, rows: i32, width: i32, moments: usize): void {
  const rowBytes = <usize>width * 4;
  const end = input + rows * rowBytes;
  const rowCounts = f32x4.splat(<f32>rows);
  for (let column: usize = 0; column < rowBytes; column += 16) {
    let sum = f32x4.splat(0);
    let scatter = sum;
    for (let entry = input + column; entry < end; entry += rowBytes)
      sum = f32x4.add(sum, v128.load(entry));
    const mean = f32x4.div(sum, rowCounts);
    for (let entry = input + column; entry < end; entry += rowBytes) {
      const deviation = f32x4.sub(v128.load(entry), mean);
      scatter = f32x4.add(scatter, f32x4.mul(deviation, deviation));
    }
    const variance = f32x4.add(f32x4.div(scatter, rowCounts), f32x4.splat(EPSILON));
    v128.store(moments + column, mean);
    v128.store(moments + rowBytes + column, f32x4.div(f32x4.splat(1), f32x4.sqrt(variance)));
  }
}

/** Standardizes `input` in place, and sets `output` to the ReLU of its affine transform. */
export function applyBatchNormRelu(
  input: usize,
  rows: i32,
  width: i32,
  moments: usize,
  affine: usize,
  output: usize,
): void {
  const rowBytes = <usize>width * 4;
  for (let row = 0; row < rows; row++) {
    for (let column: usize = 0; column < rowBytes; column += 16, input += 16, output += 16) {
      const deviation = f32x4.sub(v128.load(input), v128.load(moments + column));
      const standardized = f32x4.mul(deviation, v128.load(moments + rowBytes + column));
      const scaled = f32x4.mul(standardized, v128.load(affine + column));
      const shifted = f32x4.add(scaled, v128.load(affine + rowBytes + column));
      v128.store(input, standardized);
      v128.store(output, f32x4.pmax(f32x4.splat(0), shifted));
    }
  }
}

/**
 * Replaces `gradient`, with respect to the output of `applyBatchNormRelu`, by the gradient with
 * respect to its input, and stores the gradient of `affine` in `affineGradient`.
 */
export function backpropagateBatchNormRelu(
  standardized: usize,
  output: usize,
  rows: i32,
  width: i32,
  moments: usize,
  affine: usize,
  gradient: usize,
  affineGradient: usize,
): void {
  const rowBytes = <usize>width * 4;
  const end = <usize>rows * rowBytes;
  const zero = f32x4.splat(0);
  const rowCounts = f32x4.splat(<f32>rows);
  for (let column: usize = 0; column < rowBytes; column += 16) {
    let sum = zero;
    let product = zero;
    for (let offset = column; offset < end; offset += rowBytes) {
      const isActive = f32x4.gt(v128.load(output + offset), zero);
      const masked = v128.and(v128.load(gradient + offset), isActive);
      v128.store(gradient + offset, masked);
      sum = f32x4.add(sum, masked);
      product = f32x4.add(product, f32x4.mul(masked, v128.load(standardized + offset)));
    }
    v128.store(affineGradient + column, product);
    v128.store(affineGradient + rowBytes + column, sum);
    const scale = f32x4.mul(v128.load(affine + column), v128.load(moments + rowBytes + column));
    const mean = f32x4.div(sum, rowCounts);
    const slope = f32x4.div(product, rowCounts);
    for (let offset = column; offset < end; offset += rowBytes) {
      const fitted = f32x4.add(mean, f32x4.mul(slope, v128.load(standardized + offset)));
      const residual = f32x4.sub(v128.load(gradient + offset), fitted);
      v128.store(gradient + offset, f32x4.mul(scale, residual));
    }
  }
}
