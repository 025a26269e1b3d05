// A module's mean changes if cell-type proportions change, even where no cell changes expression.
import { groupIndicesByCode } from '../../engine/core/matrix/factor';
import { computeRowMean } from '../../engine/core/stats/donor-model';
import { computeResiduals, createOrthonormalBasis } from '../../engine/core/stats/linear-model';
import type { CellTypes } from './types';

/** Maps a response to its residuals on cell type. Only the fitted rows of the result are valid. */
export type CompositionAdjustment = (response: ArrayLike<number>) => Float64Array;

/** The members of `rows` by cell type. Rows without a label form one more group. */
function groupRowsByType({ factor }: CellTypes, rows: Int32Array): Int32Array[] {
  const codes = rows.map(row => factor.codes[row] + 1);
  return groupIndicesByCode(codes, factor.levels.length + 1)
    .filter(indices => indices.length > 0)
    .map(indices => indices.map(index => rows[index]));
}

/** Whether the cell type determines `predictor`, so that adjusting for it would leave no contrast. */
export function isDeterminedByType(
  cellTypes: CellTypes,
  predictor: Float64Array,
  rows: Int32Array,
): boolean {
  return groupRowsByType(cellTypes, rows).every(group =>
    group.every(row => predictor[row] === predictor[group[0]]),
  );
}

/**
 * Regresses a response on the cell types of `rows`. The fit ignores the trait, so it is unbiased
 * if expression does not change, and otherwise biases the effect toward 0.
 */
export function createCompositionAdjustment(
  cellTypes: CellTypes,
  rows: Int32Array,
): CompositionAdjustment {
  if (cellTypes.fractions) {
    const selectRows = (values: ArrayLike<number>) => Float64Array.from(rows, row => values[row]);
    const intercept = new Float64Array(rows.length).fill(1);
    const basis = createOrthonormalBasis([intercept, ...cellTypes.fractions.map(selectRows)]);
    return response => {
      const residuals = new Float64Array(response.length);
      computeResiduals(selectRows(response), basis).forEach((value, i) => {
        residuals[rows[i]] = value;
      });
      return residuals;
    };
  }
  const groups = groupRowsByType(cellTypes, rows);
  return response => {
    const residuals = new Float64Array(response.length);
    for (const group of groups) {
      const mean = computeRowMean(response, group);
      for (const row of group) residuals[row] = response[row] - mean;
    }
    return residuals;
  };
}
