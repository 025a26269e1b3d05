import { range } from 'd3-array';
import { createRowBlock } from '../../../engine/core/matrix/row-block';
import type { Shape } from '../../../figures/__tests__/outputs';
import type { DifferentialOutput } from '../types';

/** A paired test of four donors, in which the first half of the genes is significant. */
export function createDifferentialOutput({ genes: geneCount, prefix }: Shape): DifferentialOutput {
  const genes = range(geneCount);
  const samples = range(8);
  const pValues = Float64Array.from(genes, gene => (2 * gene < geneCount ? gene * 1e-9 : 0.5));
  return {
    summary: 'One line.',
    notes: ['A note.'],
    unit: 'donor',
    fdr: 0.05,
    reference: `${prefix}0`,
    genes: genes.map(gene => `${prefix}${gene}`),
    levels: [`${prefix}0`, `${prefix}1`],
    groups: [prefix],
    table: {
      gene: Int32Array.from(genes),
      base_mean: Float64Array.from(genes, gene => 1 + gene),
      log2_fold_change: Float64Array.from(genes, gene => (gene % 2 ? 1 : -1) + 1 / (2 + gene)),
      p_value: pValues,
      q_value: pValues,
    },
    contrasts: {
      group: Int32Array.of(0),
      level: Int32Array.of(1),
      n_up: Int32Array.of(2),
      n_down: Int32Array.of(2),
      paired: Uint8Array.of(1),
    },
    replicates: {
      group: new Int32Array(samples.length),
      level: Int32Array.from(samples, sample => sample >> 2),
      replicate: samples.map(sample => `${prefix}${sample % 4}`),
      n_cells: Int32Array.from(samples, () => 20),
      size_factor: Float64Array.from(samples, () => 1),
    },
    sums: createRowBlock(
      samples.map(sample => ({ indices: [0], values: [1 + 9 * sample] })),
      geneCount,
    ),
    enrichment: null,
  } as DifferentialOutput;
}
