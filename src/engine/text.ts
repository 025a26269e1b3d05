// Number formats for messages. The locale is fixed, so that a result is equal in every host.
let integerFormat: Intl.NumberFormat | undefined;

/** Formats 1204 as "1,204". */
export function formatInteger(count: number): string {
  // The first use of Intl loads locale data, which workers that only run tasks never need.
  integerFormat ??= new Intl.NumberFormat('en-US', {
    maximumFractionDigits: 0,
    signDisplay: 'negative',
  });
  return integerFormat.format(count);
}

/** Formats a count with its noun, such as "1 cell" or "1,204 cells". */
export function formatCount(count: number, noun: string, plural = `${noun}s`): string {
  return `${formatInteger(count)} ${count === 1 ? noun : plural}`;
}

/** Formats 0.125 as "12.5%". */
export function formatPercent(fraction: number): string {
  return `${(100 * fraction).toFixed(1)}%`;
}
