// Negative binomial Pearson residuals. A tile is genes by `width` rows of float32, gene-major, and
// `width` is a multiple of four, up to 64. `rates` is strata by genes, and `rateOffsets` holds the
// byte offset of each row's stratum in it.
import { sumLanesToDouble, log1pLanes } from '../vector-math';

const RESIDUAL_LIMITS = memory.data<f32>([-4, 4]);
/** Added to the variance, so that an expected count of zero gives a residual of zero. */
const VARIANCE_FLOOR = memory.data<f32>([0.01]);
/** Of the current gene, for up to 64 rows. */
const EXPECTED_COUNTS = memory.data(256, 16);
const VARIANCES = memory.data(256, 16);

/** The expected counts of one gene in the four rows at byte `offset`. */
function loadExpectedCounts(rates: usize, rateOffsets: usize, sizes: usize, offset: usize): v128 {
  const pointer = rateOffsets + offset;
  let rate = v128.load32_zero(rates + load<u32>(pointer));
  rate = v128.load32_lane(rates + load<u32>(pointer, 4), rate, 1);
  rate = v128.load32_lane(rates + load<u32>(pointer, 8), rate, 2);
  rate = v128.load32_lane(rates + load<u32>(pointer, 12), rate, 3);
  return f32x4.mul(rate, v128.load(sizes + offset));
}

function addToDouble(pointer: usize, lanes: v128): void {
  store<f64>(pointer, load<f64>(pointer) + inline.always(sumLanesToDouble(lanes)));
}

/** Adds each gene's sums of w ((x - m)² - m) and w m² to two doubles of `sums`. */
export function accumulateDispersionSums(
  tile: usize,
  geneCount: i32,
  width: i32,
  rates: usize,
  rateOffsets: usize,
  sizes: usize,
  weights: usize,
  sums: usize,
): void {
  const rowBytes = <usize>width * 4;
  for (let gene = 0; gene < geneCount; gene++, tile += rowBytes, rates += 4, sums += 16) {
    let excess = f32x4.splat(0);
    let squares = excess;
    for (let offset: usize = 0; offset < rowBytes; offset += 16) {
      const expected = inline.always(loadExpectedCounts(rates, rateOffsets, sizes, offset));
      const error = f32x4.sub(v128.load(tile + offset), expected);
      const weight = v128.load(weights + offset);
      excess = f32x4.add(excess, f32x4.mul(weight, f32x4.sub(f32x4.mul(error, error), expected)));
      squares = f32x4.add(squares, f32x4.mul(weight, f32x4.mul(expected, expected)));
    }
    addToDouble(sums, excess);
    addToDouble(sums + 8, squares);
  }
}

function convertToLogErrors(errors: usize, rowBytes: usize, curvature: f32): void {
  const pseudocount = f32x4.splat(1 / curvature);
  for (let offset: usize = 0; offset < rowBytes; offset += 16) {
    const shifted = f32x4.add(v128.load(EXPECTED_COUNTS + offset), pseudocount);
    const ratio = f32x4.div(v128.load(errors + offset), shifted);
    const error = f32x4.mul(shifted, inline.always(log1pLanes(ratio)));
    // The second-order bias of the logarithm, which would differ between strata.
    const bias = f32x4.div(v128.load(VARIANCES + offset), f32x4.add(shifted, shifted));
    v128.store(errors + offset, f32x4.add(error, bias));
  }
}

/**
 * Replaces each count by scale (weight clip(residual) - coefficients · covariates). `parameters` has
 * six floats for each gene: dispersion, curvature, scale and three coefficients. A curvature k > 0
 * replaces the error x - m by (m + 1 / k) log((x + 1 / k) / (m + 1 / k)). `covariates` is 3 by
 * `width`. The result is 0 where the expected count m is 0.
 */
