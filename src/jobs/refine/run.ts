// mcRigor's two-step procedure: pools the cells of dubious metacells and partitions them more
// finely.
import { maxIndex, mean } from 'd3-array';
import type { JobContext } from '../../engine/execution/context';
import { formatCount, formatInteger } from '../../engine/text';
import { type Annotation, type Factor, filterFactor } from '../../engine/core/matrix/factor';
import { type Partition, PartitionBuilder } from '../partition/builder';
import type { PartitionOptions } from '../partition/partitioner';
import type { Method } from '../partition/methods/specs';
import { type DetectInput, runDetection } from '../detect/run';
import { createClassifier, computeRates, computeScore } from '../detect/classify';
import type { UniqueMetacell, MetacellTester } from '../detect/tester';
import { reclassifyDetection } from '../detect/reclassify';
import { validateGammas } from '../optimize/limits';
import { mergeFragments } from './fragments';
import { MetacellError } from '../../engine/errors';
import { collectNullDraws } from '../detect/tables';
import { TestContext, removeEmptyCells } from '../detect/test-context';
import type { DetectOutput, Rule } from '../detect/types';

export interface RefineInput extends DetectInput, PartitionOptions {
  readonly method: Method;
  readonly gammas: number[] | null;
  readonly relaxed_cutoff: number;
  readonly dissolve: boolean;
  /** Without `groupby`, the obs columns that are constant within every metacell, such as the donor. */
  readonly boundaries: Annotation[];
}

const MAX_GAMMAS = 50;

/** The smallest metacell that every null can test. */
const MIN_SPLIT_SIZE = 4;

/**
 * The descending gammas to try on metacells of `meanSize` cells, in rounds that allow an early
 * stop. A rule that pools draws over partitions needs them all in one round.
 */
function getGammaRounds(meanSize: number, rule: Rule): number[][] {
  const gammas = [
    ...new Set(
      [1.5, 2, 3, 4, 6].map(ratio => Math.max(MIN_SPLIT_SIZE, Math.round(meanSize / ratio))),
    ),
  ];
  if (rule !== 'calibrated') return [gammas];
  return [gammas.slice(0, 2), gammas.slice(2, 4), gammas.slice(4)].filter(
    round => round.length > 0,
  );
}

/** The factor whose levels are the observed combinations of `factors`. */
function crossFactors(factors: Factor[]): Factor {
  const seen = new Map<string, number>();
  const codes = factors[0].codes.map((_, cell) => {
    const combination = factors.map(factor => factor.codes[cell]).join();
    if (!seen.has(combination)) seen.set(combination, seen.size);
    return seen.get(combination)!;
  });
  return { codes, levels: [...seen.keys()] };
}

/**
 * Reassigns the cells that have a code in `moved` to new metacells, named `prefix` and an unused
 * number.
 */
function replaceMetacells(metacells: Factor, moved: Factor, prefix: string): Factor {
  const taken = new Set(metacells.levels);
  let number = 0;
  const names = moved.levels.map(() => {
    while (taken.has(`${prefix}${++number}`));
    return `${prefix}${number}`;
  });
  const codes = metacells.codes.map((code, cell) =>
    moved.codes[cell] < 0 ? code : metacells.levels.length + moved.codes[cell],
  );
  return filterFactor({ codes, levels: [...metacells.levels, ...names] }, () => true);
}

function createDubiousPredicate({ table, membership }: DetectOutput): (cell: number) => boolean {
  return cell => table.verdict[membership[cell]] === 'dubious';
}

/** A factor with one level for each cell of a dubious metacell. */
function dissolveDubious(tested: DetectOutput): Factor {
  const cells = {
    codes: tested.membership.map((_, cell) => cell),
    levels: Array.from(tested.membership, String),
  };
  return filterFactor(cells, createDubiousPredicate(tested));
}

/**
 * Returns the split with the best Score. Smaller metacells have more zeros, so the search stops
 * once the ZeroRate of the smallest gamma alone puts its Score below the best.
 */
