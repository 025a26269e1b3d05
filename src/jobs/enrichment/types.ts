import type { JobOutput } from '../../engine/execution/job';

/** One row for each module and gene set that share a gene, sorted by module and p-value. */
export interface EnrichmentTable {
  readonly module: string[];
  readonly gene_set: string[];
  /** Both sizes count only the genes of the network. */
  readonly module_size: Int32Array;
  readonly set_size: Int32Array;
  readonly overlap: Int32Array;
  readonly expected: Float64Array;
  readonly fold_enrichment: Float64Array;
  /** It is 0 below about 1e-308. */
  readonly p_value: Float64Array;
  /** Benjamini-Hochberg, over every set that was tested on the module. */
  readonly q_value: Float64Array;
  /** The shared genes, comma-separated. */
  readonly genes: string[];
}

/** The top pairs that are known interactions, the most correlated first. */
export interface InteractionTable {
  readonly gene_a: string[];
  readonly gene_b: string[];
  readonly correlation: Float32Array;
  /** The pair's rank among all pairs by descending correlation, from 1. */
  readonly rank: Int32Array;
  /** With `groupby`: the level in whose network the pair was ranked. */
  readonly group?: string[];
}

export interface InteractionEnrichment {
  /** The number of most correlated pairs that were looked up. */
  readonly n_pairs: number;
  /** The interactions between two genes of the network. */
  readonly n_edges: number;
  readonly observed: number;
  /** The expected number of interactions among `n_pairs` random pairs. */
  readonly expected: number;
  readonly p_value: number;
  readonly table: InteractionTable;
}

export interface EnrichmentOutput extends JobOutput {
  /** The number of genes in the network, which are the background of both tests. */
  readonly n_genes: number;
  /** The modules that were tested, largest first. Grey is excluded. */
  readonly modules: string[];
  /** Null if no gene sets were given. */
  readonly table: EnrichmentTable | null;
  /** Null if no interactions were given. */
  readonly interactions: InteractionEnrichment | null;
}
