import type { Factor } from '../../engine/core/matrix/factor';
import type { JobOutput } from '../../engine/execution/job';

/** An obs column with one value for each row. NaN is a missing value. */
export interface NumericVariable {
  readonly name: string;
  readonly values: Float64Array;
  /** For a variable of two values or an ordinal one, the label of the lowest value. */
  readonly reference: string | null;
}

export interface CategoricalVariable {
  readonly name: string;
  readonly factor: Factor;
  /** The level that the others are compared with. If null, each is compared with the rest. */
  readonly reference: string | null;
}

export type Variable = NumericVariable | CategoricalVariable;

export interface CellTypes {
  readonly name: string;
  readonly factor: Factor;
  /** For each level, its fraction of each metacell's cells. If null, rows have a single type. */
  readonly fractions: Float64Array[] | null;
  /** Whether rows mix types in unknown fractions, so that `factor` gives biased proportions. */
  readonly isMajorityOnly: boolean;
}

/** The annotations of a set of rows, which are cells or metacells. */
export interface Observations {
  readonly traits: Variable[];
  readonly covariates: Variable[];
  readonly donors: Factor | null;
  readonly cellTypes: CellTypes | null;
  /** The number of cells in each row. If null, it is 1. */
  readonly sizes: Float64Array | null;
}

export type TraitUnit = 'cells' | 'metacells' | 'donor means' | 'within donors';

/** The columns that every table of tests has. */
export interface TestColumns {
  /** The obs column, or "column: level" for a categorical one. */
  readonly trait: string[];
  readonly reference: string[];
  readonly effect: Float64Array;
  readonly ci_low: Float64Array;
  readonly ci_high: Float64Array;
  readonly p_value: Float64Array;
  readonly q_value: Float64Array;
  readonly unit: TraitUnit[];
  readonly n: Int32Array;
}

type AddedColumn = 'reference' | 'effect' | 'ci_low' | 'ci_high';

/** One row for each trait and module. Results of version 0.2.0 lack the optional columns. */
export interface TraitTable
  extends Omit<TestColumns, AddedColumn>, Partial<Pick<TestColumns, AddedColumn>> {
  readonly module: string[];
  readonly correlation: Float64Array;
  readonly composition_effect?: Float64Array;
}

/** One row for each trait and cell type. Effects are differences in the fraction of cells. */
export interface ProportionTable extends TestColumns {
  readonly cell_type: string[];
}

export interface TraitsOutput extends JobOutput {
  /** The heatmap's rows, their colors as "#rrggbb", and its columns. */
  readonly modules: string[];
  readonly colours: string[];
  readonly traits: string[];
  readonly table: TraitTable;
  /** Null without cell types. */
  readonly proportions?: ProportionTable | null;
  /** The names of the covariates, including the batch. */
  readonly covariates?: string[];
  /** Whether the tests used module scores of the source cells instead of eigengenes. */
  readonly used_cells?: boolean;
}
