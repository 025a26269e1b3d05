// The state that every job that tests metacells shares: count statistics, features, rule and null.
import { takeValues } from '../../engine/core/matrix/arrays';
import { type Factor, filterFactor } from '../../engine/core/matrix/factor';
import {
  computeCountStatistics,
  type CountStatistics,
} from '../../engine/core/preprocess/count-statistics';
import { computeSizeFactors } from '../../engine/core/preprocess/size-factors';
import { deriveSeed } from '../../engine/core/stats/random';
import { MetacellError } from '../../engine/errors';
import type { JobContext } from '../../engine/execution/context';
import { formatCount } from '../../engine/text';
import type { Batch } from './batch-task';
import { resolveThresholds } from './classify';
import { STANDARD_CELL_COUNTS } from './effect-size';
import { createFeatureSpace, type FeatureOptions } from './feature-space';
import type { FeatureSpace } from './metacell';
import { type CountDiagnosis, diagnoseCounts, sampleNonEmptyCells } from './null-selection';
import { measurePoolsTask } from './power';
import { createStatisticsTable } from './tables';
import { MetacellTester, type UniqueMetacell } from './tester';
import type { MetacellStatistics, NullDraws, NullModel, Rule, ThresholdOptions } from './types';

export interface TestOptions extends FeatureOptions {
  readonly rule: Rule;
  readonly null_model: 'auto' | Exclude<NullModel, 'permutation'>;
  readonly cutoff: number | null;
  readonly min_effect: number | null;
  readonly weight: number;
  readonly draws: number | null;
  readonly seed: number;
}

/**
 * `detect` computes everything, `verdicts` omits the axes, `rank` also makes few draws where that
 * suffices to compare partitions, and `axes` computes only the axes.
 */
type TestPurpose = 'detect' | 'verdicts' | 'rank' | 'axes';

const MIN_DRAWS = 12;
const MIN_RANKING_DRAWS = 4;

/** Enough draws for a calibrated p-value in a metacell whose verdict `min_effect` decides. */
const EFFECT_DECIDED_DRAWS = 48;
const DEFAULT_PERMUTATION_DRAWS = 50;

/** Random pools are drawn from a sample of at most this many cells. */
const POOL_SAMPLE_CELLS = 512;

/** Unassigns the cells whose library size is 0 in every one of `statistics`. */
export function removeEmptyCells(metacells: Factor, ...statistics: CountStatistics[]): Factor {
  const filtered = filterFactor(metacells, cell =>
    statistics.some(({ librarySizes }) => librarySizes[cell] > 0),
  );
  if (filtered.levels.length > 0) return filtered;
  throw new MetacellError('No cell has both a metacell label and counts. Check the labels.');
}

export class TestContext {
  readonly rule: Rule;
  readonly nullModel: NullModel;
  readonly thresholds: ThresholdOptions;
  private readonly poolSeparations = new Map<number, Promise<number>>();

  private constructor(
    private readonly context: JobContext,
    readonly countStatistics: CountStatistics,
    private readonly sizeFactors: Float64Array,
    private readonly space: FeatureSpace,
    readonly diagnosis: CountDiagnosis | null,
    private readonly options: TestOptions,
  ) {
    const { rule, null_model } = options;
    this.rule = rule;
    if (rule !== 'calibrated') this.nullModel = 'permutation';
    else if (null_model !== 'auto') this.nullModel = null_model;
    else this.nullModel = diagnosis?.violation ? 'distribution_free' : 'multinomial';
    this.thresholds = resolveThresholds(options);
  }

  static async create(context: JobContext, options: TestOptions): Promise<TestContext> {
    const { rule, null_model, modality } = options;
    if (null_model !== 'auto' && rule !== 'calibrated') {
      throw new MetacellError(`null_model="${null_model}" requires rule="calibrated".`);
    }
    if (null_model === 'multinomial' && modality === 'adt') {
      throw new MetacellError('null_model="multinomial" is not valid for modality="adt".');
    }
    const statistics = await computeCountStatistics(context);
    const sizeFactors = await computeSizeFactors(context, statistics, modality);
    // A worker diagnoses the counts while this thread ranks the features.
    const pending = rule === 'calibrated' ? diagnoseCounts(context, statistics, modality) : null;
    const space = createFeatureSpace(statistics, options);
    const diagnosis = await pending;
    const correctedMeans = diagnosis?.isDepthCorrected
      ? Float32Array.from(space.features, gene => statistics.totals[gene] / statistics.cellCount)
      : null;
    return new TestContext(
      context,
      statistics,
      sizeFactors,
      { ...space, correctedMeans },
      diagnosis,
      options,
    );
  }

