import type { Random } from '../../engine/core/stats/random';
import type { State } from './states';

type Point = readonly [x: number, y: number];

/** A cell type's cluster: its center, and the direction and curvature of its major axis. */
interface ClusterLayout {
  readonly center: Point;
  readonly axis: Point;
  readonly curvature: number;
}

const MIN_CLUSTER_DISTANCE = 9;

function sampleDirection(random: Random): Point {
  const [x, y] = [random.normal(), random.normal()];
  const length = Math.sqrt(x * x + y * y);
  return [x / length, y / length];
}

/** Places clusters by rejection sampling at an increasing radius. */
function sampleClusterLayouts(random: Random, count: number): ClusterLayout[] {
  const layouts: ClusterLayout[] = [];
  for (let radius = 0; layouts.length < count; radius += 0.05) {
    const [x, y] = sampleDirection(random).map(component => component * radius);
    const isNear = ({ center: [u, v] }: ClusterLayout) =>
      (x - u) * (x - u) + (y - v) * (y - v) < MIN_CLUSTER_DISTANCE * MIN_CLUSTER_DISTANCE;
    if (layouts.some(isNear)) continue;
    layouts.push({
      center: [x, y],
      axis: sampleDirection(random),
      curvature: 0.1 + 0.15 * random.uniform(),
    });
  }
  return layouts;
}

/**
 * UMAP-like coordinates sampled from the ground truth: one cluster for each cell type, in which a
 * state's position follows the activity of its first two programs.
 */
export function sampleEmbedding2d(
  random: Random,
  states: State[],
  stateOfCell: Int32Array,
): Float32Array {
  const layouts = sampleClusterLayouts(
    random,
    1 + states.reduce((maxCellType, s) => Math.max(maxCellType, s.cellType), 0),
  );
  // Unlike a normal, the sum of two uniforms has bounded support, which gives sharp cluster boundaries.
  const sampleJitter = () => 1.1 * (random.uniform() + random.uniform() - 1);
  const coordinates = new Float32Array(2 * stateOfCell.length);
  stateOfCell.forEach((state, cell) => {
    const { cellType, activities } = states[state];
    const { center, axis, curvature } = layouts[cellType];
    const along = 1.5 * (activities[0] + 0.4) + 1.3 * sampleJitter();
    const across = 1.2 * activities[1] + curvature * along * along + sampleJitter();
    coordinates[2 * cell] = center[0] + along * axis[0] - across * axis[1];
    coordinates[2 * cell + 1] = center[1] + along * axis[1] + across * axis[0];
  });
  return coordinates;
}
