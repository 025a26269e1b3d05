// The input of MetaQ: scanpy's highly variable genes, log-normalized, scaled and clipped.
import { deviation, extent, mean } from 'd3-array';
import { type Arena, withArena } from '../../../../engine/core/kernels/arena';
import { log, log1p } from '../../../../engine/core/kernels/math';
import { kernels } from '../../../../engine/core/kernels/wasm';
import { type ArenaCsr, loadCsr, selectColumns } from '../../../../engine/core/matrix/arena-csr';
import { type Counts, range } from '../../../../engine/core/matrix/csr';
import { logNormalize, TARGET_LIBRARY_SIZE } from '../../../../engine/core/preprocess/normalize';
import { defineCellTask } from '../../../../engine/execution/task';

export interface Features {
  /** Ascending column indices of the counts. */
  readonly genes: Int32Array;
  /** The inverse standard deviation of each gene's log-normalized values. */
  readonly scales: Float32Array;
  /** The scaled value at which each gene's z-score is `MAX_Z_SCORE`. */
  readonly limits: Float32Array;
}

/** The feature counts of some cells, and the encoder's input, which has the same sparsity pattern. */
export interface Batch {
  readonly inputs: ArenaCsr;
  readonly counts: Float32Array;
  readonly librarySizes: Float64Array;
}

const MAX_Z_SCORE = 10;
const BIN_COUNT = 20;
const MIN_LOG_MEAN = 0.0125;
const MAX_LOG_MEAN = 3;
const MIN_DISPERSION = 0.5;
/** A matrix with fewer genes uses the top `TOP_GENE_COUNT` instead of the cutoffs. */
const MIN_CUTOFF_GENE_COUNT = 5000;
const TOP_GENE_COUNT = 3000;
/** If fewer genes pass the cutoffs, the top `TOP_GENE_COUNT` are used. */
const MIN_SELECTED_COUNT = 100;

function computeColumnMoments(arena: Arena, { rows, columns, indptr, indices, values }: ArenaCsr) {
  const moments = arena.f64(2 * columns);
  kernels.addColumnMoments(indices.ptr, values.ptr, indptr.view[rows], moments.ptr);
  const sums = moments.view;
  const means = new Float64Array(columns).map((_, gene) => sums[2 * gene] / rows);
  const variances = means.map(
    (value, gene) => (sums[2 * gene + 1] - rows * value ** 2) / (rows - 1),
  );
  return { means, variances };
}

/** The `seurat` flavor of scanpy: the log dispersion is standardized within bins of the log mean. */
function selectVariableGenes(
  genes: Int32Array,
  means: Float64Array,
  variances: Float64Array,
): Int32Array {
  const logMeans = means.map(value => log1p(value));
  const dispersions = means.map((value, gene) => log(variances[gene] / value));
  const [lowest, highest] = extent(logMeans) as [number, number];
  const getBin = (gene: number) =>
    Math.min(
      BIN_COUNT - 1,
      Math.floor((BIN_COUNT * (logMeans[gene] - lowest)) / (highest - lowest)),
    );
  for (const binGenes of Map.groupBy(genes, getBin).values()) {
    const values = binGenes.map(gene => dispersions[gene]);
    const [center, scale] = [mean(values)!, deviation(values)];
    for (const gene of binGenes)
      dispersions[gene] = scale ? (dispersions[gene] - center) / scale : 1;
  }
  const selected = genes.filter(
    gene =>
      logMeans[gene] > MIN_LOG_MEAN &&
      logMeans[gene] < MAX_LOG_MEAN &&
      dispersions[gene] > MIN_DISPERSION,
  );
  if (means.length >= MIN_CUTOFF_GENE_COUNT && selected.length >= MIN_SELECTED_COUNT)
    return selected;
  return genes
    .toSorted((a, b) => dispersions[b] - dispersions[a] || a - b)
    .slice(0, TOP_GENE_COUNT)
    .sort();
}

export const selectFeaturesTask = defineCellTask(
  'metaqFeatures',
  (input: { librarySizes: Float64Array; excludedGenes: Int32Array }, counts): Features =>
    withArena(arena => {
      const matrix = loadCsr(arena, counts);
      const { rows, columns, indptr, indices, values } = matrix;
      const rowScales = arena.f32(input.librarySizes.map(size => TARGET_LIBRARY_SIZE / size));
      const columnScales = arena.f32(new Float32Array(columns).fill(1));
      kernels.scaleEntries(
        indptr.ptr,
        indices.ptr,
        values.ptr,
        rows,
        rowScales.ptr,
        columnScales.ptr,
      );
      const { means, variances } = computeColumnMoments(arena, matrix);
      const excluded = new Set(input.excludedGenes);
      const varying = range(0, columns).filter(
        gene => !excluded.has(gene) && variances[gene] > 1e-9 * means[gene] ** 2,
      );
      const genes = selectVariableGenes(varying, means, variances);
      kernels.log1pAll(values.ptr, indptr.view[rows]);
      const logMoments = computeColumnMoments(arena, matrix);
      const scales = Float32Array.from(
        genes,
        gene => 1 / Math.sqrt(Math.max(logMoments.variances[gene], 1e-9)),
      );
      const limits = scales.map(
        (scale, index) => MAX_Z_SCORE + scale * logMoments.means[genes[index]],
      );
      return { genes, scales, limits };
    }),
);

/**
 * The inputs are not centered, which keeps them sparse. Centering would shift each unit of the first
 * layer by a constant, which its batch normalization removes.
 */
export function loadBatch(
  arena: Arena,
  counts: Counts,
  librarySizes: Float64Array,
  { genes, scales, limits }: Features,
): Batch {
  const inputs = selectColumns(arena, loadCsr(arena, counts), genes);
  const featureCounts = inputs.values.copy(0, inputs.indptr.view[inputs.rows]);
  logNormalize(arena, inputs, librarySizes);
  const [indices, values] = [inputs.indices.view, inputs.values.view];
  for (let entry = 0; entry < featureCounts.length; entry++)
    values[entry] = Math.min(values[entry] * scales[indices[entry]], limits[indices[entry]]);
  return { inputs, counts: featureCounts, librarySizes };
}
