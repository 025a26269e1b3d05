import { sum } from 'd3-array';
import { range } from '../../engine/core/matrix/csr';
import { type Factor, groupIndicesByCode } from '../../engine/core/matrix/factor';
import { MetacellError } from '../../engine/errors';
import type { JobContext } from '../../engine/execution/context';
import { formatCount, formatInteger } from '../../engine/text';
import { sumMetacells } from '../aggregate/sums';
import { createDropVariants } from '../detect/random-control';
import { createBackgroundPool, type Genome, layOutChunks } from './background';
import { findLoci, type Locus } from './candidates';
import { createSpace, type LinkData, type MetacellSpace, testLinks } from './link-test';
import {
  createProfiles,
  createSubset,
  type FeatureProfiles,
  type MetacellSubset,
} from './profiles';
import { estimateNullFraction } from './q-values';
import { createComparisonTable, createLinkTable, storeProfiles, type TestVariants } from './tables';
import type { Covariation, LinksOutput } from './types';

export interface LinksInput extends Genome {
  readonly metacells: Factor;
  readonly verdicts: string[] | null;
  readonly geneNames: string[];
  readonly peakNames: string[];
  readonly chromosomes: string[];
  /** The genes that `genes=` names, or null for all. */
  readonly geneColumns: Int32Array | null;
  readonly dubious: 'keep' | 'drop';
  readonly covariation: Covariation | null;
  readonly fdr: number;
  readonly seed: number;
}

const MIN_METACELLS = 20;
const MAX_PAIRS = 10_000_000;
/** A feature is tested if it has counts in this many metacells. */
const MIN_DETECTED = { genes: 10, peaks: 5 };
const VARIABLE_GENE_COUNT = 1000;
/** The background of a bin is as large as this budget of null pairs allows, within the bounds. */
const [NULL_PAIR_BUDGET, MIN_DRAWS, MAX_DRAWS] = [2.5e6, 192, 2048];
const PILOT_GENE_COUNT = 1024;
const PILOT_P_VALUE = 0.01;

function selectDetected({ values: { indptr } }: FeatureProfiles, minCount: number): Int32Array {
  return range(0, indptr.length - 1).filter(
    feature => indptr[feature + 1] - indptr[feature] >= minCount,
  );
}

/** The `genes` whose log-normalized values vary most. */
function selectVariableGenes(
  { values: { columns, indptr, values } }: FeatureProfiles,
  genes: Int32Array,
): Int32Array {
  const scatters = new Float64Array(indptr.length);
  for (const gene of genes) {
    let [total, squareSum] = [0, 0];
    for (let k = indptr[gene]; k < indptr[gene + 1]; k++) {
      total += values[k];
      squareSum += values[k] * values[k];
    }
    scatters[gene] = squareSum - (total * total) / columns;
  }
  return genes.toSorted((a, b) => scatters[b] - scatters[a] || a - b).slice(0, VARIABLE_GENE_COUNT);
}

/**
 * Links can show as differences between cell states, or as covariation within them, which the
 * states would mask. A pilot on some of the loci tells which of the two gives more small p-values.
 */
async function chooseCovariation(
  data: LinkData,
  loci: Locus[],
  space: MetacellSpace,
  input: LinksInput,
  context: JobContext,
): Promise<Covariation> {
  const stride = Math.ceil(loci.length / PILOT_GENE_COUNT);
  const layouts = layOutChunks(
    loci.filter((_, index) => index % stride === 0),
    data.pool,
    input,
    MIN_DRAWS / 2,
    input.seed + 1,
  );
  const countSmallPValues = async (covariation: Covariation) => {
    const { pValues } = await testLinks(
      data,
      layouts,
      space,
      covariation,
      context,
      'Choosing the test',
    );
    return pValues.filter(p => p < PILOT_P_VALUE).length;
  };
  const [between, within] = [await countSmallPValues('between'), await countSmallPValues('within')];
  return within > between ? 'within' : 'between';
}

function requireMetacells(subset: MetacellSubset, description: string): void {
  if (subset.size >= MIN_METACELLS) return;
  throw new MetacellError(
    `${formatCount(subset.size, 'metacell')} ${description}; expected at least ${MIN_METACELLS}. Build metacells at a lower gamma.`,
  );
}

function requirePairs(loci: Locus[], { window }: LinksInput): void {
  const pairCount = sum(loci, ({ peaks }) => peaks.length);
  if (pairCount > 0 && pairCount <= MAX_PAIRS) return;
  throw new MetacellError(
    pairCount === 0
      ? `No detected gene has a detected peak within window=${window}. Check that genes and peaks use the same genome assembly.`
      : `window=${window} gives ${formatInteger(pairCount)} pairs; the limit is ${formatInteger(MAX_PAIRS)}. Reduce window, or pass genes=.`,
  );
}

