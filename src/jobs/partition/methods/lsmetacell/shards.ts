import type { Random } from '../../../../engine/core/stats/random';

/** Cell indices within a group, and the number of metacells to build from them. */
export interface Shard {
  readonly indices: Int32Array;
  readonly metacellCount: number;
}

/** The approximate maximum number of cells whose counts one worker loads. */
const SHARD_CELLS = 8192;

/** Splits cells at random into shards, each with the weight of an integer number of metacells. */
export function splitIntoShards(fullShard: Shard, weights: Float64Array, random: Random): Shard[] {
  const { metacellCount } = fullShard;
  const shardCount = Math.min(metacellCount, Math.ceil(fullShard.indices.length / SHARD_CELLS));
  const shuffled = random.shuffle(fullShard.indices.slice());
  const target = shuffled.reduce((sum, index) => sum + weights[index], 0) / metacellCount;
  const countPrecedingMetacells = (shard: number) =>
    Math.floor((shard * metacellCount) / shardCount);
  let [end, total] = [0, 0];
  return Array.from({ length: shardCount }, (_, shard) => {
    const start = end;
    const limit = shard === shardCount - 1 ? Infinity : countPrecedingMetacells(shard + 1) * target;
    while (end < shuffled.length && total + weights[shuffled[end]] / 2 < limit)
      total += weights[shuffled[end++]];
    return {
      indices: shuffled.slice(start, end).sort(),
      metacellCount: countPrecedingMetacells(shard + 1) - countPrecedingMetacells(shard),
    };
  });
}
