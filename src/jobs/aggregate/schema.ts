import { defineSchema, defineTable } from '../../engine/declaration/schema';
import type { LossTable } from './loss';
import type { AggregateOutput } from './types';

/** The table of a job whose output has the field `loss`. */
export const lossTable = defineTable<LossTable>({
  label: 'Dropped cells',
  source: 'loss',
  columns: {
    column: 'The obs column of the donor, condition or cell type.',
    level: 'A level of that column.',
    n_cells: 'The number of its cells that were in a metacell.',
    n_dropped: 'The number of those cells that were dropped with dubious metacells.',
    fraction_dropped: 'n_dropped divided by n_cells.',
  },
});

/** The returned AnnData holds the transient fields. */
export const metacellMatrixFields = {
  metacells: 'stored',
  obs: 'transient',
  annotations: 'transient',
  geometries: 'transient',
  mixedDonorCount: 'stored',
} as const;

export const aggregateSchema = defineSchema<AggregateOutput>({
  fields: {
    ...metacellMatrixFields,
    cells: 'stored',
    membership: 'transient',
    matrices: 'transient',
    loss: 'stored',
  },
  tables: { loss: lossTable },
});
