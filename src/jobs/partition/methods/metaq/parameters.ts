// The layout of the autoencoder's parameters in one Float32Array. A linear layer that is followed by
// batch normalization has no bias, because the normalization would remove it.
import { padToLanes } from '../../../../engine/core/kernels/arena';
import type { Random } from '../../../../engine/core/stats/random';

export const LATENT_WIDTH = 32;

export interface Layer {
  readonly inputWidth: number;
  readonly width: number;
  /** The index of the weights: inputs by outputs for the first layer, and otherwise outputs by inputs. */
  readonly weightOffset: number;
  /** The index of the scales and shifts of batch normalization, or null if the layer is only linear. */
  readonly affineOffset: number | null;
}

export interface Architecture {
  readonly encoder: Layer[];
  /** The last layer outputs the log means and then the inverse dispersions, each padded to 4 values. */
  readonly decoder: Layer[];
  /** The number of leading parameters that belong to the encoder. */
  readonly encoderParameterCount: number;
  /** The index of the last layer's biases. */
  readonly biasOffset: number;
  readonly parameterCount: number;
}

export function createArchitecture(featureCount: number): Architecture {
  let [offset, inputWidth] = [0, featureCount];
  const addLayer = (width: number, isNormalized: boolean): Layer => {
    const weightEnd = offset + inputWidth * width;
    const layer = {
      inputWidth,
      width,
      weightOffset: offset,
      affineOffset: isNormalized ? weightEnd : null,
    };
    [offset, inputWidth] = [weightEnd + (isNormalized ? 2 * width : 0), width];
    return layer;
  };
  const outputWidth = 2 * padToLanes(featureCount);
  const encoder = [addLayer(512, true), addLayer(128, true), addLayer(LATENT_WIDTH, false)];
  const encoderParameterCount = offset;
  const decoder = [addLayer(128, true), addLayer(512, true), addLayer(outputWidth, false)];
  return {
    encoder,
    decoder,
    encoderParameterCount,
    biasOffset: offset,
    parameterCount: offset + outputWidth,
  };
}

/** PyTorch's defaults: weights are uniform within 1 / sqrt(inputs), and normalization scales are 1. */
export function initializeParameters(
  { encoder, decoder, parameterCount }: Architecture,
  random: Random,
): Float32Array {
  const parameters = new Float32Array(parameterCount);
  for (const { inputWidth, width, weightOffset, affineOffset } of [...encoder, ...decoder]) {
    const bound = 1 / Math.sqrt(inputWidth);
    for (let index = weightOffset; index < weightOffset + inputWidth * width; index++)
      parameters[index] = bound * (2 * random.uniform() - 1);
    if (affineOffset !== null) parameters.fill(1, affineOffset, affineOffset + width);
  }
  return parameters;
}
