// Zsummary and the median rank (Langfelder, Luo, Oldham and Horvath 2011).
import { deviation, mean, median } from 'd3-array';
import { computeAverageRanks } from '../../engine/core/stats/ranks';
import type { PreservationStatistics } from './statistics';
import type { Evidence, PreservationStatistic, PreservationTable } from './types';

const DENSITY_STATISTICS = [
  'variance_explained',
  'mean_kme',
  'mean_cor',
  'mean_adjacency',
] as const;
const CONNECTIVITY_STATISTICS = ['cor_k', 'cor_kme', 'cor_cor'] as const;

export interface ModuleResult {
  readonly name: string;
  readonly color: string;
  /** The number of genes that were compared. */
  readonly size: number;
  /** The observed statistics, then those of each permutation. It is empty if there was no test. */
  readonly draws: PreservationStatistics[];
}

function computeZScore([observed, ...nulls]: number[]): number {
  const z = (observed - mean(nulls)!) / deviation(nulls)!;
  return Number.isFinite(z) ? z : NaN;
}

/** Ranks from 1 for the highest. NaN stays NaN. */
function rankDescending(values: Float64Array): Float64Array {
  const ranks = computeAverageRanks(values.map(value => (Number.isNaN(value) ? Infinity : -value)));
  return ranks.map((rank, i) => (Number.isNaN(values[i]) ? NaN : rank));
}

function classifyEvidence(z: number): Evidence {
  return z > 10 ? 'strong' : z >= 2 ? 'moderate' : Number.isNaN(z) ? 'untested' : 'none';
}

export function createTable(modules: ModuleResult[]): PreservationTable {
  const names = modules.map(module => module.name);
  const draws = modules.map(module => module.draws);
  type Name = PreservationStatistic;
  const getObserved = (name: Name) => Float64Array.from(draws, all => all[0]?.[name]);
  const computeZScores = (name: Name) =>
    Float64Array.from(draws, all => computeZScore(all.map(draw => draw[name])));
  const computeMedians = (columns: Float64Array[]) =>
    Float64Array.from(names, (_, row) => median(columns, column => column[row]) ?? NaN);
  const averageColumns = (a: Float64Array, b: Float64Array) =>
    a.map((value, row) => (value + b[row]) / 2);
  const computeMedianRanks = (group: readonly Name[]) =>
    computeMedians(group.map(getObserved).map(rankDescending));

  const [density, connectivity] = [
    computeMedians(DENSITY_STATISTICS.map(computeZScores)),
    computeMedians(CONNECTIVITY_STATISTICS.map(computeZScores)),
  ];
  const summary = averageColumns(density, connectivity);
  const details = [...DENSITY_STATISTICS, ...CONNECTIVITY_STATISTICS].flatMap(name => [
    [name, getObserved(name)],
    [`z_${name}`, computeZScores(name)],
  ]);
  return {
    module: names,
    colour: modules.map(module => module.color),
    size: Int32Array.from(modules, module => module.size),
    z_summary: summary,
    z_density: density,
    z_connectivity: connectivity,
    median_rank: averageColumns(
      computeMedianRanks(DENSITY_STATISTICS),
      computeMedianRanks(CONNECTIVITY_STATISTICS),
    ),
    evidence: Array.from(summary, classifyEvidence),
    ...Object.fromEntries(details),
  };
}
