// Builds the tables that a schema declares. metacell_lab/schema.py does the same for pandas.
import type { ColumnSchema, JobSchema, OutputPath, TableSchema } from './schema';

/** A missing value is NaN in a numeric column, and null in a column of names. */
export type CellValue = string | number | boolean | null;

export interface TableColumn {
  readonly name: string;
  readonly help: string;
  readonly values: ArrayLike<CellValue>;
}

export interface Table {
  /** The table's key in the schema. */
  readonly name: string;
  readonly label: string;
  /** The name of the column that identifies a row, if there is one. */
  readonly index?: string;
  readonly columns: TableColumn[];
  readonly rowCount: number;
}

/** Returns the value at `path`, or null if a segment is absent. The empty path selects `output`. */
function resolvePath(output: unknown, path: OutputPath): unknown {
  const getField = (value: unknown, field: string): unknown =>
    Array.isArray(value)
      ? value.map(item => getField(item, field))
      : ((value as Record<string, unknown> | null)?.[field] ?? null);
  return path.split('.').filter(Boolean).reduce(getField, output);
}

function readColumn(
  output: unknown,
  defaultSource: OutputPath,
  { source = defaultSource, names, type, optional }: ColumnSchema,
): ArrayLike<CellValue> | null {
  const values = resolvePath(output, source) as ArrayLike<CellValue> | null;
  const labels = names ? (resolvePath(output, names) as (string | null)[] | null) : undefined;
  if (optional && (!values || (names && !labels?.some(label => label !== null)))) return null;
  if (!values) throw new Error(`The output has no field ${source}, which its schema requires`);
  if (labels) return Array.from(values, index => labels[index as number] ?? null);
  return type === 'boolean' ? Array.from(values, Boolean) : values;
}

function createTable(name: string, schema: TableSchema, jobOutput: object): Table | null {
  const { label, index, source, root = '' } = schema;
  const output = resolvePath(jobOutput, root);
  if (resolvePath(output, source) === null) return null;
  const columns = Object.entries(schema.columns).flatMap(([name, column]) => {
    const values = readColumn(output, `${source}.${name}`, column);
    return values ? [{ name, help: column.help, values }] : [];
  });
  return { name, label, index, columns, rowCount: columns[0].values.length };
}

/** Returns the tables of `schema` that `output` contains, the main table first. */
export function createTables(schema: JobSchema, output: object): Table[] {
  return Object.entries(schema.tables).flatMap(
    ([name, table]) => createTable(name, table, output) ?? [],
  );
}
