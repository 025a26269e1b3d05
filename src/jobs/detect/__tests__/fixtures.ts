import { createCounts, createTestContext } from '../../../engine/__tests__/harness';
import { Random } from '../../../engine/core/stats/random';
import { samplePoisson } from '../../../engine/core/stats/sampling';
import { detect, type DetectInput } from '../run';

export interface SimulationOptions {
  sizes: number[];
  genes?: number;
  depth?: number;
  logDepthSd?: number;
  /** These metacells draw every other cell from a second profile. */
  mixed?: number[];
  seed?: number;
}

/** Dense counts of metacells whose cells sample one profile, and each cell's metacell. */
export function simulateMetacells({
  sizes,
  genes = 150,
  depth = 600,
  logDepthSd = 0.4,
  mixed = [],
  seed = 1,
}: SimulationOptions) {
  const random = new Random(seed);
  const drawProfile = () => {
    const weights = Array.from({ length: genes }, () => Math.exp(1.2 * random.normal()));
    const total = weights.reduce((a, b) => a + b);
    return weights.map(weight => weight / total);
  };
  const dense = sizes.flatMap((size, metacell) => {
    const profiles = mixed.includes(metacell) ? [drawProfile(), drawProfile()] : [drawProfile()];
    return Array.from({ length: size }, (_, cell) => {
      const library = depth * Math.exp(logDepthSd * random.normal());
      return profiles[cell % profiles.length].map(fraction =>
        samplePoisson(random, fraction * library),
      );
    });
  });
  const codes = Int32Array.from(sizes.flatMap((size, metacell) => Array(size).fill(metacell)));
  return { dense, metacells: { codes, levels: sizes.map((_, i) => `m${i}`) } };
}

export type Sample = ReturnType<typeof simulateMetacells>;

export function createDetectInput({ dense, metacells }: Sample): DetectInput {
  const flat = new Float32Array(dense.length);
  return {
    key: 'metacell',
    metacells,
    geneNames: dense[0].map((_, gene) => `g${gene}`),
    cellMap: { name: 'UMAP', x: flat, y: flat },
    featureColumns: Int32Array.from(dense[0].keys()),
    n_features: 2000,
    correlation: 'pearson',
    modality: 'rna',
    rule: 'calibrated',
    null_model: 'auto',
    min_effect: null,
    cutoff: null,
    weight: 0.5,
    draws: null,
    seed: 0,
  };
}

export function runDetect(sample: Sample, options: Partial<DetectInput> = {}, workers = 1) {
  return detect(
    { ...createDetectInput(sample), ...options },
    createTestContext(createCounts(sample.dense), workers),
  );
}
