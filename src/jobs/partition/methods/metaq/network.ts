// The forward and backward passes of the autoencoder. Activations have their rows padded with zeros
// to a multiple of 4.
import {
  type Arena,
  type Block,
  padToLanes,
  withArena,
} from '../../../../engine/core/kernels/arena';
import { kernels } from '../../../../engine/core/kernels/wasm';
import { TARGET_LIBRARY_SIZE } from '../../../../engine/core/preprocess/normalize';
import type { Batch } from './features';
import type { Architecture, Layer } from './parameters';

type Floats = Block<Float32Array>;

interface Activation {
  readonly layer: Layer;
  readonly output: Floats;
  /** The state of batch normalization, or null if the layer is only linear. */
  readonly normalization: { readonly standardized: Floats; readonly moments: Floats } | null;
}

/** One pass of a batch through the network. The object is valid as long as `arena`. */
export class NetworkPass {
  readonly activations: Activation[] = [];
  private readonly parameters: Floats;
  private readonly rowCount: number;
  private readonly paddedRowCount: number;

  constructor(
    private readonly arena: Arena,
    parameters: Float32Array,
    private readonly batch: Batch,
  ) {
    this.parameters = arena.f32(parameters);
    this.rowCount = batch.inputs.rows;
    this.paddedRowCount = padToLanes(this.rowCount);
  }

  /** Applies the next layer. `fixedMoments` replaces the moments of the batch. */
  applyLayer(layer: Layer, fixedMoments?: Float32Array): Floats {
    const { arena, rowCount } = this;
    const { width, affineOffset } = layer;
    let output = this.multiplyWeights(layer);
    let normalization = null;
    if (affineOffset !== null) {
      const [standardized, moments] = [output, arena.f32(fixedMoments ?? 2 * width)];
      if (!fixedMoments)
        kernels.computeBatchMoments(standardized.ptr, rowCount, width, moments.ptr);
      output = arena.f32(standardized.length);
      const affine = this.parameters.at(affineOffset);
      kernels.applyBatchNormRelu(
        standardized.ptr,
        rowCount,
        width,
        moments.ptr,
        affine,
        output.ptr,
      );
      normalization = { standardized, moments };
    }
    this.activations.push({ layer, output, normalization });
    return output;
  }

  /** Returns the gradient of `weight` times the summed negative log-likelihood of the batch. */
  computeGradient(architecture: Architecture, weight: number): Float32Array {
    const { arena, activations, rowCount, parameters } = this;
    const { encoder, decoder, biasOffset, parameterCount } = architecture;
    for (const layer of [...encoder, ...decoder]) this.applyLayer(layer);
    const gradient = arena.f32(parameterCount);
    let delta = activations.at(-1)!.output;
    this.backpropagateLoss(delta, parameters.at(biasOffset), gradient.at(biasOffset), weight);
    for (let index = activations.length - 1; index >= 0; index--) {
      const { layer, output, normalization } = activations[index];
      if (normalization) {
        kernels.backpropagateBatchNormRelu(
          normalization.standardized.ptr,
          output.ptr,
          rowCount,
          layer.width,
          normalization.moments.ptr,
          parameters.at(layer.affineOffset!),
          delta.ptr,
          gradient.at(layer.affineOffset!),
        );
      }
      const weightGradient = gradient.at(layer.weightOffset);
      if (index === 0) this.backpropagateSparse(layer, delta, weightGradient);
      else
        delta = this.backpropagateDense(
          layer,
          activations[index - 1].output,
          delta,
          weightGradient,
        );
    }
    return gradient.copy();
  }

  private multiplyWeights({ inputWidth, width, weightOffset }: Layer): Floats {
    const output = this.arena.f32(this.paddedRowCount * width);
    const weights = this.parameters.at(weightOffset);
    const input = this.activations.at(-1)?.output;
    if (input) {
      kernels.multiplyTransposed(
        input.ptr,
        this.paddedRowCount,
        weights,
        width,
        inputWidth,
        output.ptr,
      );
      return output;
    }
    const { indptr, indices, values } = this.batch.inputs;
    for (let row = 0; row < this.rowCount; row++) {
      const [start, end] = indptr.view.subarray(row, row + 2);
      kernels.combineSelectedRows(
        weights,
        width,
        indices.at(start),
        values.at(start),
        end - start,
        output.at(row * width),
      );
    }
    return output;
  }

  /** Replaces the decoder's `outputs` by their gradient, and adds its column sums to `biasGradient`. */
  private backpropagateLoss(
    outputs: Floats,
    biases: number,
    biasGradient: number,
    weight: number,
  ): void {
    const { inputs, counts, librarySizes } = this.batch;
    const width = padToLanes(inputs.columns);
    const denseCounts = this.arena.f32(width);
    const [indptr, indices, dense] = [inputs.indptr.view, inputs.indices.view, denseCounts.view];
    for (let row = 0; row < this.rowCount; row++) {
      dense.fill(0);
      for (let entry = indptr[row]; entry < indptr[row + 1]; entry++)
        dense[indices[entry]] = counts[entry];
      const start = 2 * row * width;
      const sizeFactor = librarySizes[row] / TARGET_LIBRARY_SIZE;
      kernels.computeNegativeBinomialGradient(
        outputs.at(start),
        biases,
        denseCounts.ptr,
        width,
        sizeFactor,
        weight,
      );
      for (const head of [start, start + width])
        outputs.view.fill(0, head + inputs.columns, head + width);
      kernels.addScaled(biasGradient, 1, outputs.at(start), 2 * width);
    }
  }

  /** Stores the weight gradient, and returns the gradient of the layer's `input`. */
  private backpropagateDense(
    layer: Layer,
    input: Floats,
    delta: Floats,
    weightGradient: number,
  ): Floats {
    const { inputWidth, width } = layer;
    const rows = this.paddedRowCount;
    const inputDelta = this.arena.f32(rows * inputWidth);
    withArena(arena => {
      const transpose = (matrix: number, rowCount: number, columnCount: number) => {
        const transposed = arena.scratch(4 * rowCount * columnCount);
        kernels.transposeBlocks4x4(matrix, rowCount, columnCount, transposed);
        return transposed;
      };
      const deltaColumns = transpose(delta.ptr, rows, width);
      const inputColumns = transpose(input.ptr, rows, inputWidth);
      const weightColumns = transpose(this.parameters.at(layer.weightOffset), width, inputWidth);
      kernels.multiplyTransposed(
        deltaColumns,
        width,
        inputColumns,
        inputWidth,
        rows,
        weightGradient,
      );
      kernels.multiplyTransposed(delta.ptr, rows, weightColumns, inputWidth, width, inputDelta.ptr);
    });
    return inputDelta;
  }

  private backpropagateSparse({ width }: Layer, delta: Floats, weightGradient: number): void {
    const { inputs } = this.batch;
    const [indptr, indices, values] = [inputs.indptr.view, inputs.indices.view, inputs.values.view];
    for (let row = 0; row < this.rowCount; row++) {
      for (let entry = indptr[row]; entry < indptr[row + 1]; entry++)
        kernels.addScaled(
          weightGradient + 4 * indices[entry] * width,
          values[entry],
          delta.at(row * width),
          width,
        );
    }
  }
}
