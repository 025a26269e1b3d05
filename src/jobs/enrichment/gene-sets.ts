// Over-representation of gene sets in gene lists, such as modules or differentially expressed genes.
import { least } from 'd3-array';
import { adjustBenjaminiHochberg } from '../../engine/core/stats/fdr';
import { computeHypergeometricTail } from '../../engine/core/stats/hypergeometric';
import { MetacellError } from '../../engine/errors';
import { formatCount, formatInteger } from '../../engine/text';
import type { EnrichmentTable } from './types';

const SIGNIFICANCE_LEVEL = 0.05;

export interface GeneSet {
  readonly name: string;
  /** Distinct indices into `GeneSetInput.geneNames`. */
  readonly genes: Int32Array;
}

/** A gene list, with the genes that could have entered it. */
export interface GeneList extends GeneSet {
  /** A superset of `genes`. */
  readonly background: Int32Array;
}

export interface GeneSetInput {
  readonly geneNames: string[];
  readonly sets: GeneSet[];
  /** The bounds on the number of a set's genes in the background. */
  readonly min_size: number;
  readonly max_size: number;
}

function createMask(indices: Int32Array, length: number): Uint8Array {
  const mask = new Uint8Array(length);
  for (const index of indices) mask[index] = 1;
  return mask;
}

/** The sets of a testable size, restricted to `background`. */
function selectSets(input: GeneSetInput, background: Int32Array): GeneSet[] {
  const isInBackground = createMask(background, input.geneNames.length);
  return input.sets
    .map(({ name, genes }) => ({ name, genes: genes.filter(gene => isInBackground[gene]) }))
    .filter(({ genes }) => input.min_size <= genes.length && genes.length <= input.max_size);
}

/** One row for each set that overlaps `list`, by ascending p-value. */
function testList(list: GeneList, sets: GeneSet[], geneNames: string[]) {
  const isInList = createMask(list.genes, geneNames.length);
  const [backgroundSize, listSize] = [list.background.length, list.genes.length];
  const tests = sets.map(set => {
    const shared = set.genes.filter(gene => isInList[gene]);
    const setSize = set.genes.length;
    const expected = (listSize * setSize) / backgroundSize;
    const pValue = computeHypergeometricTail(shared.length, backgroundSize, setSize, listSize);
    return { list, set, shared, expected, fold: shared.length / expected, pValue };
  });
  const qValues = adjustBenjaminiHochberg(tests.map(test => test.pValue));
  return tests
    .map((test, index) => ({ ...test, qValue: qValues[index] }))
    .filter(test => test.shared.length > 0)
    .sort((a, b) => a.pValue - b.pValue || b.fold - a.fold);
}

function describeSelection(input: GeneSetInput, selections: GeneSet[][]): string[] {
  if (selections.length === 0) return [];
  const selectedCount = new Set(selections.flat().map(set => set.name)).size;
  const limits = `${input.min_size} to ${formatInteger(input.max_size)} of the tested genes`;
  if (selectedCount === 0) {
    throw new MetacellError(`No gene set has ${limits}. Change min_size= or max_size=.`);
  }
  if (selectedCount === input.sets.length) return [];
  const total = formatCount(input.sets.length, 'gene set');
  return [`Tested ${formatInteger(selectedCount)} of ${total}: those with ${limits}.`];
}

/**
 * One-sided hypergeometric tests of each list against each set, adjusted within each list. The
 * table's `module` column holds the list names. Lists may overlap.
 */
export function enrichGeneLists(
  lists: readonly GeneList[],
  input: GeneSetInput,
  notes: string[],
): EnrichmentTable {
  const { geneNames } = input;
  const backgrounds = new Set(lists.map(list => list.background));
  const selections = new Map([...backgrounds].map(genes => [genes, selectSets(input, genes)]));
  notes.push(...describeSelection(input, [...selections.values()]));
  const rows = lists.flatMap(list => testList(list, selections.get(list.background)!, geneNames));
  return {
    module: rows.map(row => row.list.name),
    gene_set: rows.map(row => row.set.name),
    module_size: Int32Array.from(rows, row => row.list.genes.length),
    set_size: Int32Array.from(rows, row => row.set.genes.length),
    overlap: Int32Array.from(rows, row => row.shared.length),
    expected: Float64Array.from(rows, row => row.expected),
    fold_enrichment: Float64Array.from(rows, row => row.fold),
    p_value: Float64Array.from(rows, row => row.pValue),
    q_value: Float64Array.from(rows, row => row.qValue),
    genes: rows.map(row => Array.from(row.shared, gene => geneNames[gene]).join(', ')),
  };
}

/** "q = 0.012", or an upper bound where `probability` underflows. */
export function formatProbability(name: string, probability: number): string {
  return probability < 1e-300 ? `${name} < 1e-300` : `${name} = ${probability.toPrecision(2)}`;
}

/** The summary sentence of `table`. `listNoun` says what the `listCount` lists are. */
export function formatSetSummary(
  { module, gene_set, q_value }: EnrichmentTable,
  listCount: number,
  listNoun: string,
): string {
  const significantRows = [...module.keys()].filter(row => q_value[row] <= SIGNIFICANCE_LEVEL);
  const enrichedCount = new Set(significantRows.map(row => module[row])).size;
  const prefix = `A gene set is enriched in ${enrichedCount} of ${formatCount(listCount, listNoun)}`;
  const best = least(significantRows, row => q_value[row]);
  if (best === undefined) return `${prefix} (q ≤ ${SIGNIFICANCE_LEVEL}).`;
  const qValue = formatProbability('q', q_value[best]);
  return `${prefix}, led by ${gene_set[best]} in ${module[best]} (${qValue}).`;
}
