import { mean, sum, transpose } from 'd3-array';
import { createCounts, createTestContext } from '../../../__tests__/harness';
import { simulateMetacells } from '../../../../jobs/detect/__tests__/fixtures';
import { fitLoess } from '../../stats/loess';
import { selectFeatures, computeStandardizedVariance } from '../features';
import { computeCountStatistics } from '../count-statistics';

const computeStatistics = (dense: number[][]) =>
  computeCountStatistics(createTestContext(createCounts(dense), 2));

describe('the profile', () => {
  it.each([1, 0.25])(
    'accumulates counts in steps of %d exactly, over several blocks',
    async step => {
      const dense = simulateMetacells({ sizes: [4500], genes: 20, depth: 200 }).dense.map(row =>
        row.map(x => x * step),
      );
      const statistics = await computeStatistics(dense);
      const genes = transpose<number>(dense);
      expect([...statistics.librarySizes]).toEqual(dense.map(row => sum(row)));
      expect([...statistics.totals]).toEqual(genes.map(gene => sum(gene)));
      expect([...statistics.squares]).toEqual(genes.map(gene => sum(gene, x => x * x)));
      expect([...statistics.detected]).toEqual(genes.map(gene => gene.filter(Boolean).length));
    },
  );
});

describe('variable genes', () => {
  const { dense } = simulateMetacells({ sizes: [200], genes: 300, logDepthSd: 0.1 });
  dense.forEach((row, cell) => {
    row[7] = cell % 2 ? 12 : 0;
    row[8] = cell === 0 ? 500 : 0;
    row[9] = 0;
  });

  it('are clipped in one pass as they would be in two', async () => {
    const genes = transpose<number>(dense);
    const computeVariance = (gene: number[]) => sum(gene, x => (x - mean(gene)!) ** 2) / 199;
    const varying = genes.filter(gene => computeVariance(gene) > 0);
    const logs = (of: (gene: number[]) => number) =>
      Float64Array.from(varying, gene => Math.log(of(gene)));
    const trend = fitLoess(
      logs(gene => mean(gene)!),
      logs(computeVariance),
      0.3,
    );
    const ours = computeStandardizedVariance(await computeStatistics(dense)).filter(Boolean);
    varying.forEach((gene, i) => {
      const z = gene.map(x => Math.min((x - mean(gene)!) / Math.exp(trend[i] / 2), Math.sqrt(200)));
      expect(ours[i]).toBeCloseTo(sum(z, x => x * x) / 199, 3);
    });
  });

  it('rank a two-state gene first, and omit constant and excluded genes', async () => {
    const statistics = await computeStatistics(dense);
    expect(selectFeatures(statistics, 'rna', 1)).toEqual(Int32Array.of(7));
    const rest = selectFeatures(statistics, 'rna', 2000, [7]);
    expect([rest.includes(7), rest.includes(9), rest.includes(8)]).toEqual([false, false, true]);
  });
});
