const foldCase = (name: string): string => name.normalize().toLowerCase();

/** A case-insensitive index of an object's gene names. */
export class GeneIndex {
  private readonly exact: Set<string>;
  private readonly namesByFoldedName = new Map<string, string[]>();

  constructor(names: readonly string[]) {
    this.exact = new Set(names);
    for (const name of this.exact) {
      const folded = foldCase(name);
      this.namesByFoldedName.set(folded, [...(this.namesByFoldedName.get(folded) ?? []), name]);
    }
  }

  /** The gene's name as the object spells it, or null if none or several match. */
  resolveName(query: string): string | null {
    if (this.exact.has(query)) return query;
    const matches = this.namesByFoldedName.get(foldCase(query));
    return matches?.length === 1 ? matches[0] : null;
  }

  /** The names that start with `query`, shortest first, and then those that contain it. */
  findCompletions(query: string, maxCount: number): string[] {
    const text = foldCase(query.trim());
    if (!text) return [];
    const starting: string[] = [];
    const containing: string[] = [];
    for (const [folded, names] of this.namesByFoldedName) {
      const offset = folded.indexOf(text);
      if (offset >= 0) (offset === 0 ? starting : containing).push(...names);
    }
    starting.sort((a, b) => a.length - b.length || (a < b ? -1 : 1));
    return [...starting, ...containing].slice(0, maxCount);
  }
}
