import { sum } from 'd3-array';
import { range } from '../../engine/core/matrix/csr';
import { type Factor, groupIndicesByCode } from '../../engine/core/matrix/factor';
import { computeCountStatistics } from '../../engine/core/preprocess/count-statistics';
import { adjustBenjaminiHochberg } from '../../engine/core/stats/fdr';
import { Random } from '../../engine/core/stats/random';
import { MetacellError } from '../../engine/errors';
import type { JobContext } from '../../engine/execution/context';
import { formatCount, formatInteger } from '../../engine/text';
import { computeCurves, GRID_SIZE } from './curves';
import { testGenes } from './permutation-test';
import { createReplicates, type Replicates } from './replicates';
import type { TrendsOutput, TrendTable } from './schema';
import { SummedCounts } from './summed-counts';
import { computeCtet, createTimePoints, type TimePoints } from './time-points';

const SIGNIFICANCE_LEVEL = 0.05;
/** The minimum of replicates, of metacells, and of replicates in which a gene is detected. */
const MIN_OBSERVATIONS = 3;
const MIN_GENE_TOTAL = 10;
/** With fewer replicates, only a large trend reaches significance. */
const MIN_POWERFUL_REPLICATES = 8;
const BATCH_SIZE = 512;

export interface TrendsInput {
  /** One value for each row of the counts, or NaN. */
  readonly times: Float64Array;
  readonly metacells: Factor;
  readonly donors: Factor | null;
  /** The number of cells in each row if the rows are metacells, and otherwise null. */
  readonly sizes: Float64Array | null;
  /** For metacells of a categorical time: each time, and its fraction of each row's cells. */
  readonly mixture: { readonly times: number[]; readonly fractions: Float64Array[] } | null;
  /** The ascending columns to test, and the names of all columns. */
  readonly columns: Int32Array;
  readonly geneNames: string[];
  readonly permutations: number;
  readonly seed: number;
}

/** The cTET and cell count of each metacell. `members` lists its rows that have a time. */
function locateMetacells(input: TrendsInput, points: TimePoints, members: Int32Array[]) {
  const { sizes, mixture } = input;
  const times = mixture?.times ?? points.times;
  const getFraction = (point: number, row: number) =>
    mixture?.fractions[point][row] ?? Number(points.codes[row] === point);
  const cellCounts = times.map((_, point) =>
    Float64Array.from(members, rows =>
      sum(rows, row => (sizes?.[row] ?? 1) * getFraction(point, row)),
    ),
  );
  return {
    ctet: computeCtet(cellCounts, times),
    size: Float64Array.from(members, (_, metacell) =>
      Math.round(sum(cellCounts, counts => counts[metacell])),
    ),
  };
}

function validateDesign({ members, ranks, unit }: Replicates, metacellCount: number): void {
  if (members.length < MIN_OBSERVATIONS || new Set(ranks).size < 2) {
    throw new MetacellError(
      `time has ${formatCount(new Set(ranks).size, 'distinct value')} over ` +
        `${formatCount(members.length, 'replicate')} (${unit}); expected at least 2 values and ` +
        `${MIN_OBSERVATIONS} replicates that do not mix donors. Check time= and donor=.`,
    );
  }
  if (metacellCount < MIN_OBSERVATIONS) {
    throw new MetacellError(
      `Only ${formatCount(metacellCount, 'metacell')} with a time; expected at least ` +
        `${MIN_OBSERVATIONS}. Build the metacells with a lower gamma.`,
    );
  }
}

function selectExpressedGenes(sums: SummedCounts, columns: Int32Array): Int32Array {
  const [totals, detections] = [sums.sumByGene(count => count), sums.sumByGene(() => 1)];
  return columns.filter(
    gene => totals[gene] >= MIN_GENE_TOTAL && detections[gene] >= MIN_OBSERVATIONS,
  );
}

