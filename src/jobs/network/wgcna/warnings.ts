import { formatCount, formatPercent } from '../../../engine/text';
import { GREY } from '../colors';
import { getDonorWarnings } from '../confounders';
import type { ModuleTable, NetworkTables } from '../types';

/** The minimum input for a network. */
export const MIN_METACELLS = 4;
const MIN_GENES = 3;
/** With fewer metacells, most modules are noise. */
const MIN_RELIABLE_METACELLS = 15;
const RECOMMENDED_MIN_KME = 0.3;
const MAX_DEPTH_CORRELATION = 0.7;

const MORE_METACELLS_HINT = 'Build more metacells with a lower gamma, or pool more cells.';

/** Returns a summary and a hint if the input is too small for a network, else null. */
export function validateSize(
  metacellCount: number,
  geneCount: number,
): [summary: string, hint: string] | null {
  if (metacellCount < MIN_METACELLS) {
    return [
      `No network: ${formatCount(metacellCount, 'metacell')} cannot show co-expression.`,
      `A network needs ${MIN_METACELLS} metacells, and is reliable from about 20. ${MORE_METACELLS_HINT}`,
    ];
  }
  if (geneCount < MIN_GENES) {
    return [
      `No network: only ${formatCount(geneCount, 'gene')} passed the filter and varied.`,
      'Lower min_detection, list more genes, or build deeper metacells with a higher gamma.',
    ];
  }
  return null;
}

const getModuleRows = ({ module }: ModuleTable): number[] =>
  [...module.keys()].filter(row => module[row] !== GREY);

function getLowKmeWarnings({ genes, modules }: NetworkTables): string[] {
  const assigned = genes.kme.filter((_, gene) => modules.module[genes.module[gene]] !== GREY);
  const fraction =
    assigned.filter(kme => Math.abs(kme) < RECOMMENDED_MIN_KME).length / assigned.length;
  if (!(fraction > 0.25)) return [];
  return [
    `${formatPercent(fraction)} of the genes in modules have a kME below ${RECOMMENDED_MIN_KME}. ` +
      `min_kme=${RECOMMENDED_MIN_KME} removes them from their modules.`,
  ];
}

function getConfounderWarnings(modules: ModuleTable): string[] {
  const { module, depth_correlation: depth } = modules;
  const byDepth = getModuleRows(modules)
    .filter(row => Math.abs(depth[row]) > MAX_DEPTH_CORRELATION)
    .map(row => `${module[row]} (r = ${depth[row].toFixed(2)})`);
  const notes = [];
  if (byDepth.length > 0) {
    notes.push(
      `Correlated with library size: ${byDepth.join(', ')}. These may be depth effects. ` +
        'Metacells of even depth, from method="balanced", separate depth from biology.',
    );
  }
  return [...notes, ...getDonorWarnings(modules)];
}

export function getWarnings(tables: NetworkTables, metacellCount: number): string[] {
  const { modules, power, power_source, r_squared_cut } = tables;
  const notes = [];
  if (metacellCount < MIN_RELIABLE_METACELLS) {
    notes.push(
      `With only ${formatCount(metacellCount, 'metacell')}, modules arise by chance. ${MORE_METACELLS_HINT}`,
    );
  }
  if (power_source === 'default') {
    notes.push(
      `No power reaches a scale-free fit of R² > ${r_squared_cut} with a sparse network, so the conventional ${power} was ` +
        'used. This is common where cell types or batches dominate: try one cell type at a time, ' +
        'or set power= from the figure.',
    );
  }
  const moduleCount = getModuleRows(modules).length;
  if (moduleCount === 0) {
    notes.push(
      'No branch of the tree is large and tight enough to be a module. Lower min_module_size, ' +
        'raise deep_split, or build deeper metacells with a higher gamma.',
    );
  } else if (moduleCount === 1) {
    notes.push(
      'There is only one module. To look for more, raise deep_split, lower merge_height, or take ' +
        'one cell type at a time.',
    );
  }
  return [...notes, ...getLowKmeWarnings(tables), ...getConfounderWarnings(modules)];
}
