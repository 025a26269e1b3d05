import { Embedder } from '../../engine/core/embedding/embed';
import type { Embedding2d } from '../../engine/core/matrix/embedding-2d';
import type { Factor } from '../../engine/core/matrix/factor';
import type { Modality } from '../../engine/core/preprocess/features';
import type { JobContext } from '../../engine/execution/context';
import { formatCount } from '../../engine/text';
import { createClassifier, summarizeVerdicts } from './classify';
import { classifyModalities } from './modalities';
import { testOptions } from './options';
import { collectAxes, collectNullDraws } from './tables';
import { removeEmptyCells, TestContext, type TestOptions } from './test-context';
import type { MetacellTester } from './tester';
import type { DetectOutput, MetacellTable } from './types';

export interface DetectInput extends TestOptions {
  readonly key: string;
  readonly metacells: Factor;
  readonly geneNames: string[];
  readonly cellMap: Embedding2d | null;
}

function describeUnlabeledCells({ countStatistics }: TestContext, { codes }: Factor): string[] {
  const unlabeledCount = countStatistics.cellCount - codes.filter(code => code >= 0).length;
  return unlabeledCount > 0
    ? [`Left unassigned for having no label: ${formatCount(unlabeledCount, 'cell')}.`]
    : [];
}

/** Tests `metacells`, which must contain no empty cell. */
export async function runDetection(
  testContext: TestContext,
  tester: MetacellTester,
  { key, metacells, geneNames, cellMap }: Omit<DetectInput, keyof TestOptions>,
): Promise<DetectOutput> {
  const { rule, nullModel, thresholds } = testContext;
  const [results] = await tester.testPartitions([metacells]);
  const nulls = collectNullDraws([results]);
  const statistics = testContext.createStatistics(results, metacells, nulls);
  const features = testContext.getFeatureNames(geneNames);
  return {
    key,
    rule,
    null_model: nullModel,
    ...summarizeVerdicts(createClassifier(rule, nulls, thresholds)(statistics), thresholds),
    notes: [...testContext.notes, ...describeUnlabeledCells(testContext, metacells)],
    nulls,
    features,
    membership: metacells.codes,
    axes: collectAxes(results, features, metacells.codes.length),
    cellMap,
  };
}

/** A modality after the first, whose counts are the named matrix `modality`. */
type OtherModality = Pick<DetectInput, 'modality' | 'geneNames'>;

/** Tests each modality on the cells that have counts in it, and combines the verdicts. */
async function detectJointly(
  input: DetectInput,
  primary: TestContext,
  otherModalities: OtherModality[],
  context: JobContext,
): Promise<DetectOutput> {
  const testContexts = [primary];
  for (const { modality } of otherModalities) {
    testContexts.push(
      await TestContext.create(context.forMatrix(modality), { ...input, modality }),
    );
  }
  const { codes, levels } = removeEmptyCells(
    input.metacells,
    ...testContexts.map(({ countStatistics }) => countStatistics),
  );
  const modalities = [input, ...otherModalities];
  const outputs: DetectOutput[] = [];
  for (const [index, testContext] of testContexts.entries()) {
    const { librarySizes } = testContext.countStatistics;
    const metacells = {
      levels,
      codes: codes.map((code, cell) => (librarySizes[cell] > 0 ? code : -1)),
    };
    const { geneNames } = modalities[index];
    outputs.push(
      await runDetection(testContext, testContext.createTester('detect'), {
        ...input,
        metacells,
        geneNames,
      }),
    );
  }
  const combined: DetectOutput = {
    ...outputs[0],
    membership: codes,
    features: outputs.flatMap(({ features }) => features),
    notes: outputs.flatMap(({ notes }, index) =>
      notes.map(note => `Modality '${modalities[index].modality}': ${note}`),
    ),
  };
  const tests = outputs.map(({ table, nulls, null_model, features, axes }, index) => ({
    modality: modalities[index].modality,
    table,
    nulls,
    null_model,
    features,
    axes,
  }));
  return classifyModalities(combined, tests, primary.thresholds);
}

export async function detect(
  input: DetectInput & { readonly otherModalities?: OtherModality[] },
  context: JobContext,
): Promise<DetectOutput> {
  const testContext = await TestContext.create(context, input);
  const { countStatistics } = testContext;
  const metacells = removeEmptyCells(input.metacells, countStatistics);
  const embedderInput = { ...input, embedding: null, excludedGenes: new Int32Array() };
  const [cellMap, output] = await Promise.all([
    input.cellMap ?? new Embedder(context, countStatistics, embedderInput).getCellMap(),
    input.otherModalities?.length
      ? detectJointly(input, testContext, input.otherModalities, context)
      : runDetection(testContext, testContext.createTester('detect'), { ...input, metacells }),
  ]);
  return { ...output, cellMap };
}

/** The table that `detect` gives with default options, for other jobs. */
export async function testMetacells(
  context: JobContext,
  metacells: Factor,
  modality: Modality,
  seed: number,
): Promise<MetacellTable> {
  const testContext = await TestContext.create(context, {
    rule: testOptions.rule.default,
    null_model: testOptions.null_model.default,
    weight: testOptions.weight.default,
    n_features: testOptions.n_features.default,
    correlation: testOptions.correlation.default,
    cutoff: null,
    min_effect: null,
    draws: null,
    featureColumns: null,
    modality,
    seed,
  });
  const { table } = await runDetection(testContext, testContext.createTester('verdicts'), {
    key: '',
    metacells: removeEmptyCells(metacells, testContext.countStatistics),
    geneNames: [],
    cellMap: null,
  });
  return table;
}
