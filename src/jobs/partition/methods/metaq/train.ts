// Trains MetaQ's autoencoder. Each batch is split into shards whose gradients the workers compute,
// and the shards do not depend on the number of workers.
import { concatenateArrays } from '../../../../engine/core/matrix/arrays';
import { withArena } from '../../../../engine/core/kernels/arena';
import { freeBuffers } from '../../../../engine/core/matrix/buffers';
import { range } from '../../../../engine/core/matrix/csr';
import { type Embedding, selectRows } from '../../../../engine/core/neighbors/points';
import { Random, subsampleCells } from '../../../../engine/core/stats/random';
import { MetacellError } from '../../../../engine/errors';
import { BLOCK_CELLS } from '../../../../engine/execution/counts-source';
import { defineCellTask } from '../../../../engine/execution/task';
import type { Study } from '../../partitioner';
import { AdamOptimizer } from './adam';
import { assignToCodes, computeAgreement, generateBatches } from './assignment';
import { type Features, loadBatch, selectFeaturesTask } from './features';
import { NetworkPass } from './network';
import { createArchitecture, initializeParameters, LATENT_WIDTH } from './parameters';

const BATCH_SIZE = 512;
/** Batch normalization uses the moments of one shard. */
const MAX_SHARD_SIZE = 256;
const MAX_FEATURE_SAMPLE_SIZE = 8192;
const MAX_MONITOR_SIZE = 2048;
/** The stopping rule assigns the monitored cells to one anchor cell for every this many. */
const CELLS_PER_ANCHOR = 20;
const STEPS_PER_CHECK = 10;
const MAX_STEPS = 2000;
/** Training stops when this fraction of the monitored cells keep their anchor between two checks. */
const STABLE_FRACTION = 0.95;
/** Gradient noise can hold the fraction lower. Training also stops after this many checks without a gain. */
const MAX_STALLED_CHECKS = 2;
const MIN_STABILITY_GAIN = 0.005;

interface NetworkInput {
  readonly features: Features;
  readonly parameters: Float32Array;
  readonly librarySizes: Float64Array;
}

const computeGradientTask = defineCellTask(
  'metaqGradient',
  ({ features, parameters, librarySizes, weight }: NetworkInput & { weight: number }, counts) =>
    withArena(arena => {
      const pass = new NetworkPass(
        arena,
        parameters,
        loadBatch(arena, counts, librarySizes, features),
      );
      return pass.computeGradient(createArchitecture(features.genes.length), weight);
    }),
);

/** Without `moments`, batch normalization uses the moments of these cells, which are returned. */
const encodeTask = defineCellTask(
  'metaqEncode',
  (
    { features, parameters, librarySizes, moments }: NetworkInput & { moments: Float32Array[] },
    counts,
  ) =>
    withArena(arena => {
      const pass = new NetworkPass(
        arena,
        parameters,
        loadBatch(arena, counts, librarySizes, features),
      );
      const { encoder } = createArchitecture(features.genes.length);
      const outputs = encoder.map((layer, index) => pass.applyLayer(layer, moments[index]));
      return {
        values: outputs.at(-1)!.copy(0, counts.rows * LATENT_WIDTH),
        moments: pass.activations.flatMap(({ normalization }) =>
          normalization ? [normalization.moments.copy()] : [],
        ),
      };
    }),
);

function splitEvenly(cells: Int32Array, maxSize: number): Int32Array[] {
  const size = Math.ceil(cells.length / Math.ceil(cells.length / maxSize));
  return Array.from({ length: Math.ceil(cells.length / size) }, (_, part) =>
    cells.slice(part * size, (part + 1) * size),
  );
}

function selectLibrarySizes({ statistics }: Study, cells: Int32Array): Float64Array {
  return Float64Array.from(cells, cell => statistics.librarySizes[cell]);
}

class Autoencoder {
  private readonly parameters: Float32Array;
  private readonly encoderParameters: Float32Array;
  private readonly optimizer: AdamOptimizer;

  constructor(
    private readonly study: Study,
    private readonly features: Features,
    random: Random,
  ) {
    const architecture = createArchitecture(features.genes.length);
    this.parameters = initializeParameters(architecture, random);
    this.encoderParameters = this.parameters.subarray(0, architecture.encoderParameterCount);
    this.optimizer = new AdamOptimizer(architecture.parameterCount);
  }

