import { defineSchema, defineTable } from '../../engine/declaration/schema';
import type { JobOutput } from '../../engine/execution/job';

/** The tested genes, by ascending p-value. */
export interface TrendTable {
  readonly gene: string[];
  readonly correlation: Float64Array;
  readonly p_value: Float64Array;
  readonly q_value: Float64Array;
  readonly time_correlation: Float64Array;
}

export interface MetacellTimes {
  readonly metacell: string[];
  readonly ctet: Float64Array;
  readonly size: Float64Array;
}

export type TrendUnit = 'donors' | 'within donors' | 'cells' | 'metacells';

export interface TrendsOutput extends JobOutput {
  readonly table: TrendTable;
  readonly metacells: MetacellTimes;
  /** The values of cTET at which `smoothed` is evaluated. */
  readonly grid: Float64Array;
  /** The rows of `table` by `grid`, row-major. Each row is scaled to the range 0 to 1. */
  readonly smoothed: Float32Array;
  /** The units whose time labels were permuted. */
  readonly unit: TrendUnit;
}

export const trendsSchema = defineSchema<TrendsOutput>({
  fields: {
    table: 'stored',
    metacells: 'stored',
    grid: 'stored',
    smoothed: 'stored',
    unit: 'stored',
  },
  tables: {
    table: defineTable<TrendTable>({
      label: 'Genes',
      source: 'table',
      columns: {
        gene: 'The gene name.',
        correlation: 'Spearman’s correlation of expression with cTET over the metacells.',
        p_value: 'The two-sided p-value of time_correlation, from permuting time labels.',
        q_value: 'The Benjamini-Hochberg adjusted p-value.',
        time_correlation: 'The correlation of expression with time over the replicates.',
      },
    }),
    metacells: defineTable<MetacellTimes>({
      label: 'Metacells',
      source: 'metacells',
      index: 'metacell',
      columns: {
        metacell: 'The metacell label.',
        ctet: 'The position in time, from 0 (all cells earliest) to 1 (all cells latest).',
        size: 'The number of cells that have a time.',
      },
    }),
  },
});
