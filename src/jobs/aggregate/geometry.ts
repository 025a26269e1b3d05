// Carries the cells' embeddings and neighbor graph over to their metacells.
import { createRowBlock, type RowBlock, type SparseRow } from '../../engine/core/matrix/row-block';

/** The `obsm` and `obsp` content of one AnnData, which may have other cells than the job's input. */
export interface CellGeometry {
  /** For each row of the input, its row in this object, or -1. */
  readonly rows: Int32Array;
  /** Row-major coordinates. */
  readonly embeddings: { readonly dimensionCount: number; readonly values: Float32Array }[];
  readonly graph: {
    readonly indptr: Int32Array;
    readonly indices: Int32Array;
    readonly values: Float32Array;
  } | null;
}

export interface MetacellGeometry {
  readonly embeddings: Float32Array[];
  readonly graph: RowBlock | null;
}

/** Each metacell's mean over its cells with finite coordinates, weighted by `sizes`. */
function averageEmbedding(
  { dimensionCount, values }: CellGeometry['embeddings'][number],
  rows: Int32Array,
  members: Int32Array[],
  sizes: Int32Array | null,
): Float32Array {
  const means = new Float32Array(members.length * dimensionCount);
  const sums = new Float64Array(dimensionCount);
  members.forEach((cells, metacell) => {
    let totalWeight = 0;
    sums.fill(0);
    for (const cell of cells) {
      const offset = rows[cell] * dimensionCount;
      let checksum = 0;
      for (let j = 0; j < dimensionCount; j++) checksum += values[offset + j];
      if (offset < 0 || !Number.isFinite(checksum)) continue;
      const weight = sizes?.[cell] ?? 1;
      totalWeight += weight;
      for (let j = 0; j < dimensionCount; j++) sums[j] += weight * values[offset + j];
    }
    means.set(
      sums.map(sum => sum / totalWeight),
      metacell * dimensionCount,
    );
  });
  return means;
}

/** The summed edge weights between different metacells, scaled to [0, 1] by their degrees. */
function coarsenGraph(
  { indptr, indices, values }: NonNullable<CellGeometry['graph']>,
  members: Int32Array[],
): RowBlock {
  // A linked list of the metacells of each cell, because neighbourhoods overlap.
  const heads = new Int32Array(indptr.length - 1).fill(-1);
  const [owners, nextEntries]: number[][] = [[], []];
  members.forEach((cells, metacell) => {
    for (const cell of cells) {
      nextEntries.push(heads[cell]);
      heads[cell] = owners.push(metacell) - 1;
    }
  });
  const weights = new Float64Array(members.length);
  const degrees = new Float64Array(members.length);
  const edges = members.map((cells, metacell) => {
    const touched: number[] = [];
    for (const cell of cells) {
      for (let k = indptr[cell]; k < indptr[cell + 1]; k++) {
        for (
          let entry = heads[indices[k]];
          entry >= 0 && values[k] > 0;
          entry = nextEntries[entry]
        ) {
          if (weights[owners[entry]] === 0) touched.push(owners[entry]);
          weights[owners[entry]] += values[k];
          degrees[metacell] += values[k];
        }
      }
    }
    const neighbors = Int32Array.from(touched)
      .filter(other => other !== metacell)
      .sort();
    const sums = Float32Array.from(neighbors, other => weights[other]);
    for (const other of touched) weights[other] = 0;
    return { neighbors, sums };
  });
  const rows = edges.map(({ neighbors, sums }, metacell): SparseRow => ({
    indices: neighbors,
    values: sums.map(
      (sum, k) => sum / Math.sqrt(degrees[metacell] * (degrees[neighbors[k]] || sum)),
    ),
  }));
  return createRowBlock(rows, members.length);
}

export function aggregateGeometry(
  { rows, embeddings, graph }: CellGeometry,
  members: Int32Array[],
  sizes: Int32Array | null,
): MetacellGeometry {
  const toObjectRows = (cells: Int32Array) => cells.map(cell => rows[cell]).filter(row => row >= 0);
  return {
    embeddings: embeddings.map(embedding => averageEmbedding(embedding, rows, members, sizes)),
    graph: graph && coarsenGraph(graph, members.map(toObjectRows)),
  };
}
