import { median } from 'd3-array';
import { concatenateArrays } from '../../engine/core/matrix/arrays';
import { range } from '../../engine/core/matrix/csr';
import { getPeakCenter, type Locus } from './candidates';
import type { LinkTest } from './link-test';
import type { FeatureProfiles } from './profiles';
import type {
  ComparisonTable,
  GenePositions,
  LinkTable,
  PeakPositions,
  StoredProfiles,
} from './types';

/** The tests on all metacells and, if some are dubious, without those and without as many random ones. */
export interface TestVariants {
  readonly all: LinkTest;
  readonly withoutDubious?: LinkTest;
  readonly withoutRandom?: LinkTest;
}

/** The limit on the values that are stored for scatter plots, in each modality. */
const MAX_STORED_VALUES = 500_000;

export function createLinkTable(
  loci: Locus[],
  main: LinkTest,
  { all, withoutDubious, withoutRandom }: TestVariants,
  {
    genePositions,
    peakPositions,
    fdr,
  }: { genePositions: GenePositions; peakPositions: PeakPositions; fdr: number },
): LinkTable {
  const genes = concatenateArrays(
    Int32Array,
    loci.map(({ gene, peaks }) => peaks.map(() => gene)),
  );
  const peaks = concatenateArrays(
    Int32Array,
    loci.map(locus => locus.peaks),
  );
  const distances = peaks.map((peak, pair) => {
    const gene = genes[pair];
    return (
      genePositions.strand[gene] * (getPeakCenter(peakPositions, peak) - genePositions.tss[gene])
    );
  });
  // Correlations differ by at most 2, so adding 4 puts every link before every other pair.
  const keys = main.qValues.map((q, pair) => main.correlations[pair] + (q < fdr ? 4 : 0));
  const order = range(0, keys.length).sort(
    (a, b) => keys[b] - keys[a] || Math.abs(distances[a]) - Math.abs(distances[b]) || a - b,
  );
  const reorder = <T extends Int32Array | Float32Array | Float64Array>(values: T) =>
    values.map((_, row) => values[order[row]]) as T;
  const selectExtra = (test?: LinkTest) => (test && test !== main ? test : null);
  const [extraAll, extraTrustworthy] = [selectExtra(all), selectExtra(withoutDubious)];
  return {
    gene: reorder(genes),
    peak: reorder(peaks),
    distance: reorder(distances),
    correlation: reorder(main.correlations),
    z_score: reorder(main.zScores),
    p_value: reorder(main.pValues),
    q_value: reorder(main.qValues),
    correlation_all: extraAll && reorder(extraAll.correlations),
    q_value_all: extraAll && reorder(extraAll.qValues),
    correlation_trustworthy: extraTrustworthy && reorder(extraTrustworthy.correlations),
    q_value_trustworthy: extraTrustworthy && reorder(extraTrustworthy.qValues),
    q_value_random: withoutRandom ? reorder(withoutRandom.qValues) : null,
  };
}

export function createComparisonTable(
  { all, withoutDubious, withoutRandom }: Required<TestVariants>,
  metacellCount: number,
  keptCount: number,
  fdr: number,
): ComparisonTable {
  const tests = [all, withoutDubious, withoutRandom];
  const links = tests.map(
    ({ qValues }) => new Set(qValues.keys().filter(pair => qValues[pair] < fdr)),
  );
  return {
    metacells: ['all', 'without dubious', 'without random'],
    n_metacells: Int32Array.of(metacellCount, keptCount, keptCount),
    n_links: Int32Array.from(links, pairs => pairs.size),
    n_lost: Int32Array.from(links, pairs => links[0].difference(pairs).size),
    n_gained: Int32Array.from(links, pairs => pairs.difference(links[0]).size),
    median_correlation: Float64Array.from(
      tests,
      test => median(links[0], pair => test.correlations[pair]) ?? NaN,
    ),
  };
}

/** The dense values of the first distinct features of `column`, as many as the limit allows. */
export function storeProfiles(
  { values: profiles }: FeatureProfiles,
  column: Int32Array,
): StoredProfiles {
  const { columns, indptr, indices } = profiles;
  const features = Int32Array.from(
    new Set(column).values().take(Math.ceil(MAX_STORED_VALUES / columns)),
  );
  const values = new Float32Array(features.length * columns);
  features.forEach((feature, row) => {
    for (let k = indptr[feature]; k < indptr[feature + 1]; k++)
      values[row * columns + indices[k]] = profiles.values[k];
  });
  return { features, values };
}
