import { least } from 'd3-array';
import { formatCount } from '../../engine/text';
import type { ContrastModel } from './model';
import type { Observations, ProportionTable, TestColumns } from './types';

const SIGNIFICANCE_LEVEL = 0.05;

function formatSigned(value: number, digits: number): string {
  return `${value < 0 ? '' : '+'}${value.toFixed(digits)}`;
}

function formatContrast({ trait, reference }: TestColumns, row: number): string {
  return reference[row] ? `${trait[row]} against ${reference[row]}` : trait[row];
}

function countSignificant({ q_value }: TestColumns): number {
  return q_value.filter(qValue => qValue < SIGNIFICANCE_LEVEL).length;
}

/** The row of the smallest p-value, or undefined if nothing was tested. */
function findStrongestRow({ p_value }: TestColumns): number | undefined {
  return least(p_value.keys(), row => p_value[row]);
}

export function formatModuleSummary(table: TestColumns, modules: string[]): string {
  if (modules.length === 0) return 'The network has no module to test.';
  const row = findStrongestRow(table);
  if (row === undefined) return 'No trait could be tested: see the notes.';
  const { effect, ci_low, ci_high, p_value, unit, n } = table;
  const testCount = p_value.filter(pValue => !Number.isNaN(pValue)).length;
  return (
    `${countSignificant(table)} of ${formatCount(testCount, 'module-trait pair')} at ` +
    `q < ${SIGNIFICANCE_LEVEL}. The smallest p-value is that of ${modules[row]} with ` +
    `${formatContrast(table, row)} (${formatSigned(effect[row], 2)} SD, 95% CI ` +
    `${ci_low[row].toFixed(2)} to ${ci_high[row].toFixed(2)}, p = ${p_value[row].toPrecision(2)}; ` +
    `${unit[row]}, n = ${n[row]}).`
  );
}

export function formatProportionSummary(table: ProportionTable | null): string[] {
  if (!table || countSignificant(table) === 0) return [];
  const row = findStrongestRow(table)!;
  return [
    `Cell-type proportions differ: ${table.cell_type[row]} by ` +
      `${formatSigned(100 * table.effect[row], 1)} percentage points with ` +
      `${formatContrast(table, row)} (q = ${table.q_value[row].toPrecision(2)}).`,
  ];
}

/** Why `model` gives no p-value, or null if it does. */
export function explainUntested(model: ContrastModel, observations: Observations): string | null {
  if (!model.isAliased && model.degreesOfFreedom > 0) return null;
  const { predictor, rows, unitCount, unit } = model;
  if (rows.length === 0) return 'no row has a donor and a value of the trait and every covariate';
  if (rows.every(row => predictor[row] === predictor[rows[0]])) return 'the trait is constant';
  const covariates = observations.covariates.map(({ name }) => name).join(', ');
  if (model.isAliased && covariates && unitCount > 2) {
    return `the trait is confounded with the covariates (${covariates}); check covariates= and batch=`;
  }
  const units = observations.donors ? formatCount(unitCount, 'donor') : `${unitCount} ${unit}`;
  return `there are too few replicates (${units})${covariates && ` for the covariates (${covariates})`}`;
}

/** The assumptions that the study design leaves unchecked. */
export function getDesignWarnings({ donors, cellTypes }: Observations, rowUnit: string): string[] {
  return [
    !donors &&
      `There is no donor column, so the ${rowUnit} are the replicates. The p-values are far too ` +
        'small if they share donors: name the column with donor=.',
    !cellTypes &&
      'There is no cell-type column, so an effect may be a change in cell-type proportions: ' +
        'name the column with cell_type=.',
    cellTypes?.isMajorityOnly &&
      'The metacells mix cell types in unknown fractions, so proportions were not tested, and ' +
        'effects are adjusted for the majority type only. Run ml.aggregate again to record them.',
  ].filter(note => typeof note === 'string');
}