export function convertToResiduals(
  tile: usize,
  geneCount: i32,
  width: i32,
  rates: usize,
  rateOffsets: usize,
  sizes: usize,
  weights: usize,
  covariates: usize,
  parameters: usize,
): void {
  const rowBytes = <usize>width * 4;
  const upper = v128.load32_splat(RESIDUAL_LIMITS, 4);
  const lower = v128.load32_splat(RESIDUAL_LIMITS);
  const zero = f32x4.splat(0);
  const floor = v128.load32_splat(VARIANCE_FLOOR);
  for (let gene = 0; gene < geneCount; gene++, tile += rowBytes, rates += 4, parameters += 24) {
    const dispersion = v128.load32_splat(parameters);
    const curvature = load<f32>(parameters, 4);
    const scale = v128.load32_splat(parameters, 8);
    const first = v128.load32_splat(parameters, 12);
    const second = v128.load32_splat(parameters, 16);
    const third = v128.load32_splat(parameters, 20);
    // In separate short loops, the CPU overlaps the divisions of successive iterations.
    for (let offset: usize = 0; offset < rowBytes; offset += 16) {
      const expected = inline.always(loadExpectedCounts(rates, rateOffsets, sizes, offset));
      const excess = f32x4.mul(dispersion, f32x4.mul(expected, expected));
      v128.store(EXPECTED_COUNTS + offset, expected);
      v128.store(VARIANCES + offset, f32x4.add(f32x4.add(expected, floor), excess));
      v128.store(tile + offset, f32x4.sub(v128.load(tile + offset), expected));
    }
    if (curvature > 0) convertToLogErrors(tile, rowBytes, curvature);
    for (let offset: usize = 0; offset < rowBytes; offset += 16) {
      let value = f32x4.div(v128.load(tile + offset), f32x4.sqrt(v128.load(VARIANCES + offset)));
      value = f32x4.mul(f32x4.pmax(f32x4.pmin(value, upper), lower), v128.load(weights + offset));
      const pointer = covariates + offset;
      value = f32x4.sub(value, f32x4.mul(first, v128.load(pointer)));
      value = f32x4.sub(value, f32x4.mul(second, v128.load(pointer + rowBytes)));
      value = f32x4.sub(value, f32x4.mul(third, v128.load(pointer + 2 * rowBytes)));
      const isMeasured = f32x4.gt(v128.load(EXPECTED_COUNTS + offset), zero);
      v128.store(tile + offset, v128.and(f32x4.mul(value, scale), isMeasured));
    }
  }
}

/** Adds each gene's sums of squares and cubes to two doubles, and each row's squares to a float. */
export function accumulatePowerSums(
  tile: usize,
  geneCount: i32,
  width: i32,
  geneSums: usize,
  rowSquares: usize,
): void {
  const end = rowSquares + <usize>width * 4;
  for (let gene = 0; gene < geneCount; gene++, geneSums += 16) {
    let squares = f32x4.splat(0);
    let cubes = squares;
    for (let pointer = rowSquares; pointer < end; pointer += 16, tile += 16) {
      const value = v128.load(tile);
      const square = f32x4.mul(value, value);
      squares = f32x4.add(squares, square);
      cubes = f32x4.add(cubes, f32x4.mul(square, value));
      v128.store(pointer, f32x4.add(v128.load(pointer), square));
    }
    addToDouble(geneSums, squares);
    addToDouble(geneSums + 8, cubes);
  }
}

/** Writes `scale` times each of the tile's rows as int16, `outBytes` apart. 8 divides `width`. */
export function quantizeTile(
  tile: usize,
  geneCount: i32,
  width: i32,
  scale: f32,
  out: usize,
  outBytes: usize,
): void {
  const factor = f32x4.splat(scale);
  for (let gene = 0; gene < geneCount; gene++, out += outBytes) {
    for (let pointer = out; pointer < out + <usize>width * 2; pointer += 16, tile += 32) {
      const low = i32x4.trunc_sat_f32x4_s(f32x4.nearest(f32x4.mul(v128.load(tile), factor)));
      const high = i32x4.trunc_sat_f32x4_s(f32x4.nearest(f32x4.mul(v128.load(tile, 16), factor)));
      v128.store(pointer, i16x8.narrow_i32x4_s(low, high));
    }
  }
}
