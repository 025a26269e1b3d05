import { range } from 'd3-array';
import type { Shape } from '../../../figures/__tests__/outputs';
import type { LinksOutput } from '../types';

/** One gene with `genes` peaks, of which every second one is linked. */
export function createLinksOutput({ genes: peakCount, metacells, prefix }: Shape): LinksOutput {
  const peaks = range(peakCount);
  const profiles = {
    features: Int32Array.of(0),
    values: Float32Array.from(range(metacells), metacell => metacell % 7),
  };
  return {
    summary: 'One line.',
    notes: ['A note.'],
    window: 100_000,
    fdr: 0.05,
    genes: [`${prefix}0`],
    peaks: peaks.map(peak => `${prefix}${peak}`),
    chromosomes: [prefix],
    genePositions: {
      chromosome: Int32Array.of(0),
      tss: Float64Array.of(1e6),
      strand: Float64Array.of(1),
    },
    metacells: range(metacells).map(metacell => `${prefix}${metacell}`),
    verdicts: range(metacells).map(metacell => (metacell % 4 ? 'trustworthy' : 'dubious')),
    table: {
      gene: new Int32Array(peakCount),
      peak: Int32Array.from(peaks),
      distance: Int32Array.from(peaks, peak => (200_000 * peak) / peakCount - 100_000),
      correlation: Float32Array.from(peaks, peak => 0.8 - peak / peakCount),
      q_value: Float64Array.from(peaks, peak => (peak % 2 ? 0.5 : 0.01)),
    },
    geneProfiles: profiles,
    peakProfiles: profiles,
  } as LinksOutput;
}
