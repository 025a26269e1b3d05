// Splits the loci into chunks, and draws each chunk's background peaks.
import { group, range, rollup } from 'd3-array';
import { concatenateArrays, takeValues } from '../../engine/core/matrix/arrays';
import { deriveSeed, Random } from '../../engine/core/stats/random';
import { MetacellError } from '../../engine/errors';
import { formatInteger } from '../../engine/text';
import { getPeakCenter, type Locus } from './candidates';
import type { GenePositions, PeakPositions } from './types';

export interface BackgroundPool {
  /** Each peak's bin by total count. */
  readonly peakBins: Uint8Array;
  /** The peaks of each bin that are near some gene, and so resemble the tested ones. */
  readonly bins: Int32Array[];
}

export interface ChunkLayout {
  readonly loci: Locus[];
  /** The background peaks of each bin, in random order. */
  readonly background: Int32Array[];
}

export interface Genome {
  readonly genePositions: GenePositions;
  readonly peakPositions: PeakPositions;
  readonly window: number;
}

const MAX_BINS = 8;
const MIN_BIN_SIZE = 256;
const MIN_BACKGROUND_PER_BIN = 16;
const MAX_GENES_PER_CHUNK = 512;
/** Where one chromosome has most of the peaks, its peaks beyond this many windows also serve. */
const MIN_BACKGROUND_WINDOWS = 3;

export function createBackgroundPool(loci: Locus[], totals: Float64Array): BackgroundPool {
  const isNearGene = new Uint8Array(totals.length);
  for (const { peaks } of loci) for (const peak of peaks) isNearGene[peak] = 1;
  const sorted = Int32Array.from(totals.keys())
    .filter(peak => isNearGene[peak])
    .sort((a, b) => totals[a] - totals[b] || a - b);
  const binCount = Math.max(1, Math.min(MAX_BINS, Math.floor(sorted.length / MIN_BIN_SIZE)));
  const getEdge = (bin: number) => Math.floor((bin * sorted.length) / binCount);
  const bins = range(binCount).map(bin => sorted.slice(getEdge(bin), getEdge(bin + 1)));
  const peakBins = new Uint8Array(totals.length);
  bins.forEach((peaks, bin) => peaks.forEach(peak => (peakBins[peak] = bin)));
  return { peakBins, bins };
}

/** Up to `count` random peaks of `bin` for which `isEligible` holds. */
function drawPeaks(
  bin: Int32Array,
  count: number,
  isEligible: (peak: number) => boolean,
  random: Random,
): Int32Array {
  const peaks = bin.slice();
  const drawn: number[] = [];
  for (let i = 0; i < peaks.length && drawn.length < count; i++) {
    const swapIndex = i + random.integerBelow(peaks.length - i);
    if (isEligible(peaks[swapIndex])) drawn.push(peaks[swapIndex]);
    peaks[swapIndex] = peaks[i];
  }
  if (drawn.length < MIN_BACKGROUND_PER_BIN) {
    throw new MetacellError(
      `Only ${formatInteger(drawn.length)} peaks of similar abundance lie near other genes; expected at least ` +
        `${MIN_BACKGROUND_PER_BIN} as a background. Pass all genes and peaks, and select genes with genes=.`,
    );
  }
  return Int32Array.from(drawn);
}

/** Chunks of consecutive `loci` on one chromosome, each with `drawCount` background peaks in every bin. */
export function layOutChunks(
  loci: Locus[],
  { bins }: BackgroundPool,
  { genePositions, peakPositions, window }: Genome,
  drawCount: number,
  seed: number,
): ChunkLayout[] {
  const poolChromosomes = takeValues(peakPositions.chromosome, concatenateArrays(Int32Array, bins));
  const peakCounts = rollup(
    poolChromosomes,
    peaks => peaks.length,
    chromosome => chromosome,
  );
  return [...group(loci, ({ gene }) => genePositions.chromosome[gene])].flatMap(
    ([chromosome, members]) => {
      const isElsewhere = (peak: number) => peakPositions.chromosome[peak] !== chromosome;
      const isDominant = 2 * (peakCounts.get(chromosome) ?? 0) > poolChromosomes.length;
      const chunkSize = Math.ceil(
        members.length /
          Math.max(isDominant ? 8 : 1, Math.ceil(members.length / MAX_GENES_PER_CHUNK)),
      );
      return range(0, members.length, chunkSize).map(first => {
        const chunk = members.slice(first, first + chunkSize);
        const low = genePositions.tss[chunk[0].gene] - MIN_BACKGROUND_WINDOWS * window;
        const high = genePositions.tss[chunk.at(-1)!.gene] + MIN_BACKGROUND_WINDOWS * window;
        const isEligible = (peak: number) => {
          const center = getPeakCenter(peakPositions, peak);
          return isElsewhere(peak) || (isDominant && (center < low || center > high));
        };
        const random = new Random(deriveSeed(seed, [chunk[0].gene]));
        return {
          loci: chunk,
          background: bins.map(bin => drawPeaks(bin, drawCount, isEligible, random)),
        };
      });
    },
  );
}
