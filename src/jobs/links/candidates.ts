import { bisectLeft, bisectRight, group } from 'd3-array';
import type { GenePositions, PeakPositions } from './types';

/** The peaks within the window of one gene, in genomic order. */
export interface Locus {
  readonly gene: number;
  readonly peaks: Int32Array;
}

export function getPeakCenter({ start, end }: PeakPositions, peak: number): number {
  return Math.floor((start[peak] + end[peak]) / 2);
}

/** The loci of those `genes` that have one of `peaks` within `window`, in genomic order. */
export function findLoci(
  genes: Int32Array,
  genePositions: GenePositions,
  peaks: Int32Array,
  peakPositions: PeakPositions,
  window: number,
): Locus[] {
  const { chromosome, tss } = genePositions;
  const sorted = peaks.toSorted(
    (a, b) => getPeakCenter(peakPositions, a) - getPeakCenter(peakPositions, b),
  );
  const byChromosome = new Map(
    Array.from(
      group(sorted, peak => peakPositions.chromosome[peak]),
      ([code, members]) => [
        code,
        {
          members: Int32Array.from(members),
          centers: members.map(peak => getPeakCenter(peakPositions, peak)),
        },
      ],
    ),
  );
  return [...genes]
    .sort((a, b) => chromosome[a] - chromosome[b] || tss[a] - tss[b] || a - b)
    .flatMap(gene => {
      const { members, centers = [] } = byChromosome.get(chromosome[gene]) ?? {};
      const [first, end] = [
        bisectLeft(centers, tss[gene] - window),
        bisectRight(centers, tss[gene] + window),
      ];
      return members && end > first ? [{ gene, peaks: members.slice(first, end) }] : [];
    });
}
