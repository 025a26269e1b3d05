/** A label for each cell: its metacell, donor or cell type. Code -1 is a cell with no label. */
export interface Factor {
  readonly codes: Int32Array;
  readonly levels: string[];
}

/** An obs column that describes cells by category. */
export interface Annotation {
  readonly column: string;
  readonly labels: Factor;
}

/** For each level, the number of indices that have its code. */
export function countCodes(codes: Int32Array, levelCount: number): Int32Array {
  const sizes = new Int32Array(levelCount);
  for (let i = 0; i < codes.length; i++) if (codes[i] >= 0) sizes[codes[i]]++;
  return sizes;
}

/** For each level, the ascending indices that have its code. */
export function groupIndicesByCode(codes: Int32Array, levelCount: number): Int32Array[] {
  const sizes = countCodes(codes, levelCount);
  const members = Array.from(sizes, size => new Int32Array(size));
  sizes.fill(0);
  for (let i = 0; i < codes.length; i++) {
    const code = codes[i];
    if (code >= 0) members[code][sizes[code]++] = i;
  }
  return members;
}

/** The factor with code -1 for the cells that fail `predicate`, and with empty levels removed. */
export function filterFactor(
  { codes, levels }: Factor,
  predicate: (cell: number) => boolean,
): Factor {
  const filteredCodes = codes.map((code, cell) => (predicate(cell) ? code : -1));
  const used = new Uint8Array(levels.length);
  for (const code of filteredCodes) if (code >= 0) used[code] = 1;
  let next = 0;
  const recode = Int32Array.from(used, isUsed => (isUsed ? next++ : -1));
  return {
    codes: filteredCodes.map(code => (code < 0 ? -1 : recode[code])),
    levels: levels.filter((_, level) => used[level]),
  };
}
