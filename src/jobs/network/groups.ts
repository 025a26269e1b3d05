// The output of `groupby`: each level's network, and tables over all levels.
import { range } from '../../engine/core/matrix/csr';
import { formatCount } from '../../engine/text';
import { GREY } from './colors';
import { createEmptyNetwork } from './empty-network';
import { matchModules } from './matches';
import type { GroupNetwork, NetworkInput, NetworkOutput, NetworkTables } from './types';

type Column = string[] | Uint8Array | Int32Array | Float32Array | Float64Array;

/** Concatenates the selected rows of tables. The first table determines the columns. */
function concatenateRows<Table extends object>(parts: { table: Table; rows: Int32Array }[]): Table {
  const columns = Object.entries(parts[0].table as Record<string, Column>).map(([name, first]) => {
    const values = parts.flatMap(({ table, rows }) =>
      Array.from(rows, row => (table as Record<string, Column>)[name][row]),
    );
    const Type = first.constructor as new (values: unknown[]) => Column;
    return [name, Array.isArray(first) ? values : new Type(values)];
  });
  return Object.fromEntries(columns) as Table;
}

/** The modules of all groups with their genes and edges, without "grey". */
function concatenateGroups(
  groups: GroupNetwork[],
): Pick<NetworkTables, 'modules' | 'genes' | 'edges'> {
  let [moduleOffset, geneOffset] = [0, 0];
  const parts = groups.map(({ level, label, network: { modules, genes, edges } }) => {
    const moduleRows = range(0, modules.module.filter(name => name !== GREY).length);
    const geneRows = range(0, genes.gene.length).filter(
      row => genes.module[row] < moduleRows.length,
    );
    const newRows = new Int32Array(genes.gene.length).fill(-1);
    geneRows.forEach((row, i) => (newRows[row] = geneOffset + i));
    const [source, target] = [edges.source, edges.target].map(ends =>
      ends.map(row => newRows[row]),
    );
    const names = modules.module.map(name => `${label}:${name}`);
    const part = {
      modules: {
        table: { ...modules, module: names, group: names.map(() => level) },
        rows: moduleRows,
      },
      genes: {
        table: { ...genes, module: genes.module.map(row => moduleOffset + row) },
        rows: geneRows,
      },
      edges: {
        table: { ...edges, source, target },
        rows: range(0, source.length).filter(edge => source[edge] >= 0 && target[edge] >= 0),
      },
    };
    moduleOffset += moduleRows.length;
    geneOffset += geneRows.length;
    return part;
  });
  return {
    modules: concatenateRows(parts.map(({ modules }) => modules)),
    genes: concatenateRows(parts.map(({ genes }) => genes)),
    edges: concatenateRows(parts.map(({ edges }) => edges)),
  };
}

function createLabels(levels: string[]): string[] {
  const labels = new Set<string>();
  for (const level of levels) {
    let label = level.replaceAll('/', '_');
    while (labels.has(label)) label += '_';
    labels.add(label);
  }
  return [...labels];
}

/** States each note once, with the levels to which it applies. */
function combineNotes(groups: GroupNetwork[]): string[] {
  const notes = groups.flatMap(({ level, network }) =>
    network.notes.map(note => ({ level, note })),
  );
  return Array.from(
    Map.groupBy(notes, ({ note }) => note),
    ([note, sources]) =>
      sources.length === groups.length
        ? note
        : `${sources.map(({ level }) => level).join(', ')}: ${note}`,
  );
}

export function combineGroupNetworks(
  { method, metacells }: NetworkInput,
  levels: string[],
  rowSets: Int32Array[],
  networks: NetworkOutput[],
): NetworkOutput {
  const groups = createLabels(levels).map((label, i) => ({
    level: levels[i],
    label,
    rows: rowSets[i],
    network: networks[i],
  }));
  const fitted = groups.filter(({ network }) => network.genes.gene.length > 0);
  const tables = concatenateGroups(fitted.length > 0 ? fitted : groups);
  const matches = matchModules(fitted.map(({ network }) => network));
  const { module, group } = tables.modules;
  return {
    ...createEmptyNetwork(method, metacells),
    ...tables,
    groups,
    matches,
    summary:
      `${formatCount(module.length, 'module')} in ${new Set(group).size} of ${formatCount(groups.length, 'group')}, ` +
      `with ${formatCount(matches.best_match.filter(Boolean).length, 'best match', 'best matches')} between groups.`,
    notes: combineNotes(groups),
  };
}
