// Operations on typed arrays. They are several times faster than the same with `TypedArray.from`.

type NumberArray = Int32Array | Float32Array | Float64Array;

/** The elements of `values` at `indices`, in an array of the same type. */
export function takeValues<T extends NumberArray>(values: T, indices: ArrayLike<number>): T {
  const taken = new (values.constructor as new (length: number) => T)(indices.length);
  for (let i = 0; i < indices.length; i++) taken[i] = values[indices[i]];
  return taken;
}

/** Joins `arrays` into one new array of `type`. */
export function concatenateArrays<
  T extends { set(values: ArrayLike<number>, offset: number): void },
>(type: new (length: number) => T, arrays: readonly ArrayLike<number>[]): T {
  const result = new type(arrays.reduce((length, array) => length + array.length, 0));
  let offset = 0;
  for (const array of arrays) {
    result.set(array, offset);
    offset += array.length;
  }
  return result;
}