function formatSummary(table: TrendTable, { unit, members, blocks }: Replicates): string {
  const significant = table.time_correlation.filter(
    (_, row) => table.q_value[row] < SIGNIFICANCE_LEVEL,
  );
  const risingCount = significant.filter(r => r > 0).length;
  const scope =
    unit === 'within donors'
      ? `within ${formatCount(blocks.length, 'donor')}`
      : `between ${formatInteger(unit === 'donors' ? members.length : sum(members, rows => rows.length))} ${unit}`;
  return (
    `${formatInteger(significant.length)} of ${formatCount(table.gene.length, 'gene')} follow time ` +
    `at q < ${SIGNIFICANCE_LEVEL}: ${formatInteger(risingCount)} increase and ` +
    `${formatInteger(significant.length - risingCount)} decrease. Time labels were permuted ${scope}.`
  );
}

function createNotes(input: TrendsInput, replicates: Replicates, geneCount: number): string[] {
  const { unit, members } = replicates;
  const missingCount = input.times.filter(time => !Number.isFinite(time)).length;
  const sparseCount = input.columns.length - geneCount;
  return [
    missingCount > 0 && `Excluded for having no time: ${formatCount(missingCount, 'row')}.`,
    sparseCount > 0 &&
      `Not tested: ${formatCount(sparseCount, 'gene')} with fewer than ${MIN_GENE_TOTAL} counts, ` +
        `or detected in fewer than ${MIN_OBSERVATIONS} replicates.`,
    !input.donors &&
      `There is no donor column, so the ${unit} are the replicates. A difference between samples ` +
        'then counts as an effect of time: name their column with donor=.',
    members.length < MIN_POWERFUL_REPLICATES &&
      `With ${formatCount(members.length, 'replicate')}, the test has little power.`,
  ].filter(note => typeof note === 'string');
}

/** Orders the metacells in time, and tests each gene for a monotonic trend. */
export async function runTrends(input: TrendsInput, context: JobContext): Promise<TrendsOutput> {
  const { librarySizes } = await computeCountStatistics(context);
  const { codes, levels } = input.metacells;
  const points = createTimePoints(
    input.times.map((time, row) => (codes[row] >= 0 && librarySizes[row] > 0 ? time : NaN)),
  );
  const timedCodes = codes.map((code, row) => (points.codes[row] < 0 ? -1 : code));
  const allMembers = groupIndicesByCode(timedCodes, levels.length);
  const members = allMembers.filter(rows => rows.length > 0);
  const random = new Random(input.seed);
  const rowUnit = input.sizes ? 'metacells' : 'cells';
  const replicates = createReplicates(points.codes, input.donors, rowUnit, random);
  validateDesign(replicates, members.length);
  const metacells = { metacell: levels, ...locateMetacells(input, points, allMembers) };

  const replicateSums = await SummedCounts.create(context, replicates.members);
  const genes = selectExpressedGenes(replicateSums, input.columns);
  const batches = Array.from({ length: Math.ceil(genes.length / BATCH_SIZE) }, (_, batch) =>
    genes.slice(batch * BATCH_SIZE, (batch + 1) * BATCH_SIZE),
  );
  const testOptions = { permutations: input.permutations, random };
  const tests = await testGenes(context, replicateSums, batches, replicates, testOptions);
  const { grid, correlations, curves } = await computeCurves(
    context,
    await SummedCounts.create(context, members),
    batches,
    metacells.ctet.filter((_, metacell) => allMembers[metacell].length > 0),
  );

  const strengths = tests.correlations.map(Math.abs);
  const order = range(0, genes.length).sort((a, b) => strengths[b] - strengths[a] || a - b);
  const sortValues = (values: ArrayLike<number>) => Float64Array.from(order, gene => values[gene]);
  const table = {
    gene: Array.from(order, gene => input.geneNames[genes[gene]]),
    correlation: sortValues(correlations),
    p_value: sortValues(tests.pValues),
    q_value: sortValues(adjustBenjaminiHochberg(tests.pValues)),
    time_correlation: sortValues(tests.correlations),
  };
  const smoothed = new Float32Array(genes.length * GRID_SIZE);
  order.forEach((gene, row) => smoothed.set(curves[gene], row * GRID_SIZE));
  return {
    summary: formatSummary(table, replicates),
    notes: createNotes(input, replicates, genes.length),
    table,
    metacells,
    grid,
    smoothed,
    unit: replicates.unit,
  };
}
