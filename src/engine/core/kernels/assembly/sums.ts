// Sums of sparse rows, in double precision so that they stay exact.

/** Adds `value` to the sum of `column`, and returns it. */
function addToSum(sums: usize, column: i32, value: f32): f64 {
  store<f64>(sums + column * 8, load<f64>(sums + column * 8) + <f64>value);
  return value;
}

/** Adds `count` sparse entries to dense `sums` (f64), and returns their total. */
export function addToSums(indices: usize, values: usize, count: i32, sums: usize): f64 {
  let total: f64 = 0;
  const end = values + <usize>count * 4;
  for (; values + 16 <= end; values += 16, indices += 16) {
    const columns = v128.load(indices);
    total += inline.always(addToSum(sums, i32x4.extract_lane(columns, 0), load<f32>(values)));
    total += inline.always(addToSum(sums, i32x4.extract_lane(columns, 1), load<f32>(values, 4)));
    total += inline.always(addToSum(sums, i32x4.extract_lane(columns, 2), load<f32>(values, 8)));
    total += inline.always(addToSum(sums, i32x4.extract_lane(columns, 3), load<f32>(values, 12)));
  }
  for (; values < end; values += 4, indices += 4)
    total += inline.always(addToSum(sums, load<i32>(indices), load<f32>(values)));
  return total;
}

/** Moves the non-zeros of `sums`, padded to eight values, to a sparse row. Returns their count. */
export function drainSums(sums: usize, columns: i32, indices: usize, values: usize): i32 {
  let found = 0;
  for (let first = 0; first < columns; first += 8) {
    const at = sums + first * 8;
    const low = v128.or(v128.load(at), v128.load(at, 16));
    if (!v128.any_true(v128.or(low, v128.or(v128.load(at, 32), v128.load(at, 48))))) continue;
    for (let column = first; column < first + 8; column++) {
      // Every value is written and only non-zeros advance, which avoids an unpredictable branch.
      const sum = load<f64>(sums + column * 8);
      store<f64>(sums + column * 8, 0);
      store<i32>(indices + found * 4, column);
      store<f64>(values + found * 8, sum);
      found += <i32>(sum != 0);
    }
  }
  return found;
}
