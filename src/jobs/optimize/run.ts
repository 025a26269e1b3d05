import type { JobContext } from '../../engine/execution/context';
import type { Embedding2d } from '../../engine/core/matrix/embedding-2d';
import { countCodes, type Factor } from '../../engine/core/matrix/factor';
import { PartitionBuilder } from '../partition/builder';
import { type PartitionOptions } from '../partition/partitioner';
import type { Method } from '../partition/methods/specs';
import { type UniqueMetacell, validateMetacellSizes } from '../detect/tester';
import { classifySweep, createScoreTable } from './sweep';
import { collectAxes, collectNullDraws } from '../detect/tables';
import { removeEmptyCells, TestContext, type TestOptions } from '../detect/test-context';
import type { NullDraws } from '../detect/types';
import { validateSweep } from './limits';
import type { OptimizeOutput, ScoredPartition, SweepPreview } from './types';

interface Partition {
  readonly method: string;
  readonly gamma: number;
  readonly metacells: Factor;
}

export interface OptimizeInput extends TestOptions, PartitionOptions {
  /** The methods to run at each of `gammas`, or null for the default method of the counts. */
  readonly built: Method[] | null;
  readonly gammas: number[];
  /** Partitions from other tools. A null `gamma` is replaced by the mean metacell size. */
  readonly provided: (Omit<Partition, 'gamma'> & { readonly gamma: number | null })[];
  readonly max_dub_rate: number | null;
  readonly pick: number | null;
  readonly key_added: string;
  readonly geneNames: string[];
  readonly cellMap: Embedding2d | null;
}

const READS_DEFAULT_NOTE = 'Used methods="supercell", because the counts are reads without UMIs.';

/** Each preview classifies all finished partitions, so their number is limited. */
const MAX_PREVIEWS = 10;

function computeMeanSize({ codes, levels }: Factor): number {
  return Math.round((10 * codes.filter(code => code >= 0).length) / levels.length) / 10;
}

/** Sorts by method, in order of first appearance, then by gamma. */
function sortPartitions(partitions: Partition[]): Partition[] {
  const methods = partitions.map(({ method }) => method);
  return partitions.toSorted(
    (a, b) => methods.indexOf(a.method) - methods.indexOf(b.method) || a.gamma - b.gamma,
  );
}

function collectStatistics(
  testContext: TestContext,
  partitions: Partition[],
  results: UniqueMetacell[][],
): { nulls: NullDraws; partitions: ScoredPartition[] } {
  const nulls = collectNullDraws(results);
  return {
    nulls,
    partitions: results.map((tested, row) => {
      const { method, gamma, metacells } = partitions[row];
      const statistics = testContext.createStatistics(tested, metacells, nulls);
      return { method, gamma, statistics, membership: metacells.codes };
    }),
  };
}

export async function optimize(input: OptimizeInput, context: JobContext): Promise<OptimizeOutput> {
  validateSweep(input);
  const testContext = await TestContext.create(context, input);
  const { rule, thresholds } = testContext;
  const provided = input.provided.map(({ method, gamma, metacells: all }) => {
    const metacells = removeEmptyCells(all, testContext.countStatistics);
    return { method, gamma: gamma ?? computeMeanSize(metacells), metacells };
  });
  const builder = new PartitionBuilder(context, testContext.countStatistics, input);
  if (!input.cellMap) await builder.prepareCellMap();
  const built: Partition[] = [];
  // The balanced method equalizes molecules, which the library size of amplified reads does not count.
  const usesReadsDefault = input.built === null && testContext.diagnosis?.isAmplified;
  const notes = [...testContext.notes, ...(usesReadsDefault ? [READS_DEFAULT_NOTE] : [])];
  for (const method of input.built ?? [usesReadsDefault ? 'supercell' : 'balanced']) {
    const factors = await builder.build(method, input.gammas);
    built.push(...factors.map((metacells, i) => ({ method, gamma: input.gammas[i], metacells })));
  }
  const partitions = sortPartitions([...built, ...provided]);
  for (const { method, gamma, metacells } of partitions) {
    const sizes = countCodes(metacells.codes, metacells.levels.length);
    validateMetacellSizes(sizes, metacells.levels, ` of ${method} at gamma ${gamma}`);
  }

  let previewedCount = 0;
  const results = await testContext.createTester('rank').testPartitions(
    partitions.map(({ metacells }) => metacells),
    (ready, progress) => {
      if (ready.length - previewedCount < partitions.length / MAX_PREVIEWS) return;
      previewedCount = ready.length;
      const early = collectStatistics(testContext, partitions, ready);
      const preview: SweepPreview = {
        scores: createScoreTable(early.partitions, rule, early.nulls, thresholds),
      };
      context.report({ ...progress, preview });
    },
  );

  const features = testContext.getFeatureNames(input.geneNames);
  let output = classifySweep(
    {
      ...collectStatistics(testContext, partitions, results),
      key: input.key_added,
      rule,
      null_model: testContext.nullModel,
      max_dub_rate: input.max_dub_rate,
      pick: input.pick,
      features,
      cellMap: input.cellMap ?? (await builder.getCellMap()),
      notes,
    },
    thresholds,
  );
  // The calibrated rule ranked with few draws. Retesting the selected row can change the selection.
  const isRetested = rule === 'calibrated';
  const tester = testContext.createTester(isRetested ? 'detect' : 'axes');
  while (!output.best.axes) {
    const row = input.pick ?? output.bestRow;
    const { metacells } = partitions[row];
    const [tested] = await tester.testPartitions([metacells]);
    const completed = {
      ...output.partitions[row],
      ...(isRetested && {
        statistics: testContext.createStatistics(tested, metacells, output.nulls),
      }),
      axes: collectAxes(tested, features, context.shape.cells),
    };
    output = classifySweep(
      { ...output, partitions: output.partitions.with(row, completed) },
      thresholds,
    );
  }
  return output;
}