  /** One step on the mean negative-binomial loss of the cells in `batch`. */
  async train(batch: Int32Array): Promise<void> {
    const { study, features, parameters } = this;
    const weight = 1 / (batch.length * features.genes.length);
    const gradients = await Promise.all(
      splitEvenly(batch, MAX_SHARD_SIZE).map(cells => {
        const librarySizes = selectLibrarySizes(study, cells.sort());
        return study.context.runOnCells(computeGradientTask, cells, {
          features,
          parameters,
          librarySizes,
          weight,
        });
      }),
    );
    const total = gradients.reduce((sum, gradient) => {
      for (let index = 0; index < sum.length; index++) sum[index] += gradient[index];
      return sum;
    });
    this.optimizer.updateParameters(parameters, total);
    freeBuffers(gradients);
  }

  encode(cells: Int32Array, moments: Float32Array[] = []) {
    const { study, features, encoderParameters: parameters } = this;
    const librarySizes = selectLibrarySizes(study, cells);
    return study.context.runOnCells(encodeTask, cells, {
      features,
      parameters,
      librarySizes,
      moments,
    });
  }
}

/** Trains until the assignments of the `monitored` cells are stable. Returns their normalization moments. */
async function trainUntilStable(
  model: Autoencoder,
  study: Study,
  cells: Int32Array,
  monitored: Int32Array,
  random: Random,
): Promise<Float32Array[]> {
  const anchorCount = Math.max(2, Math.round(monitored.length / CELLS_PER_ANCHOR));
  const anchors = random.shuffle(range(0, monitored.length)).subarray(0, anchorCount);
  const batches = generateBatches(cells, BATCH_SIZE, random);
  let labels: Int32Array = new Int32Array(monitored.length).fill(-1);
  let [bestStability, stalledCount] = [-1, 0];
  for (let step = 1; ; step++) {
    // The step count is not known in advance, so the fraction approaches 1 without reaching it.
    study.context.report({ stage: 'Training MetaQ', fraction: step / (step + 100) });
    await model.train(batches.next().value);
    if (step % STEPS_PER_CHECK !== 0) continue;
    const { values, moments } = await model.encode(monitored);
    const previous = labels;
    labels = assignToCodes(
      values,
      selectRows({ dimensions: LATENT_WIDTH, values }, anchors).values,
    );
    const stability = computeAgreement(labels, previous);
    if (stability > bestStability + MIN_STABILITY_GAIN)
      [bestStability, stalledCount] = [stability, 0];
    else stalledCount++;
    const isStable = stability >= STABLE_FRACTION || stalledCount >= MAX_STALLED_CHECKS;
    // Every cell is seen at least once, unless the step limit comes first.
    if (step >= MAX_STEPS || (isStable && step * BATCH_SIZE >= cells.length)) return moments;
  }
}

/** Trains one autoencoder on ascending `cells`, of which there are at least 2, and returns their latent vectors. */
export async function learnEmbedding(study: Study, cells: Int32Array): Promise<Embedding> {
  const { context, options } = study;
  const { seed, excludedGenes } = options;
  const sample = subsampleCells(cells, MAX_FEATURE_SAMPLE_SIZE, seed);
  const librarySizes = selectLibrarySizes(study, sample);
  const features = await context.runOnCells(selectFeaturesTask, sample, {
    librarySizes,
    excludedGenes,
  });
  if (features.genes.length === 0) {
    if (excludedGenes.length > 0)
      throw new MetacellError('exclude_genes contains every variable gene. Exclude fewer genes.');
    return { dimensions: LATENT_WIDTH, values: new Float32Array(cells.length * LATENT_WIDTH) };
  }
  const random = new Random(seed);
  const model = new Autoencoder(study, features, random);
  const monitored = subsampleCells(cells, MAX_MONITOR_SIZE, seed);
  const moments = await trainUntilStable(model, study, cells, monitored, random);
  const blocks = await context.map(
    'Encoding cells',
    splitEvenly(cells, BLOCK_CELLS),
    async block => (await model.encode(block, moments)).values,
  );
  return { dimensions: LATENT_WIDTH, values: concatenateArrays(Float32Array, blocks) };
}
