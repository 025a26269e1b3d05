import { mean, variance } from 'd3-array';
import { Random } from '../random';
import { sampleGamma, samplePoisson } from '../sampling';

const DRAWS = 40_000;

/** Both families have a variance equal to their mean. */
describe.each([
  ['gammaVariate', sampleGamma],
  ['poissonVariate', samplePoisson],
])('%s', (_, draw) => {
  it.each([0.3, 4, 39, 70, 5000])('has the mean and variance %d', expected => {
    const random = new Random(1);
    const draws = Array.from({ length: DRAWS }, () => draw(random, expected));
    expect(Math.abs(mean(draws)! - expected)).toBeLessThan(4 * Math.sqrt(expected / DRAWS));
    expect(variance(draws)! / expected).toBeCloseTo(1, 1);
  });
});
