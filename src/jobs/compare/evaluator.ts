// Builds and measures the partitions of one seed.
import { median } from 'd3-array';
import { type Factor, groupIndicesByCode } from '../../engine/core/matrix/factor';
import type { CountStatistics } from '../../engine/core/preprocess/count-statistics';
import type { JobContext } from '../../engine/execution/context';
import { computeMetacellCompactness, type DiffusionSpace } from '../compactness/run';
import { computeRates, createClassifier } from '../detect/classify';
import { collectNullDraws } from '../detect/tables';
import { removeEmptyCells, TestContext } from '../detect/test-context';
import { PartitionBuilder } from '../partition/builder';
import type { Method } from '../partition/methods/specs';
import { splitRows } from '../preservation/holdout';
import { prepareNullCopy } from './false-correlations';
import { measurePurity, measureSizes } from './label-measures';
import type { Measurements } from './measures';
import {
  crossesSides,
  measureInteractions,
  measurePreservation,
  splitGroups,
} from './network-measures';
import type { CompareInput } from './types';

/** The values that all seeds share. */
export interface SharedData {
  readonly statistics: CountStatistics;
  /** Both are ascending columns of the counts. */
  readonly interactionGenes: Int32Array;
  readonly moduleGenes: Int32Array;
  /** Null if compactness is skipped. */
  readonly space: DiffusionSpace | null;
}

const listMembers = ({ codes, levels }: Factor) => groupIndicesByCode(codes, levels.length);

export class Evaluator {
  /** Per cell: 0 for a training donor, 1 for a held-out donor and -1 for no donor. */
  private readonly sides: Int32Array | null;

  private constructor(
    private readonly context: JobContext,
    private readonly input: CompareInput,
    private readonly shared: SharedData,
    readonly testContext: TestContext | null,
    private readonly measureNullRate: ((method: Method) => Promise<number>) | null,
  ) {
    const { donors, conditions, seed } = input;
    this.sides = donors && splitRows(context.shape.cells, donors, conditions, seed).sides;
  }

  static async create(
    context: JobContext,
    input: CompareInput,
    shared: SharedData,
  ): Promise<Evaluator> {
    const testContext = input.skip?.includes('score')
      ? null
      : await TestContext.create(context, input);
    const measureNullRate = input.skip?.includes('false_correlation_rate')
      ? null
      : await prepareNullCopy(context, shared.statistics, input);
    return new Evaluator(context, input, shared, testContext, measureNullRate);
  }

  async measureMethod(method: Method): Promise<Measurements> {
    const { input, sides } = this;
    const start = performance.now();
    const metacells = await this.buildPartition(method, input.groups);
    const seconds = (performance.now() - start) / 1000;
    // A metacell with cells of both sides would leak held-out donors into the training data.
    const separated =
      sides && crossesSides(listMembers(metacells), sides)
        ? await this.buildPartition(method, splitGroups(input.groups, sides))
        : metacells;
    return {
      ...(await this.measureLabels(metacells, separated)),
      false_correlation_rate: await this.measureNullRate?.(method),
      seconds,
    };
  }

  /** Preservation is measured on `separated`, unless one of its metacells crosses the sides. */
  async measureLabels(labels: Factor, separated = labels): Promise<Measurements> {
    const { context, input, sides } = this;
    const { statistics, interactionGenes, moduleGenes, space } = this.shared;
    const metacells = removeEmptyCells(labels, statistics);
    const members = listMembers(metacells);
    const separatedMembers = listMembers(removeEmptyCells(separated, statistics));
    return {
      ...measureSizes(members, statistics),
      ...(input.trueLabels && measurePurity(members, input.trueLabels)),
      ...(this.testContext && (await this.measureScore(this.testContext, metacells))),
      ...(space && {
        compactness: median(computeMetacellCompactness(space, metacells).compactness),
      }),
      ...(input.edges &&
        (await measureInteractions(context, members, interactionGenes, input.edges, input))),
      ...(sides &&
        !crossesSides(separatedMembers, sides) &&
        (await measurePreservation(context, separatedMembers, moduleGenes, sides, input))),
    };
  }

  /** Each call has a new builder, so that the time of a method includes its embedding. */
  private async buildPartition(method: Method, groups: Factor): Promise<Factor> {
    const { context, input, shared } = this;
    const builder = new PartitionBuilder(context, shared.statistics, { ...input, groups });
    const [metacells] = await builder.build(method, [input.gamma]);
    return metacells;
  }

  /** Each partition has its own tester, so that its pooled null does not depend on other rows. */
  private async measureScore(testContext: TestContext, metacells: Factor): Promise<Measurements> {
    const { rule, thresholds } = testContext;
    const tested = await testContext.createTester('verdicts').testPartitions([metacells]);
    const nulls = collectNullDraws(tested);
    const classify = createClassifier(rule, nulls, thresholds);
    const table = classify(testContext.createStatistics(tested[0], metacells, nulls));
    return computeRates(table, thresholds);
  }
}
