import * as fc from 'fast-check';
import { computeAverageLinkage, type Distance, createRowDistances } from '../linkage';
import { Random } from '../random';

/** The definition: repeatedly merge the two clusters with the minimum mean distance. */
function computeReferenceHeights(itemCount: number, distance: Distance): number[] {
  const clusters = Array.from({ length: itemCount }, (_, item) => [item]);
  const computeMeanDistance = (a: number[], b: number[]) =>
    a.flatMap(i => b.map(j => distance(Math.min(i, j), Math.max(i, j)))).reduce((x, y) => x + y) /
    (a.length * b.length);
  const heights = [];
  while (clusters.length > 1) {
    const pairs = clusters.flatMap((a, i) =>
      clusters.slice(0, i).map((b, j) => ({ i, j, height: computeMeanDistance(a, b) })),
    );
    const { i, j, height } = pairs.reduce((a, b) => (b.height < a.height ? b : a));
    clusters[j].push(...clusters.splice(i, 1)[0]);
    heights.push(height);
  }
  return heights;
}

describe('average linkage', () => {
  it('numbers merges and orders leaves as hclust does', () => {
    const x = [10, 0, 13, 1, 30, 5];
    const tree = computeAverageLinkage(
      x.length,
      createRowDistances((i, j) => Math.abs(x[i] - x[j])),
    );
    expect([...tree.left]).toEqual([-2, -1, -6, 2, -5]);
    expect([...tree.right]).toEqual([-4, -3, 1, 3, 4]);
    expect([...tree.height]).toEqual([1, 3, 4.5, 9.5, 24.2]);
    expect([...tree.order]).toEqual([4, 0, 2, 5, 1, 3]);
  });

  it('agrees with the definition on any distances', () => {
    fc.assert(
      fc.property(fc.integer({ min: 0, max: 25 }), fc.nat(), (itemCount, seed) => {
        const random = new Random(seed);
        const matrix = Array.from({ length: itemCount * itemCount }, () => random.uniform());
        const distance: Distance = (i, j) => matrix[i * itemCount + j];
        const { height, order } = computeAverageLinkage(itemCount, createRowDistances(distance));
        const expected = computeReferenceHeights(itemCount, distance);
        expect([...height]).toEqual(expected.map(value => expect.closeTo(value, 12)));
        expect([...order.sort()]).toEqual([...order.keys()]);
      }),
      { seed: 1 },
    );
  });

  it('returns a complete tree when all distances tie', () => {
    const { left, right, order } = computeAverageLinkage(
      50,
      createRowDistances(() => 0.1),
    );
    left.forEach((node, step) => expect(Math.max(node, right[step])).toBeLessThanOrEqual(step));
    expect(new Set(order).size).toBe(50);
  });
});
