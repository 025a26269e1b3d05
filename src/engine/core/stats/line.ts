export interface Line {
  readonly slope: number;
  /** The Pearson correlation. Like the slope, it is NaN if `x` is constant. */
  readonly correlation: number;
}

/** The least-squares line of `y` on `x`. */
export function fitLine(x: ArrayLike<number>, y: ArrayLike<number>): Line {
  const n = x.length;
  // Values are shifted by the first point, so that a constant input has a variance of exactly 0.
  let [sx, sy, sxx, syy, sxy] = [0, 0, 0, 0, 0];
  for (let i = 0; i < n; i++) {
    const dx = x[i] - x[0];
    const dy = y[i] - y[0];
    sx += dx;
    sy += dy;
    sxx += dx * dx;
    syy += dy * dy;
    sxy += dx * dy;
  }
  sxx -= (sx * sx) / n;
  syy -= (sy * sy) / n;
  sxy -= (sx * sy) / n;
  const correlation = Math.min(Math.max(sxy / Math.sqrt(sxx * syy), -1), 1);
  return { slope: sxy / sxx, correlation };
}
