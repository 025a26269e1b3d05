// One test of all pairs on a subset of the metacells.
import { concatenateArrays } from '../../engine/core/matrix/arrays';
import { gatherRows } from '../../engine/core/matrix/csr';
import type { JobContext } from '../../engine/execution/context';
import type { BackgroundPool, ChunkLayout } from './background';
import { computePValues, createHistogram } from './null-distribution';
import { type FeatureProfiles, type MetacellSubset } from './profiles';
import { computeQValues } from './q-values';
import { type LocusChunk, scoreLoci } from './score-loci';
import { computeRowWeights, fitStateBasis, type StateBasis } from './state-basis';
import type { Covariation } from './types';

export interface LinkData {
  readonly genes: FeatureProfiles;
  readonly peaks: FeatureProfiles;
  readonly pool: BackgroundPool;
  /** The genes whose principal components describe the cell states. */
  readonly variableGenes: Int32Array;
  readonly seed: number;
}

/** The statistics of each pair, in the order of the loci and their peaks. */
export interface LinkTest {
  readonly correlations: Float32Array;
  readonly zScores: Float32Array;
  readonly pValues: Float64Array;
  readonly qValues: Float64Array;
}

function selectFeatures({ values }: FeatureProfiles, features: Int32Array) {
  return gatherRows([values], values.rows, values.columns, features);
}

function createChunk(
  data: LinkData,
  { loci, background }: ChunkLayout,
): Omit<LocusChunk, 'subset' | 'basis' | 'rowWeights' | 'isComponent'> {
  // Loci are in genomic order, so each one's peaks are consecutive among the chunk's.
  const rows = new Map<number, number>();
  for (const { peaks } of loci)
    for (const peak of peaks) if (!rows.has(peak)) rows.set(peak, rows.size);
  const peaks = Int32Array.from(rows.keys());
  const binOffsets = new Int32Array(background.length + 1);
  background.forEach((bin, index) => (binOffsets[index + 1] = binOffsets[index] + bin.length));
  return {
    genes: selectFeatures(
      data.genes,
      Int32Array.from(loci, ({ gene }) => gene),
    ),
    peaks: selectFeatures(data.peaks, peaks),
    peakBins: Uint8Array.from(peaks, peak => data.pool.peakBins[peak]),
    firstPeaks: Int32Array.from(loci, locus => rows.get(locus.peaks[0])!),
    peakCounts: Int32Array.from(loci, locus => locus.peaks.length),
    background: selectFeatures(data.peaks, concatenateArrays(Int32Array, background)),
    binOffsets,
  };
}

/** Some metacells, with their cell states. */
export interface MetacellSpace {
  readonly subset: MetacellSubset;
  readonly basis: StateBasis;
}

export async function createSpace(
  data: LinkData,
  subset: MetacellSubset,
  context: JobContext,
): Promise<MetacellSpace> {
  const basis = await context.run(fitStateBasis, {
    subset,
    librarySizes: [data.genes.librarySizes, data.peaks.librarySizes],
    genes: selectFeatures(data.genes, data.variableGenes),
    seed: data.seed,
  });
  return { subset, basis };
}

export async function testLinks(
  data: LinkData,
  layouts: ChunkLayout[],
  { subset, basis }: MetacellSpace,
  covariation: Covariation,
  context: JobContext,
  stage: string,
): Promise<LinkTest> {
  const shared = {
    subset,
    basis: basis.rows,
    rowWeights: computeRowWeights(basis, covariation),
    isComponent: Uint8Array.from(basis.singularValues, value => Number(value > 0)),
  };
  const chunks = await context.map(stage, layouts, layout =>
    context.run(scoreLoci, { ...createChunk(data, layout), ...shared }),
  );
  const histogram = createHistogram();
  for (const chunk of chunks) chunk.histogram.forEach((count, bin) => (histogram[bin] += count));
  const zScores = concatenateArrays(
    Float32Array,
    chunks.map(chunk => chunk.zScores),
  );
  const pValues = computePValues(
    histogram,
    zScores,
    concatenateArrays(
      Uint8Array,
      chunks.map(chunk => chunk.strata),
    ),
  );
  const correlations = concatenateArrays(
    Float32Array,
    chunks.map(chunk => chunk.correlations),
  );
  const powerIndices = concatenateArrays(
    Float32Array,
    chunks.map(chunk => chunk.powerIndices),
  );
  return { correlations, zScores, pValues, qValues: computeQValues(pValues, powerIndices) };
}
