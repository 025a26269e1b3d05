import { adjustBenjaminiHochberg } from '../../engine/core/stats/fdr';
import type { CoefficientTest } from '../../engine/core/stats/linear-model';
import type { Contrast } from './contrasts';
import type { TestColumns, TraitUnit } from './types';

export interface TestRow extends CoefficientTest {
  readonly contrast: Contrast;
  readonly unit: TraitUnit;
  readonly unitCount: number;
}

/** The q-values are adjusted over all of `rows`. */
export function createTestColumns(rows: readonly TestRow[]): TestColumns {
  const pValues = Float64Array.from(rows, row => row.pValue);
  return {
    trait: rows.map(row => row.contrast.name),
    reference: rows.map(row => row.contrast.referenceLabel),
    effect: Float64Array.from(rows, row => row.effect),
    ci_low: Float64Array.from(rows, row => row.ciLow),
    ci_high: Float64Array.from(rows, row => row.ciHigh),
    p_value: pValues,
    q_value: adjustBenjaminiHochberg(pValues),
    unit: rows.map(row => row.unit),
    n: Int32Array.from(rows, row => row.unitCount),
  };
}
