import { median } from 'd3-array';
import {
  type Embedding,
  computeCentroid,
  computeDistance,
  getRow,
} from '../../../../engine/core/neighbors/points';

/** The cells of a microcluster, divided into inliers (`members`) and outliers. */
export interface Inliers {
  readonly members: Int32Array;
  readonly outliers: Int32Array;
  readonly center: Float64Array;
  /** The median distance from `center`. */
  readonly radius: number;
}

/** An outlier is more than this many radii from the center. */
const OUTLIER_RADII = 1.9;
/**
 * Center distances in radii of the tighter microcluster. Between these limits, `MIN_SEPARATION`
 * decides.
 */
const GAP_RADII = { min: 1.25, certain: 2.1 };
/**
 * The minimum center distance of a gap, in pooled standard deviations along the line between the
 * centers.
 */
const MIN_SEPARATION = 6;

export function findInliers(points: Embedding, cells: Int32Array): Inliers {
  const splitAround = (center: Float64Array): Inliers => {
    const distances = new Float64Array(cells).map(cell =>
      computeDistance(getRow(points, cell), center),
    );
    const radius = median(distances)!;
    const members = cells.filter((_, i) => distances[i] <= OUTLIER_RADII * radius);
    const outliers = cells.filter((_, i) => distances[i] > OUTLIER_RADII * radius);
    return { members, outliers, center, radius };
  };
  // Outliers bias the centroid, so it is recomputed from the nearer half of the cells.
  const initial = splitAround(computeCentroid(points, cells));
  const nearerHalf = cells.filter(
    cell => computeDistance(getRow(points, cell), initial.center) <= initial.radius,
  );
  const { members, outliers } = splitAround(computeCentroid(points, nearerHalf));
  return { ...splitAround(computeCentroid(points, members)), members, outliers };
}

function computeScatterAlong(
  axis: Float64Array,
  points: Embedding,
  { members, center }: Inliers,
): number {
  let scatter = 0;
  for (const member of members) {
    const projection = getRow(points, member).reduce(
      (sum, x, j) => sum + (x - center[j]) * axis[j],
      0,
    );
    scatter += projection * projection;
  }
  return scatter;
}

/** Tests whether a region of low density separates two microclusters. */
export function isGap(points: Embedding, a: Inliers, b: Inliers): boolean {
  const centerDistance = computeDistance(a.center, b.center);
  const radius = Math.min(a.radius, b.radius);
  // Microclusters of pure noise appear separated along their axis, but are less than one radius
  // apart.
  if (centerDistance <= GAP_RADII.min * radius) return false;
  if (centerDistance > GAP_RADII.certain * radius) return true;
  const axis = a.center.map((value, j) => (value - b.center[j]) / centerDistance);
  const scatter = computeScatterAlong(axis, points, a) + computeScatterAlong(axis, points, b);
  const degreesOfFreedom = Math.max(a.members.length + b.members.length - 2, 1);
  return centerDistance > MIN_SEPARATION * Math.sqrt(scatter / degreesOfFreedom);
}
