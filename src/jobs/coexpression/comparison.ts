// The results that depend on the verdicts. The page also runs this file, so it uses no WebAssembly.
import { range } from '../../engine/core/matrix/csr';
import type { Verdict } from '../detect/types';
import { correlateGenes } from './pearson';
import type { Comparison, ConditionCorrelations, PairTable } from './types';

const MAX_LISTED_PAIRS = 500;
/** Pairs with a smaller absolute correlation are not listed. */
const MIN_CORRELATION = 0.3;
const STANDARD_ERRORS = 3;

/** The correlations of one condition that do not depend on the verdicts. */
export type FixedCorrelations = Omit<
  ConditionCorrelations,
  'trustworthy' | 'random' | 'n_trustworthy'
>;

/** The members of `rows` whose metacell is not dubious. */
export function selectTrustworthyRows(
  rows: Int32Array,
  metacellByRow: Int32Array,
  verdicts: readonly Verdict[],
): Int32Array {
  return rows.filter(row => verdicts[metacellByRow[row]] !== 'dubious');
}

/**
 * Whether dubious metacells created a correlation: without them it loses over half its strength,
 * and more than it would if as many metacells were removed at random. The variance of that random
 * change is about (1 - r²)² (1 / (n_trustworthy - 3) - 1 / (n_all - 3)).
 */
function isSpurious(all: number, trustworthy: number, level: ConditionCorrelations): boolean {
  const strength = Math.abs(all);
  const loss = strength - Math.sign(all) * trustworthy;
  if (!(strength >= MIN_CORRELATION && loss > strength / 2)) return false;
  const variance = 1 / (level.n_trustworthy - 3) - 1 / (level.n_all - 3);
  const weaker = Math.min(strength, Math.abs(trustworthy));
  return loss > STANDARD_ERRORS * (1 - weaker ** 2) * Math.sqrt(variance);
}

interface Pair {
  readonly level: number;
  /** The pair's index in a genes-by-genes matrix. */
  readonly entry: number;
  readonly change: number;
}

/** The pairs whose correlation is lost in the matrix `subset`, by descending change. */
function findSpuriousPairs(
  correlations: ConditionCorrelations[],
  geneCount: number,
  subset: 'trustworthy' | 'random',
): Pair[] {
  const pairs: Pair[] = [];
  correlations.forEach((levelCorrelations, level) => {
    const { all, [subset]: reduced = all } = levelCorrelations;
    for (let a = 0; a < geneCount; a++) {
      for (let entry = a * geneCount + a + 1; entry < (a + 1) * geneCount; entry++) {
        if (!isSpurious(all[entry], reduced[entry], levelCorrelations)) continue;
        pairs.push({ level, entry, change: Math.abs(all[entry] - reduced[entry]) });
      }
    }
  });
  return pairs.sort((a, b) => b.change - a.change);
}

function createPairTable(
  pairs: Pair[],
  correlations: ConditionCorrelations[],
  geneCount: number,
): PairTable {
  const readEntries = (
    getMatrix: (level: ConditionCorrelations) => ArrayLike<number> | undefined,
  ) => pairs.map(({ level, entry }) => getMatrix(correlations[level])?.[entry] ?? NaN);
  return {
    level: Int32Array.from(pairs, pair => pair.level),
    gene_a: Int32Array.from(pairs, pair => Math.floor(pair.entry / geneCount)),
    gene_b: Int32Array.from(pairs, pair => pair.entry % geneCount),
    r_cells: Float32Array.from(readEntries(level => level.cells)),
    r_all: Float32Array.from(readEntries(level => level.all)),
    r_trustworthy: Float32Array.from(readEntries(level => level.trustworthy)),
    r_random: Float32Array.from(readEntries(level => level.random)),
    r_cscore: Float32Array.from(readEntries(level => level.cscore?.correlation)),
    p_cscore: Float64Array.from(readEntries(level => level.cscore?.p_value)),
  };
}

/** Adds the correlations on trustworthy and on random metacells, and the spurious pairs. */
export function compareCorrelations(
  genes: string[],
  metacells: string[],
  fixed: readonly FixedCorrelations[],
  verdicts: Verdict[],
): Comparison {
  const correlations = fixed.map((level): ConditionCorrelations => {
    const { metacell, values, random_order } = level.profiles;
    const rows = selectTrustworthyRows(range(0, metacell.length), metacell, verdicts);
    const expression = { genes: genes.length, values };
    const randomRows = random_order?.slice(0, rows.length).sort();
    return {
      ...level,
      trustworthy: correlateGenes(expression, rows),
      ...(randomRows && { random: correlateGenes(expression, randomRows) }),
      n_trustworthy: rows.length,
    };
  });
  const spuriousPairs = findSpuriousPairs(correlations, genes.length, 'trustworthy');
  const pairs = createPairTable(
    spuriousPairs.slice(0, MAX_LISTED_PAIRS),
    correlations,
    genes.length,
  );
  return {
    genes,
    metacells,
    verdicts,
    correlations,
    pairs,
    n_pairs: spuriousPairs.length,
    ...(correlations.every(level => level.random) && {
      n_pairs_random: findSpuriousPairs(correlations, genes.length, 'random').length,
    }),
  };
}

/** Recomputes `previous` for new `verdicts`, one for each of its metacells. */
export function applyVerdicts(previous: Comparison, verdicts: Verdict[]): Comparison {
  return compareCorrelations(previous.genes, previous.metacells, previous.correlations, verdicts);
}
