// The summary and the notes. The page also runs this file, so it uses no WebAssembly.
import { formatCount } from '../../engine/text';
import { MIN_OBSERVATIONS } from './pearson';
import type { MetacellSubsets } from './subsets';
import type { Comparison, ConditionCorrelations, ModuleTestTable } from './types';

/** With fewer metacells, a correlation's standard error is above 0.25. */
const MIN_RELIABLE_METACELLS = 20;
const MAX_LISTED_GENES = 10;

function countDubious({ verdicts }: Comparison): number {
  return verdicts.filter(verdict => verdict === 'dubious').length;
}

export function formatComparisonSummary(comparison: Comparison): string {
  const { genes, metacells, correlations, n_pairs, n_pairs_random } = comparison;
  const dubious = countDubious(comparison);
  const scope = `${formatCount(genes.length, 'gene')} on ${formatCount(metacells.length, 'metacell')}`;
  if (dubious === 0) return `${scope}, none of them dubious.`;
  if (correlations.every(level => level.n_trustworthy <= MIN_OBSERVATIONS)) {
    return `${scope}, ${dubious} of them dubious: too few are left to compare.`;
  }
  const created = n_pairs === 0 ? 'no correlation' : formatCount(n_pairs, 'correlation');
  const baseline =
    n_pairs_random === undefined ? '' : ` (${n_pairs_random} by removing as many at random)`;
  return `${scope}: ${formatCount(dubious, 'dubious one')} created ${created}${baseline}.`;
}

/** The smallest p-value of the donor test on trustworthy metacells, if there is one. */
export function formatTestSummary(tests: ModuleTestTable | null): string[] {
  if (!tests) return [];
  const { module, condition, reference, metacells, difference, p_value } = tests;
  const [best] = [...module.keys()]
    .filter(row => metacells[row] === 'trustworthy' && !Number.isNaN(p_value[row]))
    .sort((a, b) => p_value[a] - p_value[b] || Math.abs(difference[b]) - Math.abs(difference[a]));
  if (best === undefined) return [];
  const change = `${difference[best] < 0 ? '' : '+'}${difference[best].toFixed(2)}`;
  const q = tests.q_value[best];
  const adjusted = q > p_value[best] ? `, q = ${q.toPrecision(2)}` : '';
  return [
    `Without dubious ones, mean r of ${module[best]} differs by ${change} in ` +
      `${condition[best]} against ${reference[best]} (donor p = ${p_value[best].toPrecision(2)}${adjusted}).`,
  ];
}

function getSampleSizeWarnings({
  condition,
  n_all,
  n_trustworthy,
}: ConditionCorrelations): string[] {
  if (n_trustworthy >= MIN_RELIABLE_METACELLS) return [];
  const conditionSuffix = condition === null ? '' : ` in ${condition}`;
  const effect = n_trustworthy < MIN_OBSERVATIONS ? 'cannot be computed' : 'are noisy';
  const hint = n_trustworthy < n_all ? 'Split the dubious ones with ml.refine, or use' : 'Use';
  return [
    `With ${formatCount(n_trustworthy, 'trustworthy metacell')} of ${n_all}${conditionSuffix}, their ` +
      `correlations ${effect}. ${hint} a smaller gamma.`,
  ];
}

function getConstantGeneWarnings({ genes, correlations }: Comparison): string[] {
  const isUndefined = (gene: number, matrix: Float32Array, observations: number) =>
    observations >= MIN_OBSERVATIONS && Number.isNaN(matrix[gene * genes.length + gene]);
  const constant = genes.filter((_, gene) =>
    correlations.some(
      level =>
        isUndefined(gene, level.all, level.n_all) ||
        isUndefined(gene, level.trustworthy, level.n_trustworthy),
    ),
  );
  if (constant.length === 0) return [];
  const overflowSuffix =
    constant.length > MAX_LISTED_GENES ? ` and ${constant.length - MAX_LISTED_GENES} more` : '';
  const names = constant.slice(0, MAX_LISTED_GENES).join(', ') + overflowSuffix;
  return [`Correlations are NaN where a gene does not vary: ${names}. Choose expressed genes.`];
}

export function getComparisonWarnings(comparison: Comparison): string[] {
  const { correlations, pairs, n_pairs } = comparison;
  const notes = [
    ...correlations.flatMap(getSampleSizeWarnings),
    ...getConstantGeneWarnings(comparison),
  ];
  if (countDubious(comparison) === 0) {
    notes.push('No metacell is dubious, so all and trustworthy metacells give the same heatmap.');
  }
  if (n_pairs > pairs.level.length) {
    notes.push(`The ${pairs.level.length} pairs that changed most are listed.`);
  }
  return notes;
}

/** `strata` describes the variable by which the metacells were split. */
export function getSplitWarnings(
  { splitCount, excludedCellCount }: MetacellSubsets,
  strata: string,
): string[] {
  if (splitCount === 0) return [];
  const excludedSuffix =
    excludedCellCount > 0
      ? `, excluding ${formatCount(excludedCellCount, 'cell')} in small subsets`
      : '';
  return [
    `Split by ${strata}: ${formatCount(splitCount, 'mixed metacell')}${excludedSuffix}. The subsets have lower depth, ` +
      'so build metacells with groupby= on the donor and the condition.',
  ];
}
