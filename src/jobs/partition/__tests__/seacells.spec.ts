import * as fc from 'fast-check';
import { range } from '../../../engine/core/matrix/csr';
import { Random } from '../../../engine/core/stats/random';
import { decomposeSymmetric } from '../../../engine/core/linalg/symmetric-eigen';
import { findNeighbors } from '../../../engine/core/neighbors/search';
import { buildAdaptiveKernel } from '../methods/seacells';
import { createInitialState, fitArchetypes } from '../methods/seacells/archetypes';
import { computeCompactnessAndSeparation } from '../../compactness/run';
import { computeDiffusionSpace } from '../methods/seacells/diffusion';
import { selectSeedCells, sampleFarthestPoints } from '../methods/seacells/seeds';
import { getSparseRows } from '../methods/seacells/sparse';
import { createGaussianClusters } from '../../../engine/core/neighbors/__tests__/points';

test('each waypoint is the point farthest from those before it', () => {
  fc.assert(
    fc.property(fc.array(fc.nat(100), { minLength: 1, maxLength: 30 }), fc.nat(), (line, start) => {
      const selected = sampleFarthestPoints(
        Float32Array.from(line),
        line.length,
        start % line.length,
      );
      expect(selected[0]).toBe(start % line.length);
      expect(new Set(selected).size).toBe(line.length);
      for (let done = 1; done < selected.length; done++) {
        const getClearance = (x: number) =>
          Math.min(...selected.slice(0, done).map(i => Math.abs(x - line[i])));
        expect(getClearance(line[selected[done]])).toBe(Math.max(...line.map(getClearance)));
      }
    }),
    { seed: 1 },
  );
});

test('the norms of the diffusion axes match a dense eigendecomposition', () => {
  const cells = 120;
  const neighbors = findNeighbors(createGaussianClusters([cells], 2, 0), 29);
  const weights = new Float64Array(cells * cells);
  neighbors.indices.forEach((other, edge) => {
    const cell = Math.floor(edge / 29);
    const weight = Math.exp(-neighbors.distances[edge] / neighbors.distances[cell * 29 + 9]);
    weights[cell * cells + other] += weight;
    weights[other * cells + cell] += weight;
  });
  const degrees = Array.from(range(0, cells), i =>
    weights.subarray(i * cells, (i + 1) * cells).reduce((a, b) => a + b),
  );
  const operator = weights.map(
    (w, index) => w / Math.sqrt(degrees[Math.floor(index / cells)] * degrees[index % cells]),
  );
  const { dimensions, values } = computeDiffusionSpace(neighbors, 0);
  expect(dimensions).toBe(9);
  decomposeSymmetric(operator, cells)
    .values.slice(1, 10)
    .forEach((lambda, axis) => {
      expect(Math.hypot(...values.filter((_, i) => i % 9 === axis))).toBeCloseTo(
        lambda / (1 - lambda),
        2,
      );
    });
});

test('seed selection and fitting reduce the error, and archetypes stay within clusters', () => {
  const embedding = createGaussianClusters([150, 100, 50], 8, 40);
  const kernel = buildAdaptiveKernel(findNeighbors(embedding, 14));
  const space = computeDiffusionSpace(findNeighbors(embedding, 29), 0);
  const chosen = selectSeedCells(kernel, space, 20, new Random(0));
  expect(new Set(chosen).size).toBe(20);
  const seeds = Array.from(range(0, 20), i => 15 * i);
  const { mixtures, errors } = fitArchetypes(kernel, createInitialState(kernel, seeds));
  const paused = fitArchetypes(kernel, createInitialState(kernel, seeds), 3);
  expect(fitArchetypes(kernel, paused).errors).toEqual(errors);
  expect(errors.at(-1)).toBeLessThan(0.95 * errors[0]);
  expect(fitArchetypes(kernel, createInitialState(kernel, chosen), 1).errors[0]).toBeLessThan(
    errors[0],
  );
  expect(errors.slice(1).every((error, i) => error < 1.001 * errors[i])).toBe(true);
  const getCluster = (cell: number) => Number(cell >= 150) + Number(cell >= 250);
  getSparseRows(mixtures).forEach(({ indices, values }, cell) => {
    expect(indices.every(archetype => getCluster(seeds[archetype]) === getCluster(cell))).toBe(
      true,
    );
    expect(values.reduce((a, b) => a + b, 0)).toBeLessThan(1.0001);
  });
});

test('compactness is the mean variance, and separation the distance to the next centroid', () => {
  const space = { dimensions: 2, values: Float32Array.of(-1, -2, 1, 2, 3, 4, 3, 5) };
  const members = [Int32Array.of(0, 1), Int32Array.of(2), Int32Array.of(3)];
  expect(computeCompactnessAndSeparation(space, members)).toEqual({
    compactness: Float64Array.of(5, NaN, NaN),
    separation: Float64Array.of(5, 1, 1),
  });
  expect(computeCompactnessAndSeparation(space, members.slice(0, 1)).separation).toEqual(
    Float64Array.of(NaN),
  );
});
