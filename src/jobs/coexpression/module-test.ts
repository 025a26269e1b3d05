import { mean } from 'd3-array';
import { defineTask } from '../../engine/execution/task';
import { range } from '../../engine/core/matrix/csr';
import { deriveSeed, Random } from '../../engine/core/stats/random';
import { testRankSumGreater } from '../../engine/core/stats/wilcoxon';
import { type DonorPermutationTest, permuteDonors } from './donor-permutation';
import { type DenseExpression, computeMeanCorrelation, createUnitVectors } from './pearson';
import { correlateGenesSimd } from './pearson-simd';

/** The expression of one module's genes, and the row indices of each stratum. */
export interface Strata {
  readonly expression: DenseExpression;
  readonly trustworthy: Int32Array[];
  readonly all: Int32Array[];
}

export interface ModuleData {
  readonly byCondition: Strata;
  /** By condition, and then by donor. Null without donors. */
  readonly bySample: Strata | null;
  readonly reference: number;
  readonly seed: number;
}

/** One condition against the reference. */
export interface ModuleTest extends DonorPermutationTest {
  readonly condition: number;
  readonly metacells: 'trustworthy' | 'all';
  readonly rCondition: number;
  readonly rReference: number;
  readonly wilcoxonP: number;
}

/** The correlation of every pair of varying genes. */
function computePairCorrelations(expression: DenseExpression, rows: Int32Array): Float32Array {
  const { genes } = expression;
  const matrix = correlateGenesSimd(expression, rows, range(0, genes));
  let pairs = 0;
  for (let a = 1; a < genes; a++) {
    for (let entry = a * genes; entry < a * genes + a; entry++) {
      if (!Number.isNaN(matrix[entry])) matrix[pairs++] = matrix[entry];
    }
  }
  return matrix.subarray(0, pairs);
}

function testMetacellSet(metacells: ModuleTest['metacells'], data: ModuleData): ModuleTest[] {
  const { byCondition, bySample, reference, seed } = data;
  const pairs = byCondition[metacells].map(rows =>
    computePairCorrelations(byCondition.expression, rows),
  );
  const genes = range(0, byCondition.expression.genes);
  const sampleMeans =
    bySample?.[metacells].map(rows =>
      computeMeanCorrelation(createUnitVectors(bySample.expression, rows, genes)),
    ) ?? [];
  const donors = sampleMeans.length / pairs.length;
  const getDonorMeans = (level: number) => sampleMeans.slice(level * donors, (level + 1) * donors);
  return [...pairs.keys()]
    .filter(condition => condition !== reference)
    .map(condition => ({
      condition,
      metacells,
      rCondition: mean(pairs[condition]) ?? NaN,
      rReference: mean(pairs[reference]) ?? NaN,
      wilcoxonP: testRankSumGreater(pairs[condition], pairs[reference]),
      ...permuteDonors(
        getDonorMeans(condition),
        getDonorMeans(reference),
        new Random(deriveSeed(seed, [condition])),
      ),
    }));
}

/** Compares a module's co-expression in each condition with that in the reference. */
export const testModule = defineTask('testModule', (data: ModuleData) => [
  ...testMetacellSet('trustworthy', data),
  ...testMetacellSet('all', data),
]);
