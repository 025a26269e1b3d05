// Sparse vectors over the vertices of a graph, as lists of (int32 vertex, float32 value) entries.
// All values are positive. `dense` has one float32 for each vertex, and is zero between calls
// unless stated otherwise.

/** Moves the values of the listed vertices out of `dense` and into their entries. */
function gatherEntries(entries: usize, end: usize, dense: usize): i32 {
  for (let entry = entries; entry < end; entry += 8) {
    const address = dense + load<usize>(entry) * 4;
    store<f32>(entry, load<f32>(address), 4);
    store<f32>(address, 0);
  }
  return <i32>((end - entries) / 8);
}

/** Adds `value` to a vertex, and appends the vertex at `end` if it is new. Returns the new end. */
function accumulateEntry(vertex: usize, value: f32, dense: usize, end: usize): usize {
  const previous = load<f32>(dense + vertex * 4);
  store<f32>(dense + vertex * 4, previous + value);
  store<usize>(end, vertex);
  return end + ((<usize>(reinterpret<i32>(previous) == 0)) << 3);
}

/** One step of a random walk: each vertex's value is divided equally among its edges. */
export function stepRandomWalk(
  indptr: usize,
  indices: usize,
  entries: usize,
  count: i32,
  dense: usize,
  out: usize,
): i32 {
  let end = out;
  for (const last = entries + count * 8; entries < last; entries += 8) {
    const rowPointer = indptr + load<usize>(entries) * 4;
    const edgeValue =
      load<f32>(entries, 4) / <f32>(load<i32>(rowPointer, 4) - load<i32>(rowPointer));
    const edgeEnd = indices + load<usize>(rowPointer, 4) * 4;
    for (let edge = indices + load<usize>(rowPointer) * 4; edge < edgeEnd; edge += 4) {
      end = inline.always(accumulateEntry(load<usize>(edge), edgeValue, dense, end));
    }
  }
  return gatherEntries(out, end, dense);
}

/** Multiplies each entry by its vertex's float32 scale, and returns the squared norm. */
export function scaleByVertex(entries: usize, count: i32, scales: usize): f64 {
  let norm: f64 = 0;
  for (const last = entries + count * 8; entries < last; entries += 8) {
    const value = load<f32>(entries, 4) * load<f32>(scales + load<usize>(entries) * 4);
    store<f32>(entries, value, 4);
    norm += <f64>value * <f64>value;
  }
  return norm;
}

/** out = a + b. Returns its number of entries. */
export function addEntries(
  a: usize,
  countA: i32,
  b: usize,
  countB: i32,
  dense: usize,
  out: usize,
): i32 {
  scatterEntries(a, countA, dense, out);
  let end = out + countA * 8;
  for (const last = b + countB * 8; b < last; b += 8) {
    end = inline.always(accumulateEntry(load<usize>(b), load<f32>(b, 4), dense, end));
  }
  return gatherEntries(out, end, dense);
}

/**
 * Writes the entries to `dense`, where they remain until `clearEntries`, and copies them to `copy`.
 */
export function scatterEntries(entries: usize, count: i32, dense: usize, copy: usize): void {
  memory.copy(copy, entries, count * 8);
  for (const last = entries + count * 8; entries < last; entries += 8) {
    store<f32>(dense + load<usize>(entries) * 4, load<f32>(entries, 4));
  }
}

export function clearEntries(entries: usize, count: i32, dense: usize): void {
  for (const last = entries + count * 8; entries < last; entries += 8) {
    store<f32>(dense + load<usize>(entries) * 4, 0);
  }
}

function multiplyEntry(entry: usize, dense: usize): f64 {
  return <f64>load<f32>(entry, 4) * <f64>load<f32>(dense + load<usize>(entry) * 4);
}

/** Returns the dot product of the entries with `dense`. */
export function dotEntries(entries: usize, count: i32, dense: usize): f64 {
  let even: f64 = 0;
  let odd: f64 = count & 1 ? multiplyEntry(entries + (count - 1) * 8, dense) : 0;
  for (const last = entries + (count & ~1) * 8; entries < last; entries += 16) {
    even += inline.always(multiplyEntry(entries, dense));
    odd += inline.always(multiplyEntry(entries + 8, dense));
  }
  return even + odd;
}
