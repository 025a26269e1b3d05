import { withArena } from '../../../../engine/core/kernels/arena';
import { kernels } from '../../../../engine/core/kernels/wasm';
import { range } from '../../../../engine/core/matrix/csr';
import type { DirectedGraph } from '../rank-graph/graph';
import { getLabelCount } from '../rank-graph/metacell-counts';
import type { SizeTargets } from './targets';

/** The size of the kernel's state for one cell or metacell. */
const STATE_BYTES = 32;

/**
 * Maximizes MetaCell2's stability objective in place, and gives every cell a label. A cell is first
 * visited when the temperature decreases to its entry in `temperatures`.
 */
export function annealLabels(
  graph: DirectedGraph,
  targets: SizeTargets,
  labels: Int32Array,
  temperatures: Float32Array,
  seed: number,
): void {
  const { cellCount, indptr } = graph;
  let labelCount = getLabelCount(labels);
  withArena(arena => {
    // In the order of the fields of the kernel's `Problem`.
    const blocks = [
      arena.i32(indptr),
      arena.i32(graph.neighbors),
      arena.f32(graph.outWeights),
      arena.f32(graph.inWeights),
      arena.u8(STATE_BYTES * cellCount),
      arena.u8(STATE_BYTES * (labelCount + 1)),
      arena.i32(labelCount + 2),
      ...[targets.size, targets.weight].map(({ low, target, high }) =>
        arena.f32([low, target, high]),
      ),
    ];
    const result = arena.i32(labels);
    kernels.annealStability(
      arena.i32(blocks.map(block => block.ptr)).ptr,
      cellCount,
      labelCount,
      result.ptr,
      arena.f32(targets.weights).ptr,
      arena.f32(temperatures).ptr,
      arena.i32(range(0, cellCount)).ptr,
      seed,
    );
    labels.set(result.view);
  });
  // These cells have no path to a seed.
  for (let cell = 0; cell < cellCount; cell++) if (labels[cell] < 0) labels[cell] = labelCount++;
}
