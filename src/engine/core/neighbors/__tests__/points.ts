import { Random } from '../../stats/random';
import type { Embedding } from '../points';

/**
 * Creates Gaussian clusters of `sizes` points, in order, whose centers are about `separation`
 * apart.
 */
export function createGaussianClusters(
  sizes: number[],
  dimensions: number,
  separation: number,
  seed = 0,
): Embedding {
  const random = new Random(seed);
  const values = sizes.flatMap(size => {
    const center = Array.from(
      { length: dimensions },
      () => (separation * random.normal()) / Math.sqrt(2 * dimensions),
    );
    return Array.from(
      { length: size * dimensions },
      (_, i) => center[i % dimensions] + random.normal(),
    );
  });
  return { dimensions, values: Float32Array.from(values) };
}

export function computeRowDistance(
  { dimensions, values }: Embedding,
  a: number,
  b: number,
): number {
  let sum = 0;
  for (let d = 0; d < dimensions; d++)
    sum += (values[a * dimensions + d] - values[b * dimensions + d]) ** 2;
  return Math.sqrt(sum);
}
