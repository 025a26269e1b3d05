import { Random } from '../../../engine/core/stats/random';
import { permuteDonors } from '../donor-permutation';

describe('the donor permutation', () => {
  it('swaps within pairs, independently of donor means', () => {
    const reference = [0, 10, 20, 30, 40, 50];
    const condition = reference.map(value => value + 1);
    expect(permuteDonors(condition, reference, new Random(0))).toEqual({
      donorCount: 6,
      difference: 1,
      pValue: 2 / 64,
      minPValue: 2 / 64,
    });
  });

  it('enumerates every split of unpaired donors', () => {
    const test = permuteDonors([4, 5, 6, NaN, NaN, NaN], [NaN, NaN, NaN, 1, 2, 3], new Random(0));
    expect(test).toMatchObject({ donorCount: 6, difference: 3, pValue: 2 / 20 });
  });

  it('returns NaN if a condition has no donor', () => {
    expect(permuteDonors([1, 2], [NaN, NaN], new Random(0)).pValue).toBeNaN();
  });

  it('samples permutations above the limit, and never returns 0', () => {
    const ones = Array<number>(40).fill(1);
    const zeros = Array<number>(40).fill(0);
    expect(permuteDonors(ones, zeros, new Random(0)).pValue).toBe(1 / 20000);
  });

  it.each([
    ['paired', 8, 0, 0],
    ['unpaired', 0, 4, 6],
    ['partly paired', 4, 2, 3],
  ])('rejects at its nominal rate in a %s study', (_, pairs, cases, controls) => {
    const random = new Random(1);
    const trials = 1500;
    let rejected = 0;
    for (let trial = 0; trial < trials; trial++) {
      const donors = Array.from({ length: pairs + cases + controls }, () => 3 * random.normal());
      const side = (absent: (donor: number) => boolean) =>
        donors.map((level, donor) => (absent(donor) ? NaN : level + random.normal()));
      const condition = side(donor => donor >= pairs + cases);
      const reference = side(donor => donor >= pairs && donor < pairs + cases);
      if (permuteDonors(condition, reference, random).pValue <= 0.05) rejected++;
    }
    expect(rejected / trials).toBeGreaterThan(0.03);
    expect(rejected / trials).toBeLessThan(0.065);
  });
});
