import { mean } from 'd3-array';
import type { Random } from '../../engine/core/stats/random';

/** Cells that share one expression profile, and differ only by sampling. */
export interface State {
  readonly size: number;
  readonly cellType: number;
  readonly donor: number;
  readonly condition: number;
  /** The activity of each program, and then of each cell type's markers. */
  readonly activities: number[];
}

export interface SimulationDesign {
  readonly cells: number;
  readonly cellTypes: number;
  readonly donors: number;
  readonly minStateSize: number;
  readonly maxStateSize: number;
}

export const CONDITIONS = ['control', 'stimulated'];

/** Modules that vary within cell types. The first follows the condition. */
export const PROGRAMS = ['IFN', 'CYCLE', 'STRESS'];

const CELL_TYPES = [
  { name: 'T cell', markers: 'TCELL' },
  { name: 'Monocyte', markers: 'MONO' },
  { name: 'B cell', markers: 'BCELL' },
  { name: 'NK cell', markers: 'NK' },
];

/** B and NK cells are rare: their states lie in the lowest tenth of the range of sizes. */
export const RARE_TYPES = [2, 3];

/** The natural-log fold change of a marker outside its own cell type. */
const MARKER_SILENCING = -3.5;

export function getCellTypeNames(cellTypes: number): { name: string; markers: string }[] {
  return Array.from(
    { length: cellTypes },
    (_, type) => CELL_TYPES[type] ?? { name: `Type ${type + 1}`, markers: `TYPE${type + 1}` },
  );
}

/** Sizes within the design's limits that sum to its cell count. If possible, their number is a multiple of `cycleLength`. */
function sampleStateSizes(
  random: Random,
  design: SimulationDesign,
  cycleLength: number,
): Int32Array {
  const { cells, minStateSize, maxStateSize } = design;
  const spans = Array.from(
    { length: design.cellTypes },
    (_, type) => (maxStateSize - minStateSize) * (RARE_TYPES.includes(type) ? 0.1 : 1),
  );
  const targetStateCount = cells / (minStateSize + mean(spans)! / 2);
  const minStateCount = Math.ceil(cells / maxStateSize);
  const maxStateCount = Math.floor(cells / minStateSize);
  const cycleAlignedCount = Math.max(1, Math.round(targetStateCount / cycleLength)) * cycleLength;
  const count =
    minStateCount <= cycleAlignedCount && cycleAlignedCount <= maxStateCount
      ? cycleAlignedCount
      : Math.round(targetStateCount);
  const sizes = new Int32Array(Math.max(minStateCount, Math.min(maxStateCount, count))).map(
    (_, stateIndex) =>
      minStateSize + random.integerBelow(Math.floor(spans[stateIndex % spans.length]) + 1),
  );
  // If no number of states satisfies both limits, some states are smaller than `minStateSize`.
  const minSize = minStateCount > maxStateCount ? 1 : minStateSize;
  let excess = sizes.reduce((sum, size) => sum + size, -cells);
  for (let state = 0; excess !== 0; state = (state + 1) % sizes.length) {
    const size = sizes[state] - Math.sign(excess);
    if (size < minSize || size > maxStateSize) continue;
    sizes[state] = size;
    excess -= Math.sign(excess);
  }
  return sizes;
}

/** States in the order of their samples. They are assigned round-robin to cell types, conditions and donors. */
export function drawStates(random: Random, design: SimulationDesign): State[] {
  const { cellTypes, donors } = design;
  const donorEffects = Array.from({ length: donors }, () =>
    PROGRAMS.map(() => 0.2 * random.normal()),
  );
  const sizes = sampleStateSizes(random, design, cellTypes * CONDITIONS.length * donors);
  return Array.from(sizes, (size, stateIndex): State => {
    const cellType = stateIndex % cellTypes;
    const sample = Math.floor(stateIndex / cellTypes);
    const condition = sample % CONDITIONS.length;
    const donor = Math.floor(sample / CONDITIONS.length) % donors;
    const [response, ...others] = donorEffects[donor].map(effect => effect + 0.6 * random.normal());
    // The response barely varies among control cells, so it is co-expressed only in stimulated ones.
    const interferon = condition === 0 ? 0.1 * response - 1.2 : response + 0.3;
    const markers = Array.from({ length: cellTypes }, (_, type) =>
      type === cellType ? 0 : MARKER_SILENCING,
    );
    return { size, cellType, donor, condition, activities: [interferon, ...others, ...markers] };
  }).sort((a, b) => a.donor - b.donor || a.condition - b.condition);
}
