import { sum } from 'd3-array';
import { formatCount, formatInteger } from '../../engine/text';
import type { GroupResult } from './tables';
import type { DifferentialOutput } from './types';

type Tables = Omit<DifferentialOutput, 'summary' | 'notes'>;

export function createSummary(output: Tables): string {
  const { contrasts, levels, reference, fdr, unit } = output;
  const [up, down] = [sum(contrasts.n_up), sum(contrasts.n_down)];
  const isSingle = contrasts.level.length === 1;
  const compared = [...new Set(contrasts.level)].map(level => levels[level]).join(', ');
  const replicates = isSingle
    ? `${contrasts.n_level[0]} against ${contrasts.n_reference[0]} ${unit}s${contrasts.paired[0] ? ', paired' : ''}`
    : `${formatCount(contrasts.level.length, 'contrast')}, with ${unit}s as replicates`;
  const result =
    `${formatCount(up + down, isSingle ? 'gene' : 'gene test')} at q < ${fdr} in ${compared} against ${reference}: ` +
    `${formatInteger(up)} up and ${formatInteger(down)} down (${replicates}).`;
  return unit === 'donor'
    ? result
    : `A ranking, not a test, because metacells are not independent. ${result}`;
}

function describeComparison({ comparison }: Tables): string | null {
  if (!comparison) return null;
  const [all, withoutDubious, withoutRandom] = [...new Set(comparison.metacells)].map(variant =>
    formatInteger(
      sum(comparison.n_significant, (count, row) =>
        comparison.metacells[row] === variant ? count : 0,
      ),
    ),
  );
  return (
    `Significant genes: ${all} with all metacells, ${withoutDubious} without the dubious ones, and ` +
    `${withoutRandom} without as many random ones (see .comparison).`
  );
}

export function createNotes(
  output: Tables,
  results: GroupResult[],
  incompleteCellCount: number,
): string[] {
  const { skipped, unit, contrasts } = output;
  const omittedCount = sum(results, ({ main }) => main.omittedCount);
  const fallbackCount = results.filter(
    ({ main }) => main.sizeFactors.method === 'library size',
  ).length;
  return [
    describeComparison(output),
    incompleteCellCount > 0 &&
      `Omitted ${formatCount(incompleteCellCount, 'cell')} with a missing condition, ${unit} or covariate.`,
    omittedCount > 0 &&
      `Omitted ${formatCount(omittedCount, 'replicate')} for having too few cells, no pair, or a level with no other replicate.`,
    skipped.group.length > 0 &&
      `${formatCount(skipped.group.length, 'group')} could not be tested: ${skipped.group.slice(0, 10).join(', ')} (see .skipped).`,
    fallbackCount > 0 &&
      `Library sizes are the size factors in ${formatCount(fallbackCount, 'test')}, where few genes have counts in every replicate.`,
    contrasts.level.length > 1 && 'q-values are adjusted within each contrast.',
  ].filter(note => typeof note === 'string');
}
