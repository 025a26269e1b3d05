import type { Options } from '../../engine/declaration/spec';
import type { FigureLimits } from '../../figures/downsample';
import type { Selection } from '../../figures/drawing';
import type { Figure } from '../../figures/figure';
import type { JobView } from '../../figures/job-view';
import { createDendrogramFigure, dendrogramKind } from './figures/dendrogram';
import { createGeneMapFigure, geneMapKind } from './figures/gene-map';
import { createModuleChecksFigures, moduleChecksKind } from './figures/module-checks';
import { createSoftThresholdFigure, softThresholdKind } from './figures/soft-threshold';
import { describeNetwork } from './methods';
import type { networkSpec } from './spec';
import type { NetworkOutput } from './types';

function createNetworkFigures(output: NetworkOutput, limits: FigureLimits): Figure[] {
  if (output.genes.gene.length === 0) return [];
  if (output.groups) return createModuleChecksFigures(output);
  return [
    ...(output.tree.order.length ? [createDendrogramFigure(output, limits)] : []),
    ...(output.edges.tom.length ? [createGeneMapFigure(output, limits)] : []),
    ...createModuleChecksFigures(output),
    ...(output.soft_threshold.power.length ? [createSoftThresholdFigure(output)] : []),
  ];
}

/** With `groupby`: the gene map of the selected level, or of the first one that has modules. */
function createGroupFigures(
  { groups = [] }: NetworkOutput,
  selection: Selection,
  limits: FigureLimits,
): Figure[] {
  const mapped = groups.filter(({ network }) => network.edges.tom.length > 0);
  const group =
    selection.group === undefined
      ? mapped[0]
      : mapped.find(({ level }) => level === selection.group);
  return group ? [createGeneMapFigure(group.network, limits, group.level)] : [];
}

export const networkView: JobView<NetworkOutput, Options<typeof networkSpec>> = {
  figureKinds: [dendrogramKind, geneMapKind, moduleChecksKind, softThresholdKind],
  createFigures: createNetworkFigures,
  createSelectionFigures: createGroupFigures,
  describeMethods: describeNetwork,
};
