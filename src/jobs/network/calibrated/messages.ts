import { formatCount } from '../../../engine/text';
import { getDonorWarnings } from '../confounders';
import { GREY } from '../colors';
import type { NetworkTables } from '../types';
import { MIN_ROW_COUNT } from './group-models';
import type { CalibratedInput, FoundModule } from './types';

export const getRowNoun = ({ cellCounts }: CalibratedInput): string =>
  cellCounts ? 'metacell' : 'cell';

/** The summary and the hint for a group that has no count model. */
export function describeSmallGroup(
  input: CalibratedInput,
  rowCount: number,
): [summary: string, hint: string] {
  const noun = getRowNoun(input);
  if (rowCount >= MIN_ROW_COUNT) {
    return [
      `No network: fewer than ${formatCount(input.min_module_size, 'gene')} passed the detection filter.`,
      'Lower min_detection or min_module_size, or pass more genes.',
    ];
  }
  return [
    `No network: ${formatCount(rowCount, noun)} cannot show co-expression.`,
    `A network needs at least ${formatCount(MIN_ROW_COUNT, noun)}.` +
      (input.cellCounts ? ' Run ml.network on the cells, or lower gamma.' : ''),
  ];
}

/** Notes on the modules that the inspection discarded. */
export function describeArtifacts(input: CalibratedInput, modules: FoundModule[]): string[] {
  const reasons = {
    outlier: `one ${getRowNoun(input)} caused most of the covariance`,
    zeroFilled:
      'the genes are exactly zero in many rows, as after an outer join of two gene lists. ' +
      'Pass the column of studies as batch=',
  };
  return Object.entries(reasons).flatMap(([artifact, reason]) => {
    const count = modules.filter(({ inspection }) => inspection.artifact === artifact).length;
    return count > 0 ? [`Discarded ${formatCount(count, 'gene set')}: ${reason}.`] : [];
  });
}

export function getWarnings(input: CalibratedInput, { modules }: NetworkTables): string[] {
  if (modules.module.every(name => name === GREY)) {
    return [
      'No set of genes co-varies beyond sampling noise, depth, donor and batch.' +
        (input.cellCounts ? ' Pooling hides weak modules: run ml.network on the cells.' : ''),
    ];
  }
  const ambient = modules.module.filter((_, row) => modules.ambient?.[row]);
  return [
    ...getDonorWarnings(modules),
    ...(ambient.length > 0 ? [`Possibly ambient RNA or doublets: ${ambient.join(', ')}.`] : []),
  ];
}
