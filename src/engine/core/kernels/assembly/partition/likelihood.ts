// The gradient of the negative-binomial loss of MetaQ's decoder.

import { log1pLanes } from '../vector-math';

/** The mean is within 1e-5 to 1e6 of the size factor, and the inverse dispersion 1e-4 to 1e4. */
const MIN_LOG_MEAN: f32 = -11.513;
const MAX_LOG_MEAN: f32 = 13.816;
const MIN_DISPERSION_INPUT: f32 = -9.21;
const MAX_DISPERSION_INPUT: f32 = 1e4;

function clampLanes(x: v128, low: f32, high: f32): v128 {
  return f32x4.pmin(f32x4.splat(high), f32x4.pmax(f32x4.splat(low), x));
}

/** exp(x) in each lane, for |x| < 87, with a relative error of about 4e-6. */
function expLanes(x: v128): v128 {
  const exponent = f32x4.nearest(f32x4.mul(x, f32x4.splat(<f32>Math.LOG2E)));
  const rest = f32x4.sub(x, f32x4.mul(exponent, f32x4.splat(<f32>Math.LN2)));
  let series = f32x4.add(f32x4.mul(rest, f32x4.splat(1.0 / 120)), f32x4.splat(1.0 / 24));
  series = f32x4.add(f32x4.mul(rest, series), f32x4.splat(1.0 / 6));
  series = f32x4.add(f32x4.mul(rest, series), f32x4.splat(0.5));
  series = f32x4.add(f32x4.mul(rest, series), f32x4.splat(1));
  series = f32x4.add(f32x4.mul(rest, series), f32x4.splat(1));
  return i32x4.add(series, i32x4.shl(i32x4.trunc_sat_f32x4_s(exponent), 23));
}

/** ln(x + 3) - digamma(x), from three steps of the recurrence and the asymptotic series. */
function computeDigammaRemainder(x: v128): v128 {
  const one = f32x4.splat(1);
  const inverse = f32x4.div(one, f32x4.add(x, f32x4.splat(3)));
  const square = f32x4.mul(inverse, inverse);
  const evenTerms = f32x4.sub(f32x4.splat(1.0 / 12), f32x4.mul(square, f32x4.splat(1.0 / 120)));
  let sum = f32x4.add(f32x4.mul(inverse, f32x4.splat(0.5)), f32x4.mul(square, evenTerms));
  sum = f32x4.add(sum, f32x4.div(one, f32x4.add(x, f32x4.splat(2))));
  sum = f32x4.add(sum, f32x4.div(one, f32x4.add(x, one)));
  return f32x4.add(sum, f32x4.div(one, x));
}

/** digamma(theta + count) - digamma(theta). */
function computeDigammaIncrement(theta: v128, count: v128): v128 {
  const logRatio = log1pLanes(f32x4.div(count, f32x4.add(theta, f32x4.splat(3))));
  const upper = computeDigammaRemainder(f32x4.add(theta, count));
  return f32x4.add(logRatio, f32x4.sub(computeDigammaRemainder(theta), upper));
}

/**
 * Replaces one cell's decoder outputs by `weight` times the gradient of its negative log-likelihood.
 * `outputs` and `biases` hold `width` values for the log mean, and then `width` for the inverse
 * dispersion before softplus. `counts` is dense float32, and `width` is a multiple of 4.
 */
export function computeNegativeBinomialGradient(
  outputs: usize,
  biases: usize,
  counts: usize,
  width: i32,
  sizeFactor: f32,
  weight: f32,
): void {
  const zero = f32x4.splat(0);
  const one = f32x4.splat(1);
  const weights = f32x4.splat(weight);
  const bytes = <usize>width * 4;
  for (const end = outputs + bytes; outputs < end; outputs += 16, biases += 16, counts += 16) {
    const count = v128.load(counts);
    const unclamped = f32x4.add(v128.load(outputs), v128.load(biases));
    const logMean = clampLanes(unclamped, MIN_LOG_MEAN, MAX_LOG_MEAN);
    const mean = f32x4.mul(inline.always(expLanes(logMean)), f32x4.splat(sizeFactor));

    const sum = f32x4.add(v128.load(outputs + bytes), v128.load(biases + bytes));
    const input = clampLanes(sum, MIN_DISPERSION_INPUT, MAX_DISPERSION_INPUT);
    const decay = inline.always(expLanes(f32x4.neg(f32x4.pmin(f32x4.splat(20), f32x4.abs(input)))));
    const theta = f32x4.add(f32x4.pmax(zero, input), inline.always(log1pLanes(decay)));
    const numerator = v128.bitselect(decay, one, f32x4.lt(input, zero));
    const sigmoid = f32x4.div(numerator, f32x4.add(one, decay));

    const residual = f32x4.div(f32x4.sub(mean, count), f32x4.add(theta, mean));
    let thetaGradient = f32x4.sub(inline.always(log1pLanes(f32x4.div(mean, theta))), residual);
    if (v128.any_true(count))
      thetaGradient = f32x4.sub(thetaGradient, computeDigammaIncrement(theta, count));
    const meanGradient = v128.and(f32x4.mul(theta, residual), f32x4.eq(logMean, unclamped));
    v128.store(outputs, f32x4.mul(weights, meanGradient));
    v128.store(outputs + bytes, f32x4.mul(weights, f32x4.mul(sigmoid, thetaGradient)));
  }
}
