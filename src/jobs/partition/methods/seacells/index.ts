import { mean } from 'd3-array';
import type { JobContext } from '../../../../engine/execution/context';
import { defineTask } from '../../../../engine/execution/task';
import { exp } from '../../../../engine/core/kernels/math';
import { Random } from '../../../../engine/core/stats/random';
import type { EmbeddingOptions } from '../../../../engine/core/embedding/options';
import { type Graph, buildUnionGraph } from '../../../../engine/core/neighbors/graph';
import { mergeGroupLabels } from '../../labels';
import { findNeighbors, type Neighbors } from '../../../../engine/core/neighbors/search';
import { getMetacellCount, type Partitioner } from '../../partitioner';
import { mapSpatialChunks } from '../spatial-chunks';
import type { Embedding } from '../../../../engine/core/neighbors/points';
import {
  type ArchetypeState,
  createInitialState,
  fitArchetypes,
  isConverged,
  MIN_ITERATIONS,
} from './archetypes';
import { computeBandwidths, DIFFUSION_NEIGHBOR_COUNT, computeDiffusionSpace } from './diffusion';
import { selectSeedCells } from './seeds';
import { getSparseRows, type SparseVector } from './sparse';

export const SEACELLS_EMBEDDING_OPTIONS: EmbeddingOptions = {
  transform: 'damped',
  ranking: 'vst',
  featureCount: 1500,
  componentCount: 50,
};
const KERNEL_NEIGHBOR_COUNT = 14;
/** The work of one task, as cells times iterations. Progress is reported between tasks. */
const CELL_ITERATIONS_PER_TASK = 16384;

function truncateNeighbors(neighbors: Neighbors, k: number): Neighbors {
  if (neighbors.k <= k) return neighbors;
  const sourceEdges = new Int32Array((neighbors.indices.length / neighbors.k) * k).map(
    (_, edge) => Math.floor(edge / k) * neighbors.k + (edge % k),
  );
  return {
    k,
    indices: sourceEdges.map(sourceEdge => neighbors.indices[sourceEdge]),
    distances: new Float32Array(sourceEdges.length).map(
      (_, edge) => neighbors.distances[sourceEdges[edge]],
    ),
  };
}

/** M_ij = exp(-d² / (σ_i σ_j)) between neighbors, and 1 on the diagonal. */
export function buildAdaptiveKernel(neighbors: Neighbors): Graph {
  const widths = computeBandwidths(neighbors, 1 / 2);
  const getWeight = (a: number, b: number, distance: number) =>
    exp(-(distance * distance) / (widths[a] * widths[b]));
  return buildUnionGraph(neighbors, getWeight, Math.max, 1);
}

function getArgmax({ indices, values }: SparseVector): number {
  return indices[values.indexOf(Math.max(...values))] ?? -1;
}

/**
 * Assigns each unlabeled cell the label of the nearest labeled cell, by breadth-first search. A
 * connected component with no labeled cell gets a new label, starting from `nextLabel`.
 */
function propagateLabels(
  { rows, indptr, indices }: Graph,
  labels: Int32Array,
  nextLabel: number,
): void {
  const propagateFrom = (queue: number[]) => {
    for (const cell of queue) {
      for (let k = indptr[cell]; k < indptr[cell + 1]; k++) {
        if (labels[indices[k]] >= 0) continue;
        labels[indices[k]] = labels[cell];
        queue.push(indices[k]);
      }
    }
  };
  propagateFrom([...labels.keys()].filter(cell => labels[cell] >= 0));
  for (let cell = 0; cell < rows; cell++) {
    if (labels[cell] >= 0) continue;
    labels[cell] = nextLabel++;
    propagateFrom([cell]);
  }
}

interface Geometry {
  readonly kernel: Graph;
  readonly space: Embedding;
  readonly seed: number;
}

const computeGeometryTask = defineTask(
  'seacellsGeometry',
  ({ embedding, seed }: { embedding: Embedding; seed: number }): Geometry => {
    const neighbors = findNeighbors(embedding, DIFFUSION_NEIGHBOR_COUNT);
    const kernel = buildAdaptiveKernel(truncateNeighbors(neighbors, KERNEL_NEIGHBOR_COUNT));
    return { kernel, space: computeDiffusionSpace(neighbors, seed), seed };
  },
);

const initializeTask = defineTask(
  'initializeArchetypes',
  ({ kernel, space, seed, metacellCount }: Geometry & { metacellCount: number }) =>
    createInitialState(kernel, selectSeedCells(kernel, space, metacellCount, new Random(seed))),
);

const fitTask = defineTask(
  'fitArchetypes',
  ({ kernel, state }: { kernel: Graph; state: ArchetypeState }) =>
    fitArchetypes(kernel, state, Math.ceil(CELL_ITERATIONS_PER_TASK / kernel.rows)),
);

async function labelChunk(
  context: JobContext,
  geometry: Geometry,
  metacellCount: number,
  reportFraction: (fraction: number) => void,
): Promise<Int32Array> {
  const { kernel } = geometry;
  let state = await context.run(initializeTask, { ...geometry, metacellCount });
  while (!isConverged(state.errors)) {
    // The iteration count is not known in advance, and is usually near the minimum.
    const stepCount = state.errors.length + 1;
    reportFraction(stepCount / (Math.max(stepCount, MIN_ITERATIONS) + 2));
    state = await context.run(fitTask, { kernel, state });
  }
  const labels = Int32Array.from(getSparseRows(state.mixtures), getArgmax);
  propagateLabels(kernel, labels, metacellCount);
  return labels;
}

/**
 * SEACells (Persad et al. 2023): each cell is assigned to the archetype with its highest weight.
 */
export const seacells: Partitioner = {
  async prepareGroup(group, { context }) {
    const { cells, seed } = group;
    const chunks = await mapSpatialChunks(
      context,
      await group.getEmbedding(SEACELLS_EMBEDDING_OPTIONS),
      embedding => context.run(computeGeometryTask, { embedding, seed }),
    );
    return async (gamma, reportFraction) => {
      const fractions = chunks.map(() => 0);
      const labels = chunks.map(({ rows, result }, chunk) =>
        labelChunk(context, result, getMetacellCount(rows.length, gamma), fraction => {
          fractions[chunk] = fraction;
          reportFraction(mean(fractions)!);
        }),
      );
      const parts = chunks.map(chunk => chunk.rows);
      return mergeGroupLabels(cells.length, parts, await Promise.all(labels)).codes;
    };
  },
};
