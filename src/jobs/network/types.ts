import type { Factor } from '../../engine/core/matrix/factor';
import type { Options } from '../../engine/declaration/spec';
import type { JobOutput } from '../../engine/execution/job';
import type { networkSpec } from './spec';

export type NetworkMethod = 'calibrated' | 'wgcna';
export type NetworkType = 'signed' | 'unsigned' | 'hybrid';
export type Correlation = 'pearson' | 'spearman' | 'bicor';

type ResolvedOption = 'method' | 'genes' | 'groupby' | 'donor' | 'batch' | 'condition';

export interface NetworkInput extends Omit<Options<typeof networkSpec>, ResolvedOption> {
  readonly method: NetworkMethod;
  /** The columns that the user listed. */
  readonly genes: Int32Array | null;
  readonly geneNames: string[];
  /** The row names, also if the rows are cells. */
  readonly metacells: string[];
  readonly groupby: Factor | null;
  /** False if the groups are conditions, donors or batches. */
  readonly isGroupedByCellType: boolean;
  /** Whether the study design shows that one network covers several cell types. */
  readonly mixesCellTypes: boolean;
  readonly donor: Factor | null;
  readonly batch: Factor | null;
  readonly condition: Factor | null;
  /** The number of cells in each row of an aggregated object. */
  readonly cellCounts: Int32Array | null;
  /** The mean number of rows that share a cell. It exceeds 1 for overlapping neighbourhoods. */
  readonly rowRedundancy: number;
  /** The library sizes that aggregation recorded, before any genes were removed. */
  readonly fullLibrarySizes: Float64Array | null;
  /** The library sizes in `obs`, for the depth check of a matrix that is already normalized. */
  readonly librarySizes: Float64Array | null;
  /** The free memory of the kernel's machine, if it is known. */
  readonly availableBytes: number | null;
}

/** The scale-free topology fit and the connectivity at each candidate power. */
export interface SoftThreshold {
  readonly power: Int32Array;
  /** Unsigned. A power qualifies only if its slope is negative. */
  readonly r_squared: Float64Array;
  readonly slope: Float64Array;
  readonly mean_k: Float64Array;
  readonly median_k: Float64Array;
  readonly max_k: Float64Array;
}

/** Node `i` below the gene count is row `i` of the gene table. Merge `k` creates node `geneCount + k`. */
export interface GeneTree {
  readonly left: Int32Array;
  readonly right: Int32Array;
  /** Ascending, in units of 1 - TOM. */
  readonly height: Float64Array;
  /** The leaves from left to right. */
  readonly order: Int32Array;
}

/** Modules by descending size, then "grey" if any gene has no module. schema.ts has the columns' help. */
export interface ModuleTable {
  /** A WGCNA color name. With `groupby` it has the prefix `${label}:`. */
  readonly module: string[];
  /** That color as "#rrggbb", because some of the names are not CSS colors. */
  readonly colour: string[];
  readonly group?: string[];
  readonly size: Int32Array;
  readonly variance_explained: Float64Array;
  /** NaN if the library sizes are unknown. */
  readonly depth_correlation: Float64Array;
  readonly donor_dependence: Float64Array;
  /** "" if there are no donors. */
  readonly top_donor: string[];
  /** These three exist for the calibrated method. */
  readonly stability?: Float64Array;
  readonly one_donor?: Uint8Array;
  readonly ambient?: Uint8Array;
}

export interface GeneTable {
  readonly gene: string[];
  /** The gene's column in the counts matrix. */
  readonly column: Int32Array;
  /** Its row in the module table. */
  readonly module: Int32Array;
  /** It exists for the calibrated method, in which a grey gene has rank 0 and NaN kME, x and y. */
  readonly q_value?: Float64Array;
  readonly kme: Float32Array;
  readonly rank: Int32Array;
  readonly connectivity: Float64Array;
  readonly x: Float32Array;
  readonly y: Float32Array;
}

/** Each gene's strongest edges, by descending weight. The ends are rows of the gene table. */
export interface Edges {
  readonly source: Int32Array;
  readonly target: Int32Array;
  /** The weight: topological overlap in WGCNA, and correlation in the calibrated method. */
  readonly tom: Float32Array;
}

/** Pairs of modules of different groups that overlap significantly, as rows of the module table. */
export interface ModuleMatches {
  readonly module: Int32Array;
  readonly other_module: Int32Array;
  readonly overlap: Int32Array;
  readonly jaccard: Float64Array;
  readonly q_value: Float64Array;
  readonly best_match: Uint8Array;
}

export interface GroupNetwork {
  readonly level: string;
  /** `level` as it appears in column names: unique, and without "/", which HDF5 reserves. */
  readonly label: string;
  readonly rows: Int32Array;
  readonly network: NetworkOutput;
}

/** The fields from `power` to `unmerged` are WGCNA's. They are null or empty for the other method. */
export interface NetworkOutput extends JobOutput {
  /** Results of version 0.2.0 lack it, and are WGCNA's. */
  readonly method?: NetworkMethod;
  readonly power: number | null;
  /** "fit" is the lowest power that passes `r_squared_cut`. "default" is used if none does. */
  readonly power_source: 'given' | 'fit' | 'default';
  readonly r_squared_cut: number;
  readonly soft_threshold: SoftThreshold;
  readonly tree: GeneTree;
  readonly cut_height: number | null;
  /** Each gene's color before similar modules were merged, as an index into `colour`. */
  readonly unmerged: { readonly module: Int32Array; readonly colour: string[] };
  readonly modules: ModuleTable;
  readonly genes: GeneTable;
  readonly edges: Edges;
  /** The row names, also if the rows are cells. */
  readonly metacells: string[];
  /** Modules by rows, with NaN for a row without counts. Only WGCNA includes "grey". */
  readonly eigengenes: Float32Array;
  /** The same modules by genes. */
  readonly kme: Float32Array;
  /** With `keep_tom`: the upper triangle of the TOM, row by row. */
  readonly tom: Float32Array | null;
  /**
   * With `groupby`: each level's network. The tables above then list the modules of all levels and
   * their genes, without "grey", and `eigengenes` and `kme` are empty.
   */
  readonly groups?: GroupNetwork[];
  readonly matches?: ModuleMatches;
}

export type NetworkTables = Omit<NetworkOutput, keyof JobOutput>;
