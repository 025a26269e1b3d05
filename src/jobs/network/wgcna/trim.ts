import { computeEigengene, computeKme } from '../eigengene';
import type { StandardizedExpression } from '../expression-matrix';
import { relabelBySize, groupGenesByLabel, type Labels } from './tree-cut';
import type { NetworkType } from '../types';

export interface TrimOptions {
  readonly min_kme: number;
  readonly min_module_size: number;
  readonly network_type: NetworkType;
}

/** The strength of membership: kME, or its absolute value in an unsigned network. */
const getMembership = (kme: number, type: NetworkType): number =>
  type === 'unsigned' ? Math.abs(kme) : kme;

/** Unassigns the genes below `min_kme`, and the modules that then fall below the minimum size. */
export function trimModules(
  profiles: StandardizedExpression,
  labels: Labels,
  options: TrimOptions,
): Labels {
  if (options.min_kme === 0) return labels;
  const trimmed = new Int32Array(labels.length);
  for (const genes of groupGenesByLabel(labels).slice(1)) {
    const [kme] = computeKme(profiles, genes, [computeEigengene(profiles.zScores, genes).values]);
    const retained = genes.filter(
      (_, i) => getMembership(kme[i], options.network_type) >= options.min_kme,
    );
    if (retained.length >= options.min_module_size)
      for (const gene of retained) trimmed[gene] = labels[gene];
  }
  return relabelBySize(trimmed);
}
