import type { Arena, Block } from '../kernels/arena';
import { kernels } from '../kernels/wasm';
import type { Counts } from './csr';

/** A sparse matrix in WebAssembly memory. Only the first `indptr[rows]` entries are valid. */
export interface ArenaCsr {
  readonly rows: number;
  readonly columns: number;
  readonly indptr: Block<Int32Array>;
  readonly indices: Block<Int32Array>;
  readonly values: Block<Float32Array>;
}

export function loadCsr(
  arena: Arena,
  { rows, columns, indptr, indices, values }: Counts,
): ArenaCsr {
  return {
    rows,
    columns,
    indptr: arena.i32(indptr),
    indices: arena.i32(indices),
    values: arena.f32(values),
  };
}

/** Keeps only `columns` of `matrix`, in place, and renumbers them in that order. */
export function selectColumns(arena: Arena, matrix: ArenaCsr, columns: Int32Array): ArenaCsr {
  const columnMap = arena.i32(matrix.columns);
  const newIndices = columnMap.view.fill(-1);
  columns.forEach((column, newIndex) => (newIndices[column] = newIndex));
  const { indptr, indices, values, rows } = matrix;
  kernels.keepColumns(indptr.ptr, indices.ptr, values.ptr, rows, columnMap.ptr);
  return { ...matrix, columns: columns.length };
}
