import { defineSchema, defineTable } from '../../engine/declaration/schema';
import type {
  GroupTable,
  ModalityTable,
  PartitionOutput,
  PartitionTable,
  UnassignedTable,
} from './types';

export const partitionSchema = defineSchema<PartitionOutput>({
  fields: {
    key: 'stored',
    method: 'stored',
    gamma: 'stored',
    gamma_reached: 'stored',
    table: 'stored',
    groups: 'stored',
    purityColumn: 'stored',
    membership: 'stored',
    unassigned: 'stored',
    modalities: 'stored',
    cellMap: 'stored',
  },
  tables: {
    table: defineTable<PartitionTable>({
      label: 'Metacells',
      source: 'table',
      index: 'metacell',
      columns: {
        metacell: 'The metacell label.',
        group: 'The group of its cells. It is empty without groupby.',
        size: 'The number of cells.',
        n_metacells: {
          optional: true,
          help: 'The number of input metacells, if the input was aggregated.',
        },
        library_size: 'The sum of the counts of its cells.',
        shallow: {
          type: 'boolean',
          help: 'Whether the library size is below 75% of the mean of all metacells.',
        },
        label: { optional: true, help: 'The most frequent cell type.' },
        purity: { optional: true, help: 'The fraction of its cells that have that cell type.' },
      },
    }),
    groups: defineTable<GroupTable>({
      label: 'Groups',
      source: 'groups',
      index: 'group',
      columns: {
        group: 'The group label.',
        n_cells: 'The number of cells in metacells.',
        n_unassigned: 'The number of cells in no metacell.',
        n_metacells: 'The number of metacells.',
        gamma_reached: 'The mean number of cells per metacell.',
        target_depth: 'The mean library size of its metacells.',
      },
    }),
    unassigned: defineTable<UnassignedTable>({
      label: 'Unassigned cells',
      source: 'unassigned',
      index: 'reason',
      columns: { reason: 'Why the cells are in no metacell.', n_cells: 'The number of cells.' },
    }),
    modalities: defineTable<ModalityTable>({
      label: 'Modality weights',
      source: 'modalities',
      index: 'modality',
      columns: {
        modality: 'The modality.',
        weight: 'Its fraction of the signal variance in the joint embedding.',
      },
    }),
  },
});
