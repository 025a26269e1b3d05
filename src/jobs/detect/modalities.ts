// Combines the tests of several modalities into one verdict per metacell.
import { greatest, least, sum } from 'd3-array';
import { adjustBenjaminiHochberg } from '../../engine/core/stats/fdr';
import { createClassifier, summarizeVerdicts } from './classify';
import type { DetectOutput, MetacellTable, ModalityTest, ThresholdOptions } from './types';

/** The columns that describe the deciding modality. The others describe the first modality. */
const DECIDING_COLUMNS = [
  'n_features',
  't_org',
  'mcdiv',
  'null_mean',
  'null_sd',
  'null_skew',
  'n_draws',
  'effect_size',
  'p_value',
  'mixture_effect',
  'threshold',
  'verdict',
  'reason',
] as const;

/** The dubious modality farthest above its threshold, else the trustworthy one with the least p. */
function selectDecidingTest(tests: ModalityTest[], row: number): ModalityTest {
  const dubious = tests.filter(({ table }) => table.verdict[row] === 'dubious');
  const trustworthy = tests.filter(({ table }) => table.verdict[row] === 'trustworthy');
  return (
    greatest(dubious, ({ table }) => table.mcdiv[row] / table.threshold[row]) ??
    least(trustworthy, ({ table }) => table.p_value[row]) ??
    tests[0]
  );
}

function combineTables(
  tests: ModalityTest[],
  deciding: ModalityTest[],
  membership: Int32Array,
): MetacellTable {
  const table = { ...structuredClone(tests[0].table), effect_scale: undefined };
  for (const name of DECIDING_COLUMNS) {
    const column: Record<number, unknown> | undefined = table[name];
    if (column) deciding.forEach((test, row) => (column[row] = test.table[name]![row]));
  }
  // A cell that is empty in the first modality is still a member.
  table.size.fill(0);
  for (const row of membership) if (row >= 0) table.size[row]++;
  const p_value = table.p_value.map(p => Math.min(1, tests.length * p));
  const modality = table.metacell.map((_, row) =>
    tests
      .filter(test => test.table.verdict[row] === 'dubious')
      .map(test => test.modality)
      .join(', '),
  );
  return { ...table, p_value, q_value: adjustBenjaminiHochberg(p_value), modality };
}

/**
 * Classifies each modality at `cutoff` over their number (Bonferroni). A metacell is dubious if it
 * is dubious in any modality, and otherwise untested if it is untested in all.
 */
export function classifyModalities(
  output: DetectOutput,
  modalities: ModalityTest[],
  thresholds: ThresholdOptions,
): DetectOutput {
  const { rule, membership } = output;
  const corrected = { ...thresholds, cutoff: thresholds.cutoff / modalities.length };
  const tests = modalities.map(test => ({
    ...test,
    table: createClassifier(rule, test.nulls, corrected)(test.table),
  }));
  const deciding = tests[0].table.metacell.map((_, row) => selectDecidingTest(tests, row));
  const verdicts = summarizeVerdicts(combineTables(tests, deciding, membership), thresholds);
  const dubiousCounts = tests.map(
    ({ modality, table }) => `${modality} ${sum(table.verdict, v => Number(v === 'dubious'))}`,
  );
  return {
    ...output,
    ...verdicts,
    summary: `${verdicts.summary} Dubious by modality: ${dubiousCounts.join(', ')}.`,
    modalities: tests,
    axes: {
      drivers: deciding.map(({ axes }, row) => axes!.drivers[row]),
      side: Int8Array.from(membership, (row, cell) => deciding[row]?.axes!.side[cell] ?? 0),
    },
  };
}