  /** Null for RNA UMIs. Other counts vary too much in depth for an unstandardized `min_effect`. */
  private get standardCellCount(): number | null {
    const isUmi = this.nullModel === 'multinomial' && this.options.modality === 'rna';
    return this.rule === 'calibrated' && !isUmi
      ? STANDARD_CELL_COUNTS[this.options.modality]
      : null;
  }

  get notes(): string[] {
    const { librarySizes, cellCount } = this.countStatistics;
    const violation = this.diagnosis?.violation;
    const emptyCount = librarySizes.length - cellCount;
    return [
      emptyCount > 0 && `Left unassigned for having no counts: ${formatCount(emptyCount, 'cell')}.`,
      this.options.null_model === 'auto' &&
        violation &&
        `Used the distribution-free null, because ${violation}.`,
    ].filter(note => typeof note === 'string');
  }

  getFeatureNames(geneNames: string[]): string[] {
    return Array.from(this.space.features, gene => geneNames[gene]);
  }

  createTester(purpose: TestPurpose): MetacellTester {
    const { context, space, nullModel, sizeFactors } = this;
    const needsPower = nullModel !== 'permutation' && purpose !== 'axes';
    return new MetacellTester(context, {
      space,
      sizeFactors,
      librarySizes: this.countStatistics.librarySizes,
      nullModel,
      standardCellCount: this.standardCellCount,
      ...this.getDrawLimits(purpose),
      computeAxes: purpose === 'detect' || purpose === 'axes',
      seed: this.options.seed,
      measurePools: needsPower ? poolSize => this.measurePools(poolSize) : null,
    });
  }

  createStatistics(
    metacells: UniqueMetacell[],
    { levels }: Factor,
    nulls: NullDraws,
  ): MetacellStatistics {
    const { rule, standardCellCount } = this;
    return createStatisticsTable(metacells, levels, { rule, standardCellCount }, nulls);
  }

  private getDrawLimits(purpose: TestPurpose): Pick<Batch, 'drawLimits' | 'effectLimit'> {
    const { draws } = this.options;
    if (purpose === 'axes') return { drawLimits: { min: 0, max: 0 }, effectLimit: null };
    if (this.nullModel === 'permutation') {
      // A sweep pools the draws of all its partitions, so it needs few per metacell.
      const min = draws ?? (purpose === 'rank' ? 1 : DEFAULT_PERMUTATION_DRAWS);
      return { drawLimits: { min, max: null }, effectLimit: null };
    }
    const minEffect = this.thresholds.min_effect;
    if (!minEffect) return { drawLimits: { min: MIN_DRAWS, max: draws }, effectLimit: null };
    const [min, drawCount] =
      purpose === 'rank'
        ? [MIN_RANKING_DRAWS, MIN_RANKING_DRAWS]
        : [MIN_DRAWS, EFFECT_DECIDED_DRAWS];
    return {
      drawLimits: { min, max: draws },
      effectLimit: { minEffect, drawCount },
    };
  }

  /** The squared separation of random pools of `poolSize` cells, cached across jobs. */
  private measurePools(poolSize: number): Promise<number> {
    const { context, space, nullModel, poolSeparations } = this;
    const { modality, correlation, seed } = this.options;
    if (!poolSeparations.has(poolSize)) {
      const { fingerprint } = context.shape;
      const key = [fingerprint, modality, correlation, nullModel, seed, space.features].join();
      const separation = context.getOrCompute(`pools${poolSize}`, fingerprint && key, () => {
        const cells = sampleNonEmptyCells(this.countStatistics, POOL_SAMPLE_CELLS, seed);
        return context.runOnCells(measurePoolsTask, cells, {
          space,
          nullModel,
          sizeFactors: takeValues(this.sizeFactors, cells),
          poolSize,
          seed: deriveSeed(seed, [poolSize]),
        });
      });
      poolSeparations.set(poolSize, separation);
    }
    return poolSeparations.get(poolSize)!;
  }
}
