// Divide and conquer: divides a large group into piles of similar cells.
import { sum } from 'd3-array';
import { concatenateArrays } from '../../../../engine/core/matrix/arrays';
import { type Counts, range } from '../../../../engine/core/matrix/csr';
import { selectFeatures } from '../../../../engine/core/preprocess/features';
import { deriveSeed, Random } from '../../../../engine/core/stats/random';
import { defineCellTask, defineTask } from '../../../../engine/execution/task';
import type { Study } from '../../partitioner';
import { listMembers, selectCells, sumColumns } from '../rank-graph/metacell-counts';
import { MAX_PILE_CELLS } from '../rank-graph/ranks';
import { computeCandidates } from './candidates';
import { buildPileGraph, type PileInput } from './pile';
import { findRareModuleCells } from './rare-modules';
import { createSizeTargets } from './targets';

/** A pile can reach twice its target. */
const TARGET_PILE_CELLS = MAX_PILE_CELLS / 2;
const MIN_PRELIMINARY_SIZE = 48;
/** The preliminary metacells grow so that they fit in one pile themselves. */
const TARGET_PRELIMINARY_COUNT = MAX_PILE_CELLS / 3;
const PROFILE_GENE_COUNT = 2000;

/** Returns the cells of each candidate metacell, for size targets on `weights`. */
function groupRows(counts: Counts, input: PileInput, weights = input.librarySizes): Int32Array[] {
  const graph = buildPileGraph(counts, input, weights);
  const targets = createSizeTargets(weights, input.gamma);
  return listMembers(computeCandidates(graph, targets, new Random(input.seed)));
}

const buildPreliminaryTask = defineCellTask(
  'metacell2Preliminary',
  (input: PileInput & { genes: Int32Array }, counts) =>
    groupRows(counts, input).map(rows => {
      const totals = sumColumns(selectCells(counts, rows));
      return { rows, profile: Float32Array.from(input.genes, gene => totals[gene]) };
    }),
);

const groupProfilesTask = defineTask(
  'metacell2GroupProfiles',
  ({ profiles, sizes, seed }: { profiles: Float32Array[]; sizes: Float64Array; seed: number }) => {
    const [rows, columns] = [profiles.length, profiles[0].length];
    const counts = {
      rows,
      columns,
      indptr: range(0, rows + 1).map(row => row * columns),
      indices: new Int32Array(rows * columns).map((_, entry) => entry % columns),
      values: concatenateArrays(Float32Array, profiles),
    };
    const librarySizes = Float64Array.from(profiles, profile => sum(profile));
    const gamma = (TARGET_PILE_CELLS * rows) / sum(sizes);
    return groupRows(counts, { librarySizes, excludedGenes: new Int32Array(), gamma, seed }, sizes);
  },
);

/** Returns the minimum number of random piles of equal size, each ascending and of at most `maxCells`. */
function splitRandomly(cells: Int32Array, maxCells: number, seed: number): Int32Array[] {
  const pileCount = Math.ceil(cells.length / maxCells);
  const shuffled = new Random(seed).shuffle(cells.slice());
  const getStart = (pile: number) => Math.floor((pile * cells.length) / pileCount);
  return Array.from({ length: pileCount }, (_, pile) =>
    shuffled.slice(getStart(pile), getStart(pile + 1)).sort(),
  );
}

export function createPileInput(
  { statistics, options }: Study,
  cells: Int32Array,
  gamma: number,
  seed: number,
): PileInput {
  return {
    librarySizes: Float64Array.from(cells, cell => statistics.librarySizes[cell]),
    excludedGenes: options.excludedGenes,
    gamma,
    seed: deriveSeed(seed, [cells[0], cells.length]),
  };
}

/** Builds preliminary metacells in random piles, and groups them by the same algorithm. */
async function groupSimilarCells(
  study: Study,
  cells: Int32Array,
  seed: number,
): Promise<Int32Array[]> {
  const { context, statistics, options } = study;
  const genes = selectFeatures(statistics, 'rna', PROFILE_GENE_COUNT, options.excludedGenes);
  const size = Math.max(MIN_PRELIMINARY_SIZE, cells.length / TARGET_PRELIMINARY_COUNT);
  const randomPiles = splitRandomly(cells, TARGET_PILE_CELLS, seed);
  const outputs = await context.map('Dividing cells into piles', randomPiles, async pile => {
    const input = { ...createPileInput(study, pile, size, seed), genes };
    const metacells = await context.runOnCells(buildPreliminaryTask, pile, input);
    return metacells.map(({ rows, profile }) => ({ profile, members: rows.map(row => pile[row]) }));
  });
  const metacells = outputs.flat();
  const groups = await context.run(groupProfilesTask, {
    profiles: metacells.map(({ profile }) => profile),
    sizes: Float64Array.from(metacells, ({ members }) => members.length),
    seed,
  });
  return groups.map(rows =>
    concatenateArrays(
      Int32Array,
      Array.from(rows, row => metacells[row].members),
    ),
  );
}

export interface Pile {
  /** Ascending row indices in the AnnData. */
  readonly cells: Int32Array;
  /** Whether the cells are those of a rare gene module. */
  readonly isRare: boolean;
}

/** Returns piles of at most `MAX_PILE_CELLS` that cover `cells`. They do not depend on gamma. */
export async function divideIntoPiles(
  study: Study,
  cells: Int32Array,
  seed: number,
): Promise<Pile[]> {
  if (cells.length <= MAX_PILE_CELLS) return [{ cells, isRare: false }];
  const rarePiles = await findRareModuleCells(study, cells);
  const rareCells = new Set(rarePiles.flatMap(pile => [...pile]));
  const commonPiles = await groupSimilarCells(
    study,
    cells.filter(cell => !rareCells.has(cell)),
    seed,
  );
  return [...rarePiles, ...commonPiles].flatMap((pile, index) =>
    splitRandomly(pile, MAX_PILE_CELLS, seed).map(part => ({
      cells: part,
      isRare: index < rarePiles.length,
    })),
  );
}
