import { createTestContext } from '../../../engine/__tests__/harness';
import { range } from '../../../engine/core/matrix/csr';
import { Random } from '../../../engine/core/stats/random';
import { computeCorrelations } from '../wgcna/correlations';
import { dot } from '../eigengene';
import { computeTopologicalOverlap } from '../wgcna/overlap';
import { compareModules, describeModule, sampleGenes } from '../../preservation/statistics';
import {
  createExpressionMatrix,
  selectGenes,
  getGeneRow,
  standardizeExpression,
} from '../expression-matrix';
import { computeSoftThreshold } from '../wgcna/soft-threshold';

// Three blocks, the last of which ends within a tile.
const GENES = 590;
const random = new Random(1);
const raw = createExpressionMatrix(GENES, 21);
const shared = Array.from({ length: 21 }, () => random.normal());
for (const gene of range(0, GENES)) {
  getGeneRow(raw, gene).set(shared.map(value => (gene % 3) * value + random.normal()));
}
const data = standardizeExpression(raw, 'pearson');

it.each([1, 2, 5])(
  'gives connectivities and TOM by their definitions on %i workers',
  async workers => {
    const context = createTestContext(undefined, workers);
    const units = Array.from(range(0, GENES), gene => getGeneRow(data.unitVectors, gene));
    const a = units.map((x, i) => units.map((y, j) => (i === j ? 0 : (0.5 + dot(x, y) / 2) ** 6)));
    const k = a.map(row => row.reduce((sum, value) => sum + value));

    const correlations = await computeCorrelations(context, data.unitVectors);
    const fit = await computeSoftThreshold(context, correlations, 'signed');
    expect(fit.mean_k[5]).toBeCloseTo(k.reduce((sum, value) => sum + value) / GENES, 3);
    const overlap = await computeTopologicalOverlap(context, correlations, 'signed', 6);
    k.forEach((total, gene) => expect(overlap.connectivity[gene]).toBeCloseTo(total, 3));
    const picked = [0, 63, 64, 255, 256, 300, 511, 512, 577, 589];
    for (const i of picked) {
      for (const j of picked.filter(other => other !== i)) {
        const tom = (dot(a[i], a[j]) + a[i][j]) / (Math.min(k[i], k[j]) + 1 - a[i][j]);
        expect(1 - overlap.getDistance(i, j)).toBeCloseTo(tom, 5);
      }
    }
  },
);

it('gives the same preservation statistics from profiles and from precomputed correlations', async () => {
  const genes = sampleGenes(range(0, GENES), 45, 3);
  const module = standardizeExpression(selectGenes(raw, genes), 'pearson');
  const references = [describeModule.run({ module, type: 'signed' })];
  const [direct, precomputed] = [
    data,
    await computeCorrelations(createTestContext(), data.unitVectors),
  ].map(test =>
    compareModules.run({
      comparison: {
        references,
        test,
        type: 'signed',
        modules: [genes],
        background: range(0, GENES),
        seed: 0,
      },
      draws: range(0, 4),
    }),
  );
  expect(precomputed).toEqual(direct);
  expect(direct[0][0].cor_cor).toBeCloseTo(1, 4);
});
