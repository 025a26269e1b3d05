// AssemblyScript. The peak throughput of WebAssembly SIMD on one core: twelve independent
// multiply-add chains that stay in registers.

function multiplyAdd<Lane>(x: v128, operand: v128): v128 {
  if (isFloat<Lane>()) return f32x4.add(f32x4.mul(x, operand), operand);
  return i32x4.add(i32x4.dot_i16x8_s(x, operand), operand);
}

function runChains<Lane>(iterationCount: i32, address: usize): void {
  const operand = v128.load(address);
  let a = v128.load(address, 16),
    b = v128.load(address, 32),
    c = v128.load(address, 48),
    d = v128.load(address, 64);
  let e = v128.load(address, 80),
    f = v128.load(address, 96),
    g = v128.load(address, 112),
    h = v128.load(address, 128);
  let i = v128.load(address, 144),
    j = v128.load(address, 160),
    k = v128.load(address, 176),
    l = v128.load(address, 192);
  while (iterationCount--) {
    a = inline.always(multiplyAdd<Lane>(a, operand));
    b = inline.always(multiplyAdd<Lane>(b, operand));
    c = inline.always(multiplyAdd<Lane>(c, operand));
    d = inline.always(multiplyAdd<Lane>(d, operand));
    e = inline.always(multiplyAdd<Lane>(e, operand));
    f = inline.always(multiplyAdd<Lane>(f, operand));
    g = inline.always(multiplyAdd<Lane>(g, operand));
    h = inline.always(multiplyAdd<Lane>(h, operand));
    i = inline.always(multiplyAdd<Lane>(i, operand));
    j = inline.always(multiplyAdd<Lane>(j, operand));
    k = inline.always(multiplyAdd<Lane>(k, operand));
    l = inline.always(multiplyAdd<Lane>(l, operand));
  }
  const first = v128.xor(v128.xor(v128.xor(a, b), v128.xor(c, d)), v128.xor(e, f));
  const second = v128.xor(v128.xor(v128.xor(g, h), v128.xor(i, j)), v128.xor(k, l));
  v128.store(address, v128.xor(first, second), 208);
}

const VALUES = memory.data(256, 16);

export function runFloat32Chains(iterationCount: i32): void {
  runChains<f32>(iterationCount, VALUES);
}

export function runInt16Chains(iterationCount: i32): void {
  runChains<i16>(iterationCount, VALUES);
}

/** A SIMD copy, which is the lower bound on the cost of a shuffle. */
export function copyBytes(source: usize, target: usize, byteCount: usize): void {
  for (let offset: usize = 0; offset < byteCount; offset += 16)
    v128.store(target + offset, v128.load(source + offset));
}
