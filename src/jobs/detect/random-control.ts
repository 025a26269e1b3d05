import { Random } from '../../engine/core/stats/random';

/** The metacells that two variants of an analysis keep, as masks. */
export interface DropVariants {
  readonly withoutDubious: boolean[];
  /** Omits as many metacells as are dubious, chosen at random. It shows the effect of fewer data. */
  readonly withoutRandom: boolean[];
}

export function createDropVariants(verdicts: readonly string[], seed: number): DropVariants {
  const withoutDubious = verdicts.map(verdict => verdict !== 'dubious');
  return { withoutDubious, withoutRandom: new Random(seed).shuffle([...withoutDubious]) };
}
