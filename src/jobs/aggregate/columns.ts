import { sum } from 'd3-array';
import type { Column } from '../../engine/core/matrix/column';
import type { Annotation } from '../../engine/core/matrix/factor';
import type { DesignRole } from '../../engine/declaration/design';
import { aggregateGeometry, type CellGeometry } from './geometry';
import { type Composition, computeMajority } from './majority';
import type { MetacellAnnotations } from './types';

export interface InheritedAnnotation extends Annotation, Omit<Composition, 'sizes'> {
  /** Its role in the study design, if it has one. */
  readonly role: DesignRole | null;
}

/** What metacells inherit from the cells' `obs`, `obsm` and `obsp`. */
export interface InheritedColumns {
  readonly annotations: InheritedAnnotation[];
  readonly measurements: { readonly name: string; readonly values: Float64Array }[];
  readonly geometries: CellGeometry[];
  /** The number of single cells in each row if the rows are already metacells, or else null. */
  readonly sizes: Int32Array | null;
}

/** Names that other jobs interpret, and one that AnnData cannot save. */
const RESERVED_NAMES = ['size', 'library_size', 'verdict', '_index'];

/** Counts the single cells in `rows`. */
export function countCells(rows: Int32Array, sizes: Int32Array | null): number {
  return sizes ? sum(rows, row => sizes[row]) : rows.length;
}

/** Averages the finite values relative to the first, so that a constant is returned exactly. */
function computeMean(rows: Int32Array, values: Float64Array, sizes: Int32Array | null): number {
  let [origin, total, cellCount] = [NaN, 0, 0];
  for (const row of rows) {
    if (!Number.isFinite(values[row])) continue;
    if (cellCount === 0) origin = values[row];
    const size = sizes?.[row] ?? 1;
    cellCount += size;
    total += size * (values[row] - origin);
  }
  return origin + total / cellCount;
}

/** Allocates unique column names that h5ad can store, and adds a note for each changed name. */
function createNameAllocator(
  reserved: string[],
  notes: string[],
): (requested: string, suffixes: string[]) => string {
  const taken = new Set(reserved);
  return (requested, suffixes) => {
    let name = requested.replaceAll('/', '_');
    const isTaken = (suffix: string) => taken.has(name + suffix);
    while (suffixes.some(isTaken)) name = `cell_${name}`;
    for (const suffix of suffixes) taken.add(name + suffix);
    if (name !== requested)
      notes.push(`The cells’ column "${requested}" is "${name}" in the metacells.`);
    return name;
  };
}

/**
 * Computes the metacells' `obs`: `size`, then `ownColumns`, the majority and purity of each
 * annotation, and the mean of each measurement.
 */
export function annotateMetacells(
  members: Int32Array[],
  ownColumns: Column[],
  { annotations, measurements, geometries, sizes }: InheritedColumns,
  notes: string[],
): MetacellAnnotations {
  const reserved = [...RESERVED_NAMES, ...ownColumns.map(({ name }) => name)];
  const allocateName = createNameAllocator(reserved, notes);
  const majorities = annotations.map(annotation => ({
    name: allocateName(annotation.column, ['', '_purity']),
    role: annotation.role,
    ...computeMajority(members, annotation.labels, { ...annotation, sizes }),
  }));
  const donors = majorities.find(({ role }) => role === 'donor');
  return {
    obs: [
      { name: 'size', values: Int32Array.from(members, rows => countCells(rows, sizes)) },
      ...ownColumns,
      ...majorities.flatMap(({ name, labels, purities }) => [
        { name, values: labels },
        { name: `${name}_purity`, values: purities },
      ]),
      ...measurements.map(({ name, values }) => ({
        name: allocateName(name, ['']),
        values: Float64Array.from(members, rows => computeMean(rows, values, sizes)),
      })),
    ],
    annotations: majorities.map(({ name, fractions }) => ({ name, fractions })),
    geometries: geometries.map(geometry => aggregateGeometry(geometry, members, sizes)),
    mixedDonorCount: donors?.purities.filter(purity => purity < 1).length ?? 0,
  };
}
