import { defineSchema, defineTable } from '../../engine/declaration/schema';
import type {
  Edges,
  GeneTable,
  ModuleMatches,
  ModuleTable,
  NetworkOutput,
  SoftThreshold,
} from './types';

export const networkSchema = defineSchema<NetworkOutput>({
  fields: {
    method: 'stored',
    groups: 'stored',
    matches: 'stored',
    power: 'stored',
    power_source: 'stored',
    r_squared_cut: 'stored',
    soft_threshold: 'stored',
    tree: 'stored',
    cut_height: 'stored',
    unmerged: 'stored',
    modules: 'stored',
    genes: 'stored',
    edges: 'stored',
    metacells: 'stored',
    eigengenes: 'stored',
    kme: 'stored',
    tom: 'transient',
  },
  tables: {
    table: defineTable<Omit<ModuleTable, 'colour'>>({
      label: 'Modules',
      source: 'modules',
      index: 'module',
      columns: {
        module: 'The module name. The genes of no module are "grey".',
        group: { optional: true, help: 'The level of groupby in which it was found.' },
        size: 'The number of genes.',
        stability: {
          optional: true,
          help: 'The mean fraction of its genes that a random half of the donors, or of the rows, supports.',
        },
        variance_explained: 'The fraction of variance that the eigengene explains.',
        depth_correlation: 'The correlation of the eigengene with log library size.',
        donor_dependence:
          'The largest fraction of its variance that is lost by omitting one donor.',
        top_donor: 'That donor.',
        one_donor: {
          optional: true,
          type: 'boolean',
          help: 'Whether donor_dependence exceeds 0.5.',
        },
        ambient: { optional: true, type: 'boolean', help: 'Whether it looks like ambient RNA.' },
      },
    }),
    genes: defineTable<Omit<GeneTable, 'column'>>({
      label: 'Genes',
      source: 'genes',
      index: 'gene',
      columns: {
        gene: 'The gene name.',
        module: { names: 'modules.module', type: 'category', help: 'Its module.' },
        q_value: { optional: true, help: 'The FDR at which it joins its closest module.' },
        kme: 'Its correlation with the eigengene of its module.',
        rank: 'Its rank by kME within its module, from 1.',
        connectivity:
          "The sum of its correlations with the module's hubs, or in WGCNA of its adjacencies.",
        x: 'Its horizontal coordinate on the gene map.',
        y: 'Its vertical coordinate on the gene map.',
      },
    }),
    edges: defineTable<Omit<Edges, 'tom'>>({
      label: 'Edges',
      source: 'edges',
      columns: {
        source: { names: 'genes.gene', help: 'The first gene.' },
        target: { names: 'genes.gene', help: 'The second gene.' },
        weight: {
          source: 'edges.tom',
          help: 'Their correlation, or in WGCNA their topological overlap.',
        },
      },
    }),
    matches: defineTable<ModuleMatches>({
      label: 'Matches across groups',
      source: 'matches',
      columns: {
        group: { source: 'matches.module', names: 'modules.group', help: 'The first group.' },
        module: { names: 'modules.module', help: 'A module of the first group.' },
        other_group: {
          source: 'matches.other_module',
          names: 'modules.group',
          help: 'The second group.',
        },
        other_module: { names: 'modules.module', help: 'A module of the second group.' },
        overlap: 'The number of shared genes.',
        jaccard: 'Their Jaccard index among the genes that both networks include.',
        q_value: 'The adjusted hypergeometric p-value of the overlap.',
        best_match: { type: 'boolean', help: 'Whether each is the closest module to the other.' },
      },
    }),
    soft_threshold: defineTable<SoftThreshold>({
      label: 'Soft threshold',
      source: 'soft_threshold',
      columns: {
        power: 'The soft-thresholding power.',
        r_squared: 'The R squared of the scale-free topology fit.',
        slope: 'The slope of that fit. A scale-free network has a negative slope.',
        mean_k: 'The mean connectivity.',
        median_k: 'The median connectivity.',
        max_k: 'The maximum connectivity.',
      },
    }),
  },
});