export async function runLinks(input: LinksInput, context: JobContext): Promise<LinksOutput> {
  const { genePositions, peakPositions, metacells, verdicts, window, fdr, seed } = input;
  const members = groupIndicesByCode(metacells.codes, metacells.levels.length);
  const genes = createProfiles(await sumMetacells(context, members));
  const peaks = createProfiles(await sumMetacells(context.forMatrix('atac'), members));
  const hasCounts = members.map((_, i) => genes.librarySizes[i] > 0 && peaks.librarySizes[i] > 0);
  const selectMetacells = (isRetained: boolean[]) =>
    createSubset(isRetained.map((retain, i) => retain && hasCounts[i]));
  const allMetacells = selectMetacells(hasCounts);
  requireMetacells(allMetacells, 'have counts in both modalities');

  const detectedGenes = selectDetected(genes, MIN_DETECTED.genes);
  const allLoci = findLoci(
    detectedGenes.filter(gene => genePositions.chromosome[gene] >= 0),
    genePositions,
    selectDetected(peaks, MIN_DETECTED.peaks).filter(peak => peakPositions.chromosome[peak] >= 0),
    peakPositions,
    window,
  );
  const requested = input.geneColumns && new Set(input.geneColumns);
  const loci = allLoci.filter(({ gene }) => requested?.has(gene) ?? true);
  requirePairs(loci, input);
  const pool = createBackgroundPool(allLoci, peaks.totals);
  const data = {
    genes,
    peaks,
    pool,
    variableGenes: selectVariableGenes(genes, detectedGenes),
    seed,
  };
  const drawCount = Math.min(
    Math.max(Math.round(NULL_PAIR_BUDGET / loci.length), MIN_DRAWS),
    MAX_DRAWS,
  );
  // Every variant uses the same background draws, so that they differ only by their metacells.
  const layouts = layOutChunks(loci, pool, input, drawCount, seed);
  const space = await createSpace(data, allMetacells, context);
  const covariation =
    input.covariation ?? (await chooseCovariation(data, allLoci, space, input, context));
  const test = async (subset: MetacellSubset, stage: string) =>
    testLinks(
      data,
      layouts,
      subset === allMetacells ? space : await createSpace(data, subset, context),
      covariation,
      context,
      stage,
    );

  let variants: TestVariants = { all: await test(allMetacells, 'Testing links') };
  let comparison = null;
  const notes: string[] = [];
  if (verdicts?.includes('dubious')) {
    const masks = createDropVariants(verdicts, seed);
    const nonDubious = selectMetacells(masks.withoutDubious);
    if (input.dubious === 'drop') requireMetacells(nonDubious, 'are not dubious');
    if (nonDubious.size >= MIN_METACELLS) {
      const complete = {
        ...variants,
        withoutDubious: await test(nonDubious, 'Testing without dubious metacells'),
        withoutRandom: await test(
          selectMetacells(masks.withoutRandom),
          'Testing the random control',
        ),
      };
      variants = complete;
      comparison = createComparisonTable(complete, allMetacells.size, nonDubious.size, fdr);
      const [all, withoutDubious, withoutRandom] = Array.from(comparison.n_links, formatInteger);
      notes.push(
        `Links: ${all} with all metacells, ${withoutDubious} without the dubious ones, and ${withoutRandom} without as many random ones (see .comparison).`,
      );
    } else
      notes.push(
        `Only ${formatCount(nonDubious.size, 'metacell')} are not dubious, which is too few to compare.`,
      );
  }
  notes.push(`Links are covariation ${covariation} cell states (covariation="${covariation}").`);

  const main = (input.dubious === 'drop' && variants.withoutDubious) || variants.all;
  const table = createLinkTable(loci, main, variants, input);
  const linkedGenes = table.gene.filter((_, row) => table.q_value[row] < fdr);
  return {
    summary:
      `${formatCount(linkedGenes.length, 'link')} to ${formatCount(new Set(linkedGenes).size, 'gene')} at q < ${fdr}, among ` +
      `${formatCount(table.gene.length, 'pair')} within ${formatInteger(window)} bp, on ` +
      `${formatCount(comparison && main !== variants.all ? comparison.n_metacells[1] : allMetacells.size, 'metacell')}.`,
    notes,
    window,
    fdr,
    covariation,
    nullFraction: estimateNullFraction(main.pValues),
    genes: input.geneNames,
    peaks: input.peakNames,
    chromosomes: input.chromosomes,
    genePositions,
    peakPositions,
    metacells: metacells.levels,
    verdicts,
    table,
    comparison,
    geneProfiles: storeProfiles(genes, table.gene),
    peakProfiles: storeProfiles(peaks, table.peak),
  };
}
