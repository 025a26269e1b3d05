import type { Column } from '../../engine/core/matrix/column';
import { type Factor, groupIndicesByCode } from '../../engine/core/matrix/factor';
import { RARE_TYPES, type State } from './states';

const SWEPT_GAMMAS = [5, 10, 20, 30, 50, 75];
const PLANTED_GAMMA = 16;

/** Splits `cells` into consecutive chunks of about `gamma` cells. */
function splitEvenly(cells: number[], gamma: number): number[][] {
  const chunks = Math.max(1, Math.round(cells.length / gamma));
  const getChunkStart = (chunk: number) => Math.floor((chunk * cells.length) / chunks);
  return Array.from({ length: chunks }, (_, chunk) =>
    cells.slice(getChunkStart(chunk), getChunkStart(chunk + 1)),
  );
}

/** Splits each state into metacells, after merging states of one cell type that are smaller than `gamma`. */
function partitionAtGamma(gamma: number, states: State[], members: number[][]): number[][] {
  const pendingCells = new Map<number, number[]>();
  const groups: number[][] = [];
  states.forEach(({ cellType }, state) => {
    const group = [...(pendingCells.get(cellType) ?? []), ...members[state]];
    pendingCells.set(cellType, group);
    if (group.length < 0.8 * gamma) return;
    groups.push(group);
    pendingCells.delete(cellType);
  });
  return [...groups, ...pendingCells.values()].flatMap(group => splitEvenly(group, gamma));
}

/**
 * Pure metacells, except for one pair in most samples that swap half their cells. The pair is always of
 * the two rare cell types, whose markers therefore seem co-expressed though no cell has both.
 */
function createPlantedPartition(states: State[], members: number[][]): number[][] {
  const chunks = members.map(cells => splitEvenly(cells, PLANTED_GAMMA));
  states.forEach(({ cellType, donor }, state) => {
    const isPair = cellType === RARE_TYPES[0] && states[state + 1]?.cellType === RARE_TYPES[1];
    if (!isPair || donor % 4 === 3) return;
    const [a, b] = [chunks[state][0], chunks[state + 1][0]];
    const swapped = Math.min(a.length, b.length) >> 1;
    for (let i = 0; i < swapped; i++) [a[i], b[i]] = [b[i], a[i]];
  });
  return chunks.flat();
}

function createMetacellFactor(metacells: number[][], cells: number): Factor {
  const codes = new Int32Array(cells);
  metacells.forEach((members, metacell) => members.forEach(cell => (codes[cell] = metacell)));
  return { codes, levels: metacells.map((_, metacell) => `mc${metacell + 1}`) };
}

/** Partitions derived from the true states: one with planted mixtures, and one for each gamma. */
export function createTruthPartitions(states: State[], stateOfCell: Int32Array): Column[] {
  const members = groupIndicesByCode(stateOfCell, states.length).map(cells => [...cells]);
  const planted = createPlantedPartition(states, members);
  const metacell = createMetacellFactor(planted, stateOfCell.length);
  const isMixed = planted.map(cells => new Set(cells.map(cell => stateOfCell[cell])).size > 1);
  const truth = { codes: metacell.codes.map(code => +isMixed[code]), levels: ['pure', 'mixed'] };
  return [
    { name: 'metacell', values: metacell },
    { name: 'metacell_truth', values: truth },
    ...SWEPT_GAMMAS.map(gamma => ({
      name: `gamma_${gamma}`,
      values: createMetacellFactor(partitionAtGamma(gamma, states, members), stateOfCell.length),
    })),
  ];
}
