// The `mcrigor` and `paper` rules, which pool null draws over metacells of equal or similar size.
import { bisectLeft, bisectRight, quantileSorted, sum } from 'd3-array';
import { fitLowess } from '../../engine/core/stats/lowess';
import type { NullDraws } from './types';

/** The paper's rule pools the sizes within this many cells. */
const BANDWIDTH = 10;

export class PooledNull {
  /** The distinct metacell sizes, ascending. */
  private readonly sizes: number[];
  /** The sorted pooled draws for each of `sizes`. */
  private readonly pools: Float32Array[];

  constructor(
    private readonly rule: 'mcrigor' | 'paper',
    nulls: NullDraws,
  ) {
    const bySize = new Map<number, number[]>();
    nulls.size.forEach((size, i) => {
      if (!bySize.has(size)) bySize.set(size, []);
      if (Number.isFinite(nulls.mcdiv[i])) bySize.get(size)!.push(nulls.mcdiv[i]);
    });
    this.sizes = [...bySize.keys()].filter(size => bySize.get(size)!.length).sort((a, b) => a - b);
    const bandwidth = rule === 'paper' ? BANDWIDTH : 0;
    this.pools = this.sizes.map(size => {
      const nearbyDraws = this.sizes
        .slice(bisectLeft(this.sizes, size - bandwidth), bisectRight(this.sizes, size + bandwidth))
        .map(other => bySize.get(other)!);
      const pool = new Float32Array(sum(nearbyDraws, draws => draws.length));
      nearbyDraws.reduce((at, draws) => (pool.set(draws, at), at + draws.length), 0);
      return pool.sort();
    });
  }

  /** The threshold of mcDiv for each size. */
  computeThresholds(cutoff: number): Map<number, number> {
    const raw = this.pools.map(pool => quantileSorted(pool as never, 1 - cutoff)!);
    const values = this.rule === 'mcrigor' ? fitLowess(this.sizes, raw, 1 / 6) : raw;
    return new Map(this.sizes.map((size, i) => [size, values[i]]));
  }

  /** The fraction of pooled draws at or above `mcdiv`, counting the observation as a draw. */
  computePValue(size: number, mcdiv: number): number {
    const pool = this.pools[bisectLeft(this.sizes, size)];
    if (!pool || Number.isNaN(mcdiv)) return NaN;
    return (pool.length - bisectLeft(pool, mcdiv) + 1) / (pool.length + 1);
  }
}