async function selectBestSplit(
  testContext: TestContext,
  tester: MetacellTester,
  rounds: number[][],
  build: (gammas: number[]) => Promise<Partition[]>,
): Promise<Partition> {
  const { thresholds } = testContext;
  const splits: Partition[] = [];
  const results: UniqueMetacell[][] = [];
  for (let round = 0; ; round++) {
    const built = await build(rounds[round]);
    splits.push(...built);
    results.push(...(await tester.testPartitions(built)));
    const nulls = collectNullDraws(results);
    const classify = createClassifier(testContext.rule, nulls, thresholds);
    const rates = splits.map((split, i) =>
      computeRates(classify(testContext.createStatistics(results[i], split, nulls)), thresholds),
    );
    const best = maxIndex(rates, ({ score }) => score);
    const scoreLimit = computeScore(
      { dub_rate: 0, zero_rate: rates.at(-1)!.zero_rate },
      thresholds,
    );
    if (scoreLimit < rates[best].score || round === rounds.length - 1) return splits[best];
  }
}

export async function refine(input: RefineInput, context: JobContext): Promise<DetectOutput> {
  if (input.gammas && input.gammas.length > MAX_GAMMAS) {
    throw new MetacellError(
      `gammas has ${formatInteger(input.gammas.length)} values, and the limit is ${MAX_GAMMAS}.`,
    );
  }
  const testContext = await TestContext.create(context, input);
  const tester = testContext.createTester('detect');
  const testPartition = (metacells: Factor): Promise<DetectOutput> =>
    runDetection(testContext, tester, { ...input, metacells });

  const before = removeEmptyCells(input.metacells, testContext.countStatistics);
  const cutoff = Math.max(input.relaxed_cutoff, testContext.thresholds.cutoff);
  const relaxed = reclassifyDetection(await testPartition(before), {
    ...testContext.thresholds,
    cutoff,
  });
  const sizes = relaxed.table.size.filter((_, row) => relaxed.table.verdict[row] === 'dubious');

  const { boundaries } = input;
  const within = crossFactors([input.groups, ...boundaries.map(({ labels }) => labels)]);
  const groups = filterFactor(within, createDubiousPredicate(relaxed));
  const builder = new PartitionBuilder(context, testContext.countStatistics, { ...input, groups });

  let after = before;
  const notes = [];
  if (sizes.length === 0) notes.push(`No metacell is dubious at ${cutoff}, so none was split.`);
  else {
    const rounds = input.gammas ? [input.gammas] : getGammaRounds(mean(sizes)!, testContext.rule);
    validateGammas(rounds.flat(), groups);
    const ranker = testContext.rule === 'calibrated' ? testContext.createTester('rank') : tester;
    const split = await selectBestSplit(testContext, ranker, rounds, async gammas => {
      const splits = await builder.build(input.method, gammas);
      const getMinSize = (index: number) => Math.min(MIN_SPLIT_SIZE, Math.floor(gammas[index]));
      return Promise.all(
        splits.map(async (split, index) => ({
          ...split,
          ...(await mergeFragments(context, builder.study.groups, split, getMinSize(index))),
        })),
      );
    });
    const outliers = new Set(Object.values(split.unassignedCells).flat());
    after = filterFactor(replaceMetacells(before, split, 'split'), cell => !outliers.has(cell));
    const flagged = formatCount(sizes.length, 'metacell');
    notes.push(
      `Split ${flagged}, dubious at ${cutoff}, into ${formatInteger(split.levels.length)}.`,
    );
    for (const [reason, cells] of Object.entries(split.unassignedCells))
      if (cells.length > 0)
        notes.push(`Unassigned because ${reason}: ${formatCount(cells.length, 'cell')}.`);
    const columns = boundaries.map(({ column }) => column).join(', ');
    if (columns) notes.push(`Like the old metacells, the new ones stay within ${columns}.`);
  }
  if (input.dissolve) {
    const singles = dissolveDubious(await testPartition(after));
    after = replaceMetacells(after, singles, 'cell');
    notes.push(`Left as single cells: ${formatCount(singles.levels.length, 'cell')}.`);
  }
  const result = await testPartition(after);
  const cellMap = input.cellMap ?? (await builder.getCellMap());
  return { ...result, cellMap, notes: [...notes, ...result.notes] };
}
