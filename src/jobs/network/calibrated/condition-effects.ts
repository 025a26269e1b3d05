// Centering within donors also removes a condition that differs between donors. This file puts its
// effect back for the genes in which a donor-level test confirms it.
import fCdf from '@stdlib/stats-base-dists-f-cdf';
import { takeValues } from '../../../engine/core/matrix/arrays';
import { log } from '../../../engine/core/kernels/math';
import { range } from '../../../engine/core/matrix/csr';
import { groupIndicesByCode } from '../../../engine/core/matrix/factor';
import { adjustBenjaminiHochberg } from '../../../engine/core/stats/fdr';
import { computeResiduals, createOrthonormalBasis } from '../../../engine/core/stats/linear-model';
import { formatCount } from '../../../engine/text';
import { dot } from '../eigengene';
import { combineCodes, type Strata } from './strata';

const CONDITION_FDR = 0.05;

/** Each stratum's counts of each gene, and its sum of size factors. */
export interface StratumTotals {
  readonly counts: Float32Array[];
  readonly sizes: Float64Array;
}

const createIndicators = (codes: Int32Array): Float64Array[] =>
  [...new Set(codes)].map(level => Float64Array.from(codes, code => Number(code === level)));

const sumOver = (strata: Int32Array, getValue: (stratum: number) => number): number =>
  strata.reduce((total, stratum) => total + getValue(stratum), 0);

/**
 * Returns the q-value of each gene's F test for the condition, with one log rate for each replicate,
 * or null if there are no replicates. Batches are covariates unless they determine the condition.
 */
function testConditionEffects(strata: Strata, { counts, sizes }: StratumTotals) {
  const conditions = strata.conditions!;
  const hasDonors = new Set(strata.donors).size > 1;
  const { codes, firstRows } = combineCodes([
    hasDonors ? strata.donors : strata.batches,
    conditions,
  ]);
  const replicates = groupIndicesByCode(codes, firstRows.length);
  const indicators = createIndicators(takeValues(conditions, firstRows));
  const [reduced, full] =
    [
      createIndicators(takeValues(strata.batches, firstRows)),
      [new Float64Array(replicates.length).fill(1)],
    ]
      .map(nuisance => [nuisance, [...nuisance, ...indicators]].map(createOrthonormalBasis))
      .find(([small, large]) => small.length < large.length && large.length < replicates.length) ??
    [];
  if (!reduced) return null;
  const [effectDf, errorDf] = [full.length - reduced.length, replicates.length - full.length];
  const replicateSizes = replicates.map(members => sumOver(members, stratum => sizes[stratum]));
  const totalSize = replicateSizes.reduce((total, size) => total + size);
  const pValues = Float64Array.from(counts[0], (_, gene) => {
    const totals = replicates.map(members => sumOver(members, stratum => counts[stratum][gene]));
    // A pseudocount in proportion to size keeps the log rate of a zero independent of depth.
    const offset = replicates.length / totalSize;
    const logRates = totals.map((total, i) => log(total / replicateSizes[i] + offset));
    const [reducedError, fullError] = [reduced, full]
      .map(basis => computeResiduals(logRates, basis))
      .map(residuals => dot(residuals, residuals));
    const statistic = (reducedError - fullError) / effectDf / (fullError / errorDf);
    return 1 - fCdf(Math.max(statistic, 0), effectDf, errorDf);
  });
  return adjustBenjaminiHochberg(pValues);
}

/**
 * Divides the `rates` (strata by genes) of the confirmed genes by their condition's fold change, so
 * that the residuals contain it. Returns a note for the user.
 */
export function restoreConditionEffects(
  rates: Float32Array[],
  strata: Strata,
  totals: StratumTotals,
): string {
  const qValues = testConditionEffects(strata, totals);
  const genes = range(0, rates[0].length).filter(gene => !qValues || qValues[gene] < CONDITION_FDR);
  const { codes, firstRows } = combineCodes([strata.conditions!]);
  const levels = groupIndicesByCode(codes, firstRows.length);
  const levelSizes = levels.map(members => sumOver(members, stratum => totals.sizes[stratum]));
  const totalSize = levelSizes.reduce((total, size) => total + size);
  for (const gene of genes) {
    const counts = levels.map(members => sumOver(members, s => totals.counts[s][gene]));
    const pooledRate = counts.reduce((total, count) => total + count) / totalSize;
    levels.forEach((members, level) => {
      // A gene without counts in a whole condition may not have been measured there.
      if (counts[level] === 0) return;
      const foldChange = counts[level] / levelSizes[level] / pooledRate;
      for (const stratum of members) rates[stratum][gene] /= foldChange;
    });
  }
  if (qValues && genes.length === 0) {
    return 'The condition differs between donors or batches, and a test over those replicates confirms its effect in no gene.';
  }
  return qValues
    ? 'The condition differs between donors or batches, so its effect was kept only for the ' +
        `${formatCount(genes.length, 'gene')} in which a test over those replicates confirms it.`
    : 'Each condition has one donor or batch, so a module that follows the condition can also be ' +
        'a donor or batch effect.';
}
