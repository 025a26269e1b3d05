import * as fc from 'fast-check';
import { createTestContext } from '../../../engine/__tests__/harness';
import { Random } from '../../../engine/core/stats/random';
import { type GeneVectors, type Pair, findTopPairs } from '../top-pairs';

/** Small integers, whose products are exact and often tied. */
function createVectors(genes: number, seed: number): GeneVectors {
  const random = new Random(seed);
  const values = new Float32Array(genes * 4);
  for (let i = 0; i < genes * 4; i++) values[i] = random.integerBelow(9) - 4;
  return { geneCount: genes, width: 4, values };
}

function listPairs({ geneCount: genes, values }: GeneVectors, minCorrelation: number): Pair[] {
  const pairs = [];
  for (let a = 0; a < genes; a++) {
    for (let b = a + 1; b < genes; b++) {
      let r = 0;
      for (let k = 0; k < 4; k++) r += values[4 * a + k] * values[4 * b + k];
      if (r >= minCorrelation) pairs.push([a, b, r]);
    }
  }
  return pairs.map(([a, b, r]) => ({ a, b, r })).sort((x, y) => y.r - x.r);
}

const getIds = (pairs: Pair[]) => pairs.map(({ a, b }) => `${a}-${b}`);

describe('the top pairs', () => {
  it('are a prefix of all sorted pairs, for any count', async () => {
    const sizes = [fc.integer({ min: 0, max: 30 }), fc.integer({ min: 1, max: 500 })] as const;
    await fc.assert(
      fc.asyncProperty(...sizes, fc.nat(), async (genes, count, seed) => {
        const vectors = createVectors(genes, seed);
        const top = await findTopPairs(createTestContext(), vectors, count);
        expect(getIds(top)).toEqual(getIds(listPairs(vectors, -Infinity).slice(0, count)));
      }),
      { seed: 1, numRuns: 40 },
    );
  });

  it.each([1, 3])('are found across tiles by %i workers', async workers => {
    const vectors = createVectors(2101, 0);
    const top = await findTopPairs(createTestContext(undefined, workers), vectors, 1000);
    expect(getIds(top)).toEqual(getIds(listPairs(vectors, 40).slice(0, 1000)));
  });
});
