// Checks for modules that are confounded by library size or by one donor.
import { log } from '../../engine/core/kernels/math';
import type { Factor } from '../../engine/core/matrix/factor';
import { fitLine } from '../../engine/core/stats/line';
import { formatPercent } from '../../engine/text';
import { GREY } from './colors';
import type { ModuleTable } from './types';

/** A module above this `donor_dependence` is reported as depending on one donor. */
export const MAX_DONOR_DEPENDENCE = 0.5;

/** The eigengene's correlation with log library size, over the metacells where that is known. */
export function computeDepthCorrelation(
  eigengene: Float32Array,
  librarySizes: Float64Array,
): number {
  const isKnown = (_: number, metacell: number): boolean => librarySizes[metacell] > 0;
  const depths = librarySizes.filter(isKnown).map(size => log(size));
  return fitLine(depths, eigengene.filter(isKnown)).correlation;
}

/**
 * Finds the donor whose omission lowers the eigengene's variance most, and that fraction. It
 * detects both a donor with an outlying mean and a module that varies in only one donor.
 */
export function computeDonorDependence(
  eigengene: Float32Array,
  { codes, levels }: Factor,
): { donor: string; fraction: number } {
  const all = { count: 0, total: 0, squares: 0 };
  const donors = levels.map(() => ({ ...all }));
  eigengene.forEach((value, metacell) => {
    if (codes[metacell] < 0) return;
    for (const sums of [all, donors[codes[metacell]]]) {
      sums.count++;
      sums.total += value;
      sums.squares += value * value;
    }
  });
  const computeVariance = (count: number, total: number, squares: number): number =>
    (squares - (total * total) / count) / (count - 1);
  const totalVariance = computeVariance(all.count, all.total, all.squares);
  let top = { donor: '', fraction: NaN };
  donors.forEach(({ count, total, squares }, donor) => {
    if (count === 0 || all.count - count < 2) return;
    const remainingVariance = computeVariance(
      all.count - count,
      all.total - total,
      all.squares - squares,
    );
    const fraction = Math.min(Math.max(1 - remainingVariance / totalVariance, 0), 1);
    if (!(fraction <= top.fraction)) top = { donor: levels[donor], fraction };
  });
  return top;
}

export function getDonorWarnings({ module, donor_dependence, top_donor }: ModuleTable): string[] {
  const dependent = module.flatMap((name, row) =>
    name !== GREY && donor_dependence[row] > MAX_DONOR_DEPENDENCE
      ? [`${name} (${top_donor[row]}, ${formatPercent(donor_dependence[row])} of its variance)`]
      : [],
  );
  if (dependent.length === 0) return [];
  return [`Dependent on one donor: ${dependent.join(', ')}. Run again without that donor.`];
}
