import type { Options } from '../../engine/declaration/spec';
import type { JobView, MethodsSource } from '../../figures/job-view';
import { createEffectsFigures, effectsKind } from './figures/effects';
import { createTraitsFigures, traitsKind } from './figures/traits';
import type { traitsSpec } from './spec';
import type { TraitsOutput, TraitUnit } from './types';

type TraitsOptions = Options<typeof traitsSpec>;

const UNIT_DESCRIPTIONS: Record<TraitUnit, string> = {
  'donor means': 'on donor means',
  'within donors': 'within donors, with each donor as one replicate',
  metacells: 'with each metacell as one observation',
  cells: 'with each cell as one observation',
};

function describeMethods({ output, options }: MethodsSource<TraitsOutput, TraitsOptions>): string {
  const { table, covariates = [], proportions, used_cells } = output;
  const response = used_cells ? 'Module scores of single cells' : 'Module eigengenes';
  const units = [...new Set(table.unit)].map(unit => ` ${UNIT_DESCRIPTIONS[unit]}`).join(' or');
  const isAdjusted = table.composition_effect?.some(Number.isFinite);
  const adjustments = [...(isAdjusted ? ['cell type'] : []), ...covariates].join(', ');
  return [
    `${response} were tested against ${[options.traits].flat().join(', ')}${units}` +
      `${adjustments && `, adjusting for ${adjustments}`}.`,
    proportions?.trait.length && 'Cell-type proportions were tested with the same design.',
    'P-values were adjusted by the Benjamini-Hochberg method.',
  ]
    .filter(Boolean)
    .join(' ');
}

export const traitsView: JobView<TraitsOutput, TraitsOptions> = {
  figureKinds: [traitsKind, effectsKind],
  createFigures: output => [...createTraitsFigures(output), ...createEffectsFigures(output)],
  describeMethods,
};
