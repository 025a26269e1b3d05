// A state of 1.5 metacells cannot have metacells that are both pure and of even depth. Where even
// depth mixes distinct states, the depth penalty is limited so that the states separate.
import type { Clustering } from './clustering';

/** The weight of squared excess depth, in units of a cluster's scatter. */
const PENALTY_WEIGHT = 0.7;
/** The penalty cannot keep a point in a cluster whose squared distance is larger by this fraction. */
const PENALTY_LIMIT = 0.4;
const SWEEP_COUNT = 5;
/** The minimum relative decrease in scatter. Noise and continuous variation give about 0.01. */
const MIN_SCATTER_DECREASE = 0.04;
/** With fewer points per cluster, the scatter decreases mostly by isolating outliers. */
const MIN_MEAN_SIZE = 6;
/** In a narrower embedding, the density gradient of one Gaussian also gives a large decrease. */
const MIN_WIDTH = 16;

/**
 * Reassigns the points under a limited depth penalty. If that reduces the scatter by
 * `MIN_SCATTER_DECREASE`, returns the penalty weight. Otherwise restores `clustering` and returns null.
 */
export function tryUnevenDepth(clustering: Clustering): number | null {
  const { count, width } = clustering.data;
  if (width < MIN_WIDTH || count < MIN_MEAN_SIZE * clustering.clusterCount) return null;
  const restoreState = clustering.saveState();
  clustering.recomputeClusters();
  clustering.scaleMultipliers(0);
  const evenScatter = clustering.scatter;
  const penaltyWeight = PENALTY_WEIGHT * evenScatter;
  for (let sweep = 0; sweep < SWEEP_COUNT; sweep++)
    clustering.movePoints(penaltyWeight, PENALTY_LIMIT);
  clustering.recomputeClusters();
  if (clustering.scatter < (1 - MIN_SCATTER_DECREASE) * evenScatter) return penaltyWeight;
  restoreState();
  return null;
}
