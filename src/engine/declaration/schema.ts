// A job's schema is JSON data. Python reads it from bundles/jobs.json.
import type { JobOutput } from '../execution/job';

/**
 * A dot-separated path into a job's output, such as "axes.drivers". A segment after an array of
 * objects selects that field of every item.
 */
export type OutputPath = string;

export interface ColumnSchema {
  /** One sentence for tooltips and the reference. */
  readonly help: string;
  /** The path of the values. The default is the column's name under the table's `source`. */
  readonly source?: OutputPath;
  /** The path of a list of names. The values are indices into it, and -1 is a missing value. */
  readonly names?: OutputPath;
  /** "boolean" converts 0 and 1. "category" makes a column with `names` a pandas Categorical. */
  readonly type?: 'boolean' | 'category';
  /**
   * The column is omitted if its values, or all of its names, are null or absent. Every column
   * added after a release must be optional, because stored results lack it.
   */
  readonly optional?: boolean;
}

/** A string is shorthand for a column that has only `help`. */
type ColumnDeclaration = string | ColumnSchema;

export interface TableSchema {
  readonly label: string;
  /** The path of the object that holds the columns. If it is null or absent, so is the table. */
  readonly source: OutputPath;
  /** The path of a nested output, to which all other paths of the table are relative. */
  readonly root?: OutputPath;
  /** The column that identifies a row. It becomes the index of the DataFrame. */
  readonly index?: string;
  /** In display order. */
  readonly columns: Readonly<Record<string, ColumnSchema>>;
}

/** A "transient" field is too large to store or draw: it is replaced by null or an empty list. */
export type Persistence = 'stored' | 'transient';

export interface JobSchema {
  /** The top-level fields of the output, except those of `JobOutput`. */
  readonly fields: Readonly<Record<string, Persistence>>;
  /** By the name that `Result.get_table` takes, the main table first. */
  readonly tables: Readonly<Record<string, TableSchema>>;
}

/** Declares a schema. It does not compile unless `fields` lists every field of `Output`. */
export function defineSchema<Output extends JobOutput>(schema: {
  fields: Record<Exclude<keyof Output, keyof JobOutput>, Persistence>;
  tables: JobSchema['tables'];
}): JobSchema {
  return schema;
}

/** Declares a table. It does not compile unless `columns` lists every field of `Columns`. */
export function defineTable<Columns>(
  table: Omit<TableSchema, 'columns'> & {
    columns: Record<keyof Columns, ColumnDeclaration> & Record<string, ColumnDeclaration>;
  },
): TableSchema {
  const columns = Object.entries<ColumnDeclaration>(table.columns).map(([name, column]) => [
    name,
    typeof column === 'string' ? { help: column } : column,
  ]);
  return { ...table, columns: Object.fromEntries(columns) };
}
