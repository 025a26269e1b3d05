import { formatInteger, type Translator } from './text';

/** Returns a sentence that `shown` of `total` items were sampled, or none if all are drawn. */
export function describeDownsampling(
  shown: number,
  total: number,
  noun: string,
  trans: Translator,
): string[] {
  if (shown >= total) return [];
  return [
    trans.__(
      'An even sample of %1 of the %2 %3.',
      formatInteger(shown),
      formatInteger(total),
      noun,
    ),
  ];
}

/** Returns a sentence that the first `shown` of `total` items are drawn, or none if all are. */
export function describeTruncation(
  shown: number,
  total: number,
  noun: string,
  trans: Translator,
): string[] {
  if (shown >= total) return [];
  return [
    trans.__(
      'Only the first %1 of the %2 %3 are drawn.',
      formatInteger(shown),
      formatInteger(total),
      noun,
    ),
  ];
}

/** The q-value up to which figures mark a test as significant. */
export const SIGNIFICANCE_LEVEL = 0.05;
