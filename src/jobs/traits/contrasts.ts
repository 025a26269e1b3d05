import type { Factor } from '../../engine/core/matrix/factor';
import type { Variable } from './types';

/** The reference of a level that is compared with all other levels. */
const REST = 'rest';

/** One predictor derived from a trait. */
export interface Contrast {
  readonly name: string;
  /** The index of the trait in `Observations.traits`. */
  readonly traitIndex: number;
  /** The tested level and its reference level (null for the rest), if the trait is categorical. */
  readonly levels: readonly [level: string, reference: string | null] | null;
  /** The `reference` column of the tables. It is empty for a continuous trait. */
  readonly referenceLabel: string;
}

/**
 * A numeric trait has one contrast, and so has a trait of two levels. With more levels, each is
 * compared with the reference level, and the reference level with the rest.
 */
export function createContrasts(traits: readonly Variable[]): Contrast[] {
  return traits.flatMap((trait, traitIndex): Contrast[] => {
    const { name, reference } = trait;
    if ('values' in trait) {
      return [{ name, traitIndex, levels: null, referenceLabel: reference ?? '' }];
    }
    const { levels } = trait.factor;
    return levels
      .filter(level => level !== reference || levels.length !== 2)
      .map(level => {
        const other = level === reference ? null : reference;
        return {
          name: `${name}: ${level}`,
          traitIndex,
          levels: [level, other],
          referenceLabel: other ?? REST,
        };
      });
  });
}

/** The contrast's value in each row of `trait`. Rows outside the comparison are NaN. */
export function computePredictor({ levels }: Contrast, trait: Variable): Float64Array {
  if ('values' in trait) return trait.values;
  const [level, reference] = levels!;
  const valuesByCode = trait.factor.levels.map(label =>
    label === level ? 1 : reference === null || label === reference ? 0 : NaN,
  );
  return Float64Array.from(trait.factor.codes, code => valuesByCode[code] ?? NaN);
}

/** One 0/1 column for each level. */
export function createIndicators({ codes, levels }: Factor): Uint8Array[] {
  const indicators = levels.map(() => new Uint8Array(codes.length));
  codes.forEach((code, row) => {
    if (code >= 0) indicators[code][row] = 1;
  });
  return indicators;
}

export function hasValue(variable: Variable, row: number): boolean {
  return 'values' in variable
    ? Number.isFinite(variable.values[row])
    : variable.factor.codes[row] >= 0;
}
