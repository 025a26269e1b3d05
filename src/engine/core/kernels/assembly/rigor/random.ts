// A 64-bit linear congruential generator, of which only the upper 32 bits are used. Kernels keep
// the state in a local variable, and the caller seeds each call.

export function createState(seed: u32): u64 {
  const mixed = (<u64>seed + 1) * 0x9e3779b97f4a7c15;
  return (mixed ^ (mixed >> 31)) * 0xbf58476d1ce4e5b9;
}

export function advanceState(state: u64): u64 {
  return state * 6364136223846793005 + 1442695040888963407;
}

export function drawBelow(state: u64, bound: u32): u32 {
  return <u32>(((state >> 32) * <u64>bound) >> 32);
}

/** Fisher-Yates shuffle of `length` elements `stride` bytes apart. Returns the new state. */
export function shuffle<T>(items: usize, length: i32, stride: usize, state: u64): u64 {
  for (let i = length - 1; i > 0; i--) {
    state = inline.always(advanceState(state));
    const a = items + i * stride;
    const b = items + inline.always(drawBelow(state, i + 1)) * stride;
    const item = load<T>(a);
    store<T>(a, load<T>(b));
    store<T>(b, item);
  }
  return state;
}
