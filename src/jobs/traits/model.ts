import { deviation } from 'd3-array';
import { groupIndicesByCode } from '../../engine/core/matrix/factor';
import { createDonorModel } from '../../engine/core/stats/donor-model';
import {
  type CoefficientTest,
  createLinearModel,
  type LinearModel,
} from '../../engine/core/stats/linear-model';
import { computePredictor, type Contrast, createIndicators, hasValue } from './contrasts';
import type { Observations, TraitUnit, Variable } from './types';

/** The model of one contrast. Effects of a continuous trait are per standard deviation. */
export interface ContrastModel extends LinearModel {
  readonly predictor: Float64Array;
  /** The rows that have a donor, and a value of the predictor and of every covariate. */
  readonly rows: Int32Array;
  readonly unit: TraitUnit;
  readonly unitCount: number;
}

export interface ModelOptions {
  readonly candidateRows: Int32Array;
  /** The unit of replication if there are no donors. */
  readonly rowUnit: 'cells' | 'metacells';
  readonly weights?: Float64Array;
}

/** Multiplies the effect and its confidence interval by the positive `factor`. */
export function scaleEffect(test: CoefficientTest, factor: number): CoefficientTest {
  const { effect, ciLow, ciHigh, pValue } = test;
  return { effect: effect * factor, ciLow: ciLow * factor, ciHigh: ciHigh * factor, pValue };
}

function createDesignColumns(variable: Variable): ArrayLike<number>[] {
  return 'values' in variable ? [variable.values] : createIndicators(variable.factor).slice(1);
}

function createRowModel(
  predictor: Float64Array,
  covariates: ArrayLike<number>[],
  rows: Int32Array,
): LinearModel {
  const selectRows = (values: ArrayLike<number>) => Float64Array.from(rows, row => values[row]);
  const intercept = new Float64Array(rows.length).fill(1);
  const model = createLinearModel(selectRows(predictor), [
    intercept,
    ...covariates.map(selectRows),
  ]);
  return { ...model, testResponse: response => model.testResponse(selectRows(response)) };
}

export function createContrastModel(
  contrast: Contrast,
  observations: Observations,
  { candidateRows, rowUnit, weights }: ModelOptions,
): ContrastModel {
  const { donors } = observations;
  const trait = observations.traits[contrast.traitIndex];
  const variables = observations.covariates.filter(({ name }) => name !== trait.name);
  const covariates = variables.flatMap(createDesignColumns);
  const values = computePredictor(contrast, trait);
  const rows = candidateRows.filter(
    row =>
      donors?.codes[row] !== -1 &&
      Number.isFinite(values[row]) &&
      variables.every(variable => hasValue(variable, row)),
  );
  const isContinuous = contrast.referenceLabel === '';
  const scale = (isContinuous && deviation(rows, row => values[row])) || 1;
  const predictor = values.map(value => value / scale);
  if (!donors) {
    const model = createRowModel(predictor, covariates, rows);
    return { ...model, predictor, rows, unit: rowUnit, unitCount: rows.length };
  }
  const donorCodes = rows.map(row => donors.codes[row]);
  const donorRows = groupIndicesByCode(donorCodes, donors.levels.length)
    .filter(indices => indices.length > 0)
    .map(indices => indices.map(index => rows[index]));
  const model = createDonorModel({ predictor, covariates, donorRows, weights });
  const unit = model.isPaired ? 'within donors' : 'donor means';
  return { ...model, predictor, rows, unit, unitCount: model.donorCount };
}
