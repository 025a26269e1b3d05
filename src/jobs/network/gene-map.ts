import { defineTask } from '../../engine/execution/task';
import { Random } from '../../engine/core/stats/random';
import type { Edges } from './types';

const EPOCHS = 60;
const NEGATIVE_SAMPLE_COUNT = 2;
const MAX_STEP = 4;

interface LayoutInput {
  readonly edges: Edges;
  /** The genes to position, with related genes adjacent. The others stay at the origin. */
  readonly order: Int32Array;
  readonly geneCount: number;
  readonly seed: number;
}

export interface GeneMap {
  readonly x: Float32Array;
  readonly y: Float32Array;
}

/** Positions the genes on a diamond in `order`, so that related genes start close together. */
function createInitialLayout(order: Int32Array, geneCount: number, random: Random): GeneMap {
  const map = { x: new Float32Array(geneCount), y: new Float32Array(geneCount) };
  const computeTriangleWave = (phase: number): number => Math.abs(4 * (phase % 1) - 2) - 1;
  order.forEach((gene, index) => {
    map.x[gene] = 10 * computeTriangleWave(index / order.length) + random.uniform();
    map.y[gene] = 10 * computeTriangleWave(index / order.length + 0.25) + random.uniform();
  });
  return map;
}

/**
 * Lays the genes out by UMAP's stochastic descent (McInnes, Healy and Melville 2018), with the
 * kernel 1 / (1 + d²): the ends of each edge attract, and genes drawn at random repel.
 */
export const layOutGenes = defineTask(
  'layOutGenes',
  ({ edges, order, geneCount, seed }: LayoutInput): GeneMap => {
    const { source, target } = edges;
    const random = new Random(seed);
    const { x, y } = createInitialLayout(order, geneCount, random);
    const negativeSamples = random.shuffle(order.slice());
    for (let epoch = 0; epoch < EPOCHS; epoch++) {
      const learningRate = 1 - epoch / EPOCHS;
      let sampleIndex = random.integerBelow(negativeSamples.length);
      for (let edge = 0; edge < source.length; edge++) {
        const i = source[edge];
        const j = target[edge];
        let dx = x[i] - x[j];
        let dy = y[i] - y[j];
        const attraction = (2 * learningRate) / (2 + dx * dx + dy * dy);
        x[j] += attraction * dx;
        y[j] += attraction * dy;
        let moveX = -attraction * dx;
        let moveY = -attraction * dy;
        for (let draw = 0; draw < NEGATIVE_SAMPLE_COUNT; draw++) {
          if (++sampleIndex === negativeSamples.length) sampleIndex = 0;
          dx = x[i] - x[negativeSamples[sampleIndex]];
          dy = y[i] - y[negativeSamples[sampleIndex]];
          const squared = dx * dx + dy * dy;
          const repulsion = (MAX_STEP * learningRate) / ((0.25 + squared) * (1 + squared));
          moveX += repulsion * dx;
          moveY += repulsion * dy;
        }
        x[i] += moveX;
        y[i] += moveY;
      }
    }
    return { x, y };
  },
);
