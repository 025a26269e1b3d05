import { createTestContext } from '../../../engine/__tests__/harness';
import { type Factor, filterFactor } from '../../../engine/core/matrix/factor';
import type { Verdict } from '../../detect/types';
import { simulateCounts } from '../../simulate/__tests__/simulate-counts';
import { Random } from '../../../engine/core/stats/random';
import type { CoexpressionInput } from '../inputs';
import { coexpression } from '../run';
import { applyVerdicts } from '../comparison';
import { splitMetacells } from '../subsets';

let data: Awaited<ReturnType<typeof simulateCounts>>;
let metacells: Factor;
let truth: Verdict[];

// Each state is one metacell, except that B and NK cells are merged in all donors but one.
beforeAll(async () => {
  data = await simulateCounts({ cells: 4000, genes: 800 });
  const [states, types] = [data.getObsColumn('state'), data.getObsColumn('cell_type')];
  const mixed = Array.from({ length: 20 }, (_, i) => `mixed ${i}`);
  const isMixed = (cell: number) =>
    data.getObsColumn('donor').codes[cell] > 0 && /^(B|NK) /.test(types.levels[types.codes[cell]]);
  const random = new Random(0);
  const codes = states.codes.map((state, cell) =>
    isMixed(cell) ? random.integerBelow(20) : 20 + state,
  );
  metacells = filterFactor({ codes, levels: [...mixed, ...states.levels] }, () => true);
  truth = metacells.levels.map(label => (mixed.includes(label) ? 'dubious' : 'trustworthy'));
});

function flagAtRandom(fraction: number, random: Random): Verdict[] {
  return metacells.levels.map(() => (random.uniform() < fraction ? 'dubious' : 'trustworthy'));
}

function runCoexpression(options: Partial<CoexpressionInput>, workers = 1) {
  const input: CoexpressionInput = {
    metacells,
    verdicts: truth,
    conditions: null,
    donors: null,
    reference: null,
    geneColumns: null,
    modules: null,
    geneNames: data.genes,
    n_genes: 40,
    modality: 'rna',
    seed: 0,
    ...options,
  };
  return coexpression(input, createTestContext(data.counts, workers));
}

describe('co-expression', () => {
  it('applyVerdicts equals a job run with the new verdicts', async () => {
    const options = {
      conditions: data.getObsColumn('condition'),
      geneColumns: Int32Array.from((await runCoexpression({})).genes, gene =>
        data.genes.indexOf(gene),
      ),
    };
    const before = await runCoexpression({
      ...options,
      verdicts: flagAtRandom(0.2, new Random(0)),
    });
    const after = await runCoexpression(options);
    expect(after.n_pairs).toBeGreaterThan(0);
    expect(after).toMatchObject({ ...applyVerdicts(before, after.verdicts) });
  });

  it('finds the pairs that mixed metacells created among the default genes', async () => {
    const { genes, pairs } = await runCoexpression({});
    const getGeneFamily = (gene: number) => genes[gene].split('_')[0];
    const named = Array.from(pairs.gene_a, (a, i) =>
      [getGeneFamily(a), getGeneFamily(pairs.gene_b[i])].sort(),
    );
    const positive = named.filter((_, pair) => pairs.r_all[pair] > 0);
    expect(positive.length).toBeGreaterThan(20);
    expect(new Set(positive.map(String))).toEqual(new Set(['BCELL,NK']));
  });

  it('lists almost no pair if verdicts are assigned at random', async () => {
    const output = await runCoexpression({});
    const random = new Random(1);
    let spuriousCount = 0;
    for (let trial = 0; trial < 50; trial++) {
      spuriousCount += applyVerdicts(output, flagAtRandom(0.2, random)).n_pairs;
    }
    expect(spuriousCount / 50).toBeLessThan(1);
  });

  it('does not depend on the number of workers', async () => {
    const study = {
      conditions: data.getObsColumn('condition'),
      donors: data.getObsColumn('donor'),
    };
    expect(await runCoexpression(study, 3)).toEqual(await runCoexpression(study, 1));
  });
});

describe('splitting metacells', () => {
  it('separates conditions, and excludes small subsets and unlabeled cells', () => {
    const metacells = {
      codes: Int32Array.of(0, 0, 0, 0, 1, 1, 1, 1, 1, 1, -1),
      levels: ['a', 'b'],
    };
    const strata = { codes: Int32Array.of(0, 1, 1, -1, 1, 1, 1, 1, 1, 0, 0), levels: ['x', 'y'] };
    expect(splitMetacells(metacells, strata)).toEqual({
      codes: Int32Array.of(0, 1, 1, -1, 2, 2, 2, 2, 2, -1, -1),
      metacell: Int32Array.of(0, 0, 1),
      stratum: Int32Array.of(0, 1, 1),
      stratumCount: 2,
      size: Int32Array.of(1, 2, 5),
      splitCount: 2,
      excludedCellCount: 1,
    });
  });
});
