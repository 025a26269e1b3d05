// From the tests of each group to the tables of the result.
import { range, sum } from 'd3-array';
import { concatenateArrays } from '../../engine/core/matrix/arrays';
import type { GroupTest } from './test-group';
import type { ComparisonTable, ContrastTable, GeneTable, ReplicateTable } from './types';

/** The tests of one group. `all` and `random` are null unless dubious metacells were dropped. */
export interface GroupResult {
  readonly group: number;
  readonly main: GroupTest;
  readonly all: GroupTest | null;
  readonly random: GroupTest | null;
}

export interface Contrast extends GroupResult {
  readonly level: number;
}

export function listContrasts(results: GroupResult[]): Contrast[] {
  return results.flatMap(result =>
    result.main.design.contrastLevels.map(level => ({ ...result, level })),
  );
}

/** The statistics of `level` in `test`, or undefined if the level was not tested. */
export function getStatistics(
  test: GroupTest | null,
  level: number,
): GroupTest['contrasts'][number] | undefined {
  return test?.contrasts[test.design.contrastLevels.indexOf(level)];
}

/** The genes whose q-value is below `fdr`, optionally only those whose fold change has `sign`. */
export function findSignificantGenes(
  test: GroupTest | null,
  level: number,
  fdr: number,
  sign?: 1 | -1,
): number[] {
  const statistics = getStatistics(test, level);
  if (!statistics) return [];
  return range(statistics.qValue.length).filter(
    gene =>
      statistics.qValue[gene] < fdr &&
      (!sign || Math.sign(statistics.log2FoldChange[gene]) === sign),
  );
}

export function createGeneTable(contrasts: Contrast[], hasComparison: boolean): GeneTable {
  const orders = contrasts.map(({ main, level }) => {
    const keys = getStatistics(main, level)!.pValue.map(p => (Number.isNaN(p) ? 2 : p));
    const fold = getStatistics(main, level)!.log2FoldChange;
    return new Float64Array(keys.keys()).sort(
      (a, b) => keys[a] - keys[b] || Math.abs(fold[b]) - Math.abs(fold[a]) || a - b,
    );
  });
  const createColumn = (getValues: (contrast: Contrast) => Float64Array | number | undefined) =>
    concatenateArrays(
      Float64Array,
      contrasts.map((contrast, index) => {
        const values = getValues(contrast) ?? NaN;
        return orders[index].map(gene => (typeof values === 'number' ? values : values[gene]));
      }),
    );
  const createStatistic = (
    variant: 'main' | 'all' | 'random',
    name: keyof GroupTest['contrasts'][number],
  ) => createColumn(contrast => getStatistics(contrast[variant], contrast.level)?.[name]);
  return {
    group: new Int32Array(createColumn(({ group }) => group)),
    level: new Int32Array(createColumn(({ level }) => level)),
    gene: concatenateArrays(Int32Array, orders),
    base_mean: createColumn(({ main }) => main.baseMeans),
    log2_fold_change: createStatistic('main', 'log2FoldChange'),
    lfc_se: createStatistic('main', 'standardError'),
    p_value: createStatistic('main', 'pValue'),
    q_value: createStatistic('main', 'qValue'),
    dispersion: createColumn(({ main }) => main.dispersions),
    log2_fold_change_all: hasComparison ? createStatistic('all', 'log2FoldChange') : null,
    q_value_all: hasComparison ? createStatistic('all', 'qValue') : null,
    q_value_random: hasComparison ? createStatistic('random', 'qValue') : null,
  };
}

export function createContrastTable(
  contrasts: Contrast[],
  referenceLevel: number,
  fdr: number,
): ContrastTable {
  const countReplicates = ({ design }: GroupTest, code: number) =>
    design.replicates.filter(({ level }) => level === code).length;
  const countGenes = (sign: 1 | -1) =>
    Int32Array.from(
      contrasts,
      ({ main, level }) => findSignificantGenes(main, level, fdr, sign).length,
    );
  return {
    group: Int32Array.from(contrasts, ({ group }) => group),
    level: Int32Array.from(contrasts, ({ level }) => level),
    n_up: countGenes(1),
    n_down: countGenes(-1),
    n_level: Int32Array.from(contrasts, ({ main, level }) => countReplicates(main, level)),
    n_reference: Int32Array.from(contrasts, ({ main }) => countReplicates(main, referenceLevel)),
    paired: Uint8Array.from(contrasts, ({ main }) => Number(main.design.isPaired)),
    adjusted_for: contrasts.map(({ main }) => main.design.adjustedFor.join(', ')),
    size_factors: contrasts.map(({ main }) => main.sizeFactors.method),
  };
}

export function createComparisonTable(contrasts: Contrast[], fdr: number): ComparisonTable {
  const rows = contrasts.flatMap(({ group, level, all, main, random }) => {
    const baseline = new Set(findSignificantGenes(all, level, fdr));
    return Object.entries({ all, 'without dubious': main, 'without random': random }).map(
      ([metacells, test]) => {
        const genes = new Set(findSignificantGenes(test, level, fdr));
        return { group, level, metacells, genes, baseline };
      },
    );
  });
  return {
    group: Int32Array.from(rows, row => row.group),
    level: Int32Array.from(rows, row => row.level),
    metacells: rows.map(row => row.metacells),
    n_significant: Int32Array.from(rows, row => row.genes.size),
    n_lost: Int32Array.from(rows, row => row.baseline.difference(row.genes).size),
    n_gained: Int32Array.from(rows, row => row.genes.difference(row.baseline).size),
  };
}

export function createReplicateTable(results: GroupResult[]): ReplicateTable {
  const rows = results.flatMap(({ group, main }) =>
    main.design.replicates.map((replicate, i) => ({
      ...replicate,
      group,
      librarySize: sum(main.sums[i].values as Float32Array),
      sizeFactor: main.sizeFactors.values[i],
    })),
  );
  return {
    group: Int32Array.from(rows, row => row.group),
    level: Int32Array.from(rows, row => row.level),
    replicate: rows.map(row => row.label),
    n_cells: Int32Array.from(rows, row => row.cellCount),
    library_size: Float64Array.from(rows, row => row.librarySize),
    size_factor: Float64Array.from(rows, row => row.sizeFactor),
  };
}
