import type { StudyDesign } from '../../engine/declaration/design';
import type { Options } from '../../engine/declaration/spec';
import { formatCount } from '../../engine/text';
import type { MethodsSource } from '../../figures/job-view';
import { describeCorrelation } from '../detect/methods';
import { REFERENCES } from '../references';
import { DEFAULT_MIN_MODULE_SIZES } from './options';
import type { networkSpec } from './spec';
import type { NetworkOutput } from './types';

type Source = MethodsSource<NetworkOutput, Options<typeof networkSpec>>;

const describeScope = ({ groups, genes }: NetworkOutput): string =>
  groups
    ? `in each of ${formatCount(groups.length, 'group')}`
    : `on ${formatCount(genes.gene.length, 'gene')}`;

function describeCalibrated({ output, options }: Source): string {
  const minSize = options.min_module_size ?? DEFAULT_MIN_MODULE_SIZES.calibrated;
  const { design } = output as { design?: StudyDesign };
  const roles = (['donor', 'batch'] as const).filter(role => design?.[role]);
  const adjustments = new Intl.ListFormat('en').format(['depth', ...roles]);
  return (
    `A co-expression network was built ${describeScope(output)}, from negative binomial Pearson ` +
    `residuals adjusted for ${adjustments}. Modules were seeded by rotated principal components and ` +
    'by a local search, and were kept if their covariance exceeded that of gene sets selected from ' +
    'noise. Genes were assigned by their leave-one-out correlation with the module score, at a ' +
    `false discovery rate of ${options.fdr} in each module (minimum module size ${minSize}).`
  );
}

function describeWgcna({ output, options, cite }: Source): string {
  const minSize = options.min_module_size ?? DEFAULT_MIN_MODULE_SIZES.wgcna;
  const powers = new Set(
    (output.groups?.map(({ network }) => network) ?? [output]).flatMap(({ power }) => power ?? []),
  );
  return (
    `A co-expression network ${cite(REFERENCES.wgcna)} was built ${describeScope(output)} ` +
    `(${options.network_type}, ${describeCorrelation(options.correlation)}, power ${[...powers].join(' or ') || 'undetermined'}) and cut by the ` +
    `hybrid dynamic tree cut (deep split ${options.deep_split}, minimum module size ${minSize}, ` +
    `merge height ${options.merge_height}).` +
    (options.min_kme > 0
      ? ` Genes with a kME below ${options.min_kme} were removed from their modules.`
      : '')
  );
}

export function describeNetwork(source: Source): string {
  return source.output.method === 'calibrated' ? describeCalibrated(source) : describeWgcna(source);
}
