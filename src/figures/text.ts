/** The part of JupyterLab's translation bundle that figures use. */
export interface Translator {
  __(message: string, ...values: unknown[]): string;
}

export const englishTranslator: Translator = {
  __: (message, ...values) =>
    message.replace(/%(\d)/g, (_, position) => String(values[position - 1])),
};

/** Truncates `label` to `maxLength` characters, including an ellipsis. */
export function truncateText(label: string, maxLength: number): string {
  if (label.length <= maxLength) return label;
  return `${label.slice(0, Math.max(maxLength - 1, 0)).replace(/[\ud800-\udbff]$/, '')}…`;
}

export { formatInteger } from '../engine/text';

/** Formats `value` as "0.0123" or "1.2e-8", or as a dash if it is not finite. */
export function formatSignificant(value: number, digits = 3): string {
  if (!Number.isFinite(value)) return '–';
  if (value !== 0 && Math.abs(value) < 1e-3) return value.toExponential(1);
  return String(Number(value.toPrecision(digits)));
}

/** Formats `value` as "0.50", or as a dash if it is not finite. */
export function formatFixed(value: number, fractionDigits = 2): string {
  return Number.isFinite(value) ? value.toFixed(fractionDigits).replace(/^-(?=[0.]*$)/, '') : '–';
}

/** Estimates the width in pixels of sans-serif text, where no canvas can measure it. */
export function estimateTextWidth(label: string, fontSize: number): number {
  let ems = 0;
  for (const character of label) {
    if (character >= '\u1100') ems += 1;
    else if (/[MWm%@]/.test(character)) ems += 0.9;
    else if (/[A-Zw]/.test(character)) ems += 0.72;
    else ems += /[ .,:;()fijlrt]/.test(character) ? 0.33 : 0.57;
  }
  return ems * fontSize;
}

/** Truncates `label` to at most `width` pixels. */
export function truncateToWidth(label: string, width: number, fontSize: number): string {
  let maxLength = Math.min(label.length, Math.ceil(width / (0.33 * fontSize)));
  while (maxLength > 1 && estimateTextWidth(truncateText(label, maxLength), fontSize) > width)
    maxLength--;
  return truncateText(label, maxLength);
}

/** Escapes text for SVG, HTML and Plotly labels. */
export function escapeMarkup(label: string): string {
  return label.replace(/[&<>"]/g, character => `&#${character.charCodeAt(0)};`);
}

/** Groups `items` into lines of at most `width`. An item that is wider gets a line of its own. */
export function wrapItems<T>(items: T[], getItemWidth: (item: T) => number, width: number): T[][] {
  const lines: T[][] = [];
  let lineWidth = Infinity;
  for (const item of items) {
    lineWidth += getItemWidth(item);
    if (lineWidth > width) {
      lines.push([]);
      lineWidth = getItemWidth(item);
    }
    lines[lines.length - 1].push(item);
  }
  return lines;
}

/** Wraps `text` at spaces, and overlong words at underscores. It truncates beyond `maxLines`. */
export function wrapText(
  text: string,
  width: number,
  fontSize: number,
  maxLines = Infinity,
): string[] {
  const words = text
    .split(/(?<= )/)
    .flatMap(word => (estimateTextWidth(word, fontSize) > width ? word.split(/(?<=_)/) : word))
    .filter(Boolean);
  const lines = wrapItems(words, word => estimateTextWidth(word, fontSize), width);
  if (lines.length > maxLines) lines.push(lines.splice(maxLines - 1).flat());
  return lines.map(line => truncateToWidth(line.join('').trimEnd(), width, fontSize));
}
