// Direct implementations of the statistic and two nulls, as references for the kernels.
import { deviation, mean, sum, transpose } from 'd3-array';
import type { Random } from '../../../engine/core/stats/random';

type Matrix = number[][];

function computeMidRanks(values: number[]) {
  return values.map(x => sum(values, y => (y < x ? 1 : y === x ? 0.5 : 0)));
}

/** Features by cells. */
export function computeZScores(
  counts: Matrix,
  { spearman = false, weights = [] as number[] } = {},
): Matrix {
  const sizes = counts.map(row => sum(row));
  return transpose<number>(counts)
    .map((gene, g) =>
      gene.map((x, cell) => Math.log1p((1e4 * x * (weights[g] ?? 1)) / sizes[cell])),
    )
    .filter(gene => 10 * gene.filter(Boolean).length > gene.length)
    .map(gene => (spearman ? computeMidRanks(gene) : gene))
    .map(gene => {
      const [center, sd] = [mean(gene)!, deviation(gene)!];
      return gene.map(x => (sd > 1e-9 ? (x - center) / sd : 0));
    });
}

export function computeDistance(features: Matrix) {
  const centered = features.map(gene => gene.map(x => x - mean(gene)!));
  let squares = 0;
  centered.forEach((a, i) =>
    centered.forEach((b, j) => {
      let covariance = 0;
      for (let cell = 0; cell < a.length; cell++)
        covariance += (a[cell] * b[cell]) / (a.length - 1);
      squares += (covariance - Number(i === j)) ** 2;
    }),
  );
  return Math.sqrt(squares);
}

export function computeCalibratedMcDiv(counts: Matrix) {
  const z = computeZScores(counts);
  const v = z.map(gene => deviation(gene)! ** 2);
  const expected =
    sum(v, x => (x - 1) ** 2) + (sum(v) ** 2 - sum(v, x => x * x)) / (counts.length - 1);
  return computeDistance(z) / Math.sqrt(expected);
}

export function permuteCounts(counts: Matrix, random: Random): Matrix {
  const cells = random.shuffle(counts.flatMap((row, cell) => Array(sum(row)).fill(cell)));
  const permuted = counts.map(row => row.map(() => 0));
  transpose<number>(counts).forEach((gene, g) => {
    for (const cell of cells.splice(-sum(gene) || cells.length)) permuted[cell][g]++;
  });
  return permuted;
}

export function drawPermutationNull(z: Matrix, random: Random) {
  const w = transpose<number>(transpose<number>(z).map(cell => random.shuffle(cell)));
  return computeDistance(w) / computeDistance(w.map(gene => random.shuffle([...gene])));
}
