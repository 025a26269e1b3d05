import { log } from '../kernels/math';

/** MurmurHash3's finalizer. */
function mixBits(x: number): number {
  x = Math.imul(x ^ (x >>> 16), 0x85ebca6b);
  x = Math.imul(x ^ (x >>> 13), 0xc2b2ae35);
  return x ^ (x >>> 16);
}

/** The seed of one work item: a hash of the job's seed and the integers that identify the item. */
export function deriveSeed(seed: number, identity: Iterable<number>): number {
  let hash = mixBits(seed + 0x9e3779b9);
  for (const part of identity) hash = mixBits((Math.imul(hash, 31) + part + 0x9e3779b9) | 0);
  return hash >>> 0;
}

/** Subsamples ascending `cellIndices` without replacement to at most `maxCount`, keeping their order. */
export function subsampleCells(
  cellIndices: Int32Array,
  maxCount: number,
  seed: number,
): Int32Array {
  if (cellIndices.length <= maxCount) return cellIndices;
  return new Random(seed).shuffle(cellIndices.slice()).slice(0, maxCount).sort();
}

/** The sfc32 generator. A seed gives the same stream in every host. */
export class Random {
  private readonly state: Int32Array;

  constructor(seed: number) {
    this.state = Int32Array.from([0, 1, 2, 3], word => deriveSeed(seed, [word]));
  }

  uint32(): number {
    const s = this.state;
    const result = (s[0] + s[1] + s[3]++) | 0;
    s[0] = s[1] ^ (s[1] >>> 9);
    s[1] = s[2] + (s[2] << 3);
    s[2] = ((s[2] << 21) | (s[2] >>> 11)) + result;
    return result >>> 0;
  }

  /** Uniform on the open interval from 0 to 1. */
  uniform(): number {
    return (this.uint32() + 0.5) / 2 ** 32;
  }

  /** An integer from 0 to `bound - 1`. */
  integerBelow(bound: number): number {
    return Math.floor(this.uniform() * bound);
  }

  /** Standard normal, by Marsaglia's polar method. */
  normal(): number {
    for (;;) {
      const x = 2 * this.uniform() - 1;
      const radius = x * x + (2 * this.uniform() - 1) ** 2;
      if (radius < 1) return x * Math.sqrt((-2 * log(radius)) / radius);
    }
  }

  /** Shuffles in place. */
  shuffle<T extends { length: number; [index: number]: unknown }>(items: T): T {
    for (let i = items.length - 1; i > 0; i--) {
      const j = this.integerBelow(i + 1);
      const item = items[i];
      items[i] = items[j];
      items[j] = item;
    }
    return items;
  }
}
