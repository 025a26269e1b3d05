import { range } from '../../../../engine/core/matrix/csr';
import {
  computeDistance,
  type Embedding,
  getRow,
  selectRows,
} from '../../../../engine/core/neighbors/points';
import { findNeighbors } from '../../../../engine/core/neighbors/search';
import { subsampleCells } from '../../../../engine/core/stats/random';
import type { Microclusters } from './microclusters';

/** The graph has at most this many cells, so that the range of a walk does not shrink in large studies. */
const MAX_GRAPH_CELLS = 4096;
const NEIGHBOR_COUNT = 10;
const STEP_COUNT = 3;
/** The weight of the centroid coordinates, which rank the pairs that no walk connects. */
const CENTER_WEIGHT = 0.3;

function normalizeSum(weights: Float64Array): Float64Array {
  const total = weights.reduce((sum, weight) => sum + weight);
  return weights.map(weight => weight / total);
}

/** Returns the transition probabilities between microclusters along the edges of a neighbor graph. */
function computeTransitions(
  points: Embedding,
  { labels, edges }: Microclusters,
  seed: number,
): Float64Array[] {
  const sample = subsampleCells(range(0, labels.length), MAX_GRAPH_CELLS, seed);
  const { k, indices } = findNeighbors(selectRows(points, sample), NEIGHBOR_COUNT);
  const edgeCounts = Array.from(
    { length: edges.length + 1 },
    () => new Float64Array(edges.length + 1),
  );
  // A self-loop keeps the row of a microcluster with no sampled cell nonzero.
  edgeCounts.forEach((row, microcluster) => row[microcluster]++);
  indices.forEach((neighbor, edge) => {
    const [from, to] = [labels[sample[Math.floor(edge / k)]], labels[sample[neighbor]]];
    edgeCounts[from][to]++;
    edgeCounts[to][from]++;
  });
  return edgeCounts.map(normalizeSum);
}

function stepRandomWalk(distribution: Float64Array, transitions: Float64Array[]): Float64Array {
  const next = new Float64Array(distribution.length);
  distribution.forEach((probability, from) => {
    if (probability === 0) return;
    const row = transitions[from];
    for (let to = 0; to < next.length; to++) next[to] += probability * row[to];
  });
  return next;
}

/**
 * Returns a squared Euclidean distance for each pair of microclusters. Its main term compares the
 * square roots of their random-walk distributions, and ranges from 0 to 2. Walks mix quickly among
 * cells that differ only by noise, however large that noise is, and slowly between cell types.
 */
export function computeDissimilarities(
  points: Embedding,
  microclusters: Microclusters,
  seed: number,
): Float64Array[] {
  const { centers } = microclusters;
  const transitions = computeTransitions(points, microclusters, seed);
  const profiles = transitions.map((distribution, microcluster) => {
    for (let step = 1; step < STEP_COUNT; step++)
      distribution = stepRandomWalk(distribution, transitions);
    const center = getRow(centers, microcluster).map(value => CENTER_WEIGHT * value);
    return Float64Array.of(...distribution.map(Math.sqrt), ...center);
  });
  return profiles.map(a =>
    Float64Array.from(profiles, b => computeDistance(a, b)).map(distance => distance * distance),
  );
}
