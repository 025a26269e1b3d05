import { R_SQUARED_CUT } from './wgcna/soft-threshold';
import type { NetworkMethod, NetworkTables } from './types';

/** Creates a network whose tables have no rows. */
export function createEmptyNetwork(method: NetworkMethod, metacells: string[]): NetworkTables {
  const [emptyInt32, emptyFloat32, emptyFloat64] = [
    new Int32Array(),
    new Float32Array(),
    new Float64Array(),
  ];
  return {
    method,
    power: null,
    power_source: 'default',
    r_squared_cut: R_SQUARED_CUT,
    soft_threshold: {
      power: emptyInt32,
      r_squared: emptyFloat64,
      slope: emptyFloat64,
      mean_k: emptyFloat64,
      median_k: emptyFloat64,
      max_k: emptyFloat64,
    },
    tree: { left: emptyInt32, right: emptyInt32, height: emptyFloat64, order: emptyInt32 },
    cut_height: null,
    unmerged: { module: emptyInt32, colour: [] },
    modules: {
      module: [],
      colour: [],
      size: emptyInt32,
      variance_explained: emptyFloat64,
      depth_correlation: emptyFloat64,
      donor_dependence: emptyFloat64,
      top_donor: [],
    },
    genes: {
      gene: [],
      column: emptyInt32,
      module: emptyInt32,
      kme: emptyFloat32,
      rank: emptyInt32,
      connectivity: emptyFloat64,
      x: emptyFloat32,
      y: emptyFloat32,
    },
    edges: { source: emptyInt32, target: emptyInt32, tom: emptyFloat32 },
    metacells,
    eigengenes: emptyFloat32,
    kme: emptyFloat32,
    tom: null,
  };
}
