import { sum } from 'd3-array';
import { createCounts } from '../../../../../engine/__tests__/harness';
import { padToLanes, withArena } from '../../../../../engine/core/kernels/arena';
import { Random } from '../../../../../engine/core/stats/random';
import {
  createBuilder,
  createTypedCells,
  expectPureMetacells,
} from '../../rank-graph/__tests__/fixtures';
import { loadBatch } from '../features';
import { NetworkPass } from '../network';
import { createArchitecture, initializeParameters } from '../parameters';

test('the gradient of each layer matches finite differences of the negative-binomial loss', () => {
  const geneCount = 6;
  const rows = createTypedCells(9, geneCount);
  const librarySizes = Float64Array.from(rows, row => 1000 * sum(row));
  const features = {
    genes: Int32Array.from(rows[0].keys()),
    scales: new Float32Array(geneCount).fill(1),
    limits: new Float32Array(geneCount).fill(10),
  };
  const architecture = createArchitecture(geneCount);
  const layers = [...architecture.encoder, ...architecture.decoder];
  const runPass = <T>(parameters: Float32Array, read: (pass: NetworkPass) => T) =>
    withArena(arena =>
      read(
        new NetworkPass(
          arena,
          parameters,
          loadBatch(arena, createCounts(rows), librarySizes, features),
        ),
      ),
    );
  const computeLoss = (parameters: Float32Array) => {
    const outputs = runPass(parameters, pass =>
      layers
        .map(layer => pass.applyLayer(layer))
        .at(-1)!
        .copy(),
    );
    const width = padToLanes(geneCount);
    return sum(rows, (row, cell) =>
      sum(row, (count, gene) => {
        const getOutput = (index: number) =>
          outputs[2 * cell * width + index] + parameters[architecture.biasOffset + index];
        const mean = (Math.exp(getOutput(gene)) * librarySizes[cell]) / 1e4;
        const theta = Math.log1p(Math.exp(getOutput(width + gene)));
        const logRising = sum(Array(count).keys(), k => Math.log(theta + k));
        return (
          (theta + count) * Math.log1p(mean / theta) + count * Math.log(theta / mean) - logRising
        );
      }),
    );
  };
  const parameters = initializeParameters(architecture, new Random(0));
  const gradient = runPass(parameters, pass => pass.computeGradient(architecture, 1));
  const offsets = layers.flatMap(({ weightOffset, affineOffset }) =>
    [weightOffset, affineOffset ?? []].flat(),
  );
  offsets.push(architecture.biasOffset, architecture.parameterCount);
  for (let block = 1; block < offsets.length; block++) {
    const [start, end] = offsets.slice(block - 1);
    const norm = Math.sqrt(sum(gradient.subarray(start, end), value => value * value));
    const getShiftedLoss = (step: number) =>
      computeLoss(
        parameters.map((value, index) =>
          index >= start && index < end ? value + (step * gradient[index]) / norm : value,
        ),
      );
    expect((getShiftedLoss(1e-3) - getShiftedLoss(-1e-3)) / 2e-3 / norm).toBeCloseTo(1, 1);
  }
});

test('metacells are pure and reach gamma, from one training with increasing progress', async () => {
  const fractions: number[] = [];
  const builder = await createBuilder(createTypedCells(260, 40), 2, ({ stage, fraction }) => {
    if (stage === 'Training MetaQ') fractions.push(fraction);
  });
  const gammas = [4, 16];
  const partitions = await builder.build('metaq', gammas);
  partitions.forEach(({ codes }, index) => expectPureMetacells(codes, gammas[index]));
  expect(fractions.length).toBeGreaterThanOrEqual(20);
  expect(fractions.length).toBeLessThan(200);
  expect(fractions).toEqual(fractions.toSorted((a, b) => a - b));
});
