import { formatCount, formatInteger, formatPercent } from '../../engine/text';
import type { MethodsSource } from '../../figures/job-view';
import { REFERENCES } from '../references';
import type { DetectOutput, ModalityTest, Rule, Verdict } from './types';

const NULL_DESCRIPTIONS: Record<Rule | 'distribution_free', string> = {
  calibrated: 'a multinomial null that keeps feature totals and library sizes',
  distribution_free:
    'a distribution-free null, in which disjoint blocks of features do not agree on which cells are similar',
  mcrigor: 'the size-specific permutation threshold of the mcRigor package',
  paper: 'the permutation threshold of the mcRigor paper',
};

const FEATURE_NOUNS: Record<string, string> = { rna: 'gene', atac: 'peak', adt: 'antibody tag' };

export function describeCorrelation(name: string): string {
  if (name === 'bicor') return 'biweight midcorrelation';
  return `${name[0].toUpperCase()}${name.slice(1)} correlation`;
}

function describeTest(
  rule: Rule,
  { modality, features, null_model }: Pick<ModalityTest, 'modality' | 'features' | 'null_model'>,
): string {
  const featureCount = formatCount(features.length, FEATURE_NOUNS[modality]);
  return `on ${featureCount} against ${NULL_DESCRIPTIONS[null_model === 'distribution_free' ? null_model : rule]}`;
}

function describeCriteria({ cutoff, min_effect, modalities, table }: DetectOutput): string {
  const correction = modalities ? ', Bonferroni-corrected over the modalities' : '';
  if (!min_effect) return `a cutoff of ${cutoff}${correction}`;
  const standardized = (modalities ?? [{ table }]).filter(test => test.table.effect_scale);
  const scope = modalities
    ? ` in ${modalities
        .filter(test => test.table.effect_scale)
        .map(test => test.modality)
        .join(' and ')}`
    : '';
  const standardization =
    standardized.length > 0 ? ` (standardized for size and depth${scope})` : '';
  return `a cutoff of ${cutoff}${correction} and a minimum effect size of ${Number((1 + min_effect).toPrecision(10))}${standardization}`;
}

function describeUntested({ verdict, reason = [] }: DetectOutput['table']): string {
  const untestedCount = verdict.filter(value => value === 'untested').length;
  const noPowerCount = reason.filter(value => value === 'no power').length;
  if (untestedCount === 0) return '';
  return (
    ` ${formatCount(untestedCount, 'metacell')} could not be tested` +
    (noPowerCount > 0
      ? `, ${formatInteger(noPowerCount)} of them because a mixture of the same size and depth would have been flagged with a probability below 90%.`
      : '.')
  );
}

/** Describes the test of one partition, for every job that reports verdicts. */
export function describeVerdicts({
  output,
  options,
  cite,
}: MethodsSource<
  DetectOutput,
  { modality: string | readonly string[] | null; correlation: string; seed: number }
>): string {
  const { rule, table, dub_rate } = output;
  const countVerdict = (verdict: Verdict) =>
    table.verdict.filter(value => value === verdict).length;
  const tests = output.modalities ?? [{ ...output, modality: String(options.modality) }];
  return (
    `The divergence score mcDiv ${cite(REFERENCES.mcrigor)} (${describeCorrelation(options.correlation)}) ` +
    `was tested ${tests.map(test => describeTest(rule, test)).join(', and ')}, ` +
    `with ${describeCriteria(output)} (seed ${options.seed}): ${formatInteger(countVerdict('dubious'))} of ` +
    `${formatCount(table.size.length - countVerdict('untested'), 'tested metacell')}, with ` +
    `${formatPercent(dub_rate)} of the cells, were dubious.${describeUntested(table)}`
  );
}
