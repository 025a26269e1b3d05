// JavaScript's transcendental functions give different bits in different hosts. These do not.

export function log(x: f64): f64 {
  return Math.log(x);
}

export function log1p(x: f64): f64 {
  return Math.log1p(x);
}

export function exp(x: f64): f64 {
  return Math.exp(x);
}

export function pow(x: f64, y: f64): f64 {
  return Math.pow(x, y);
}
