// A pilot sample of each group chooses the genes to model and the genes of the size factors.
import { sum } from 'd3-array';
import { range } from '../../../engine/core/matrix/csr';
import { subsampleCells } from '../../../engine/core/stats/random';
import type { JobContext } from '../../../engine/execution/context';
import { defineCellTask } from '../../../engine/execution/task';

const MAX_PILOT_ROWS = 2048;
/** A gene above this fraction of all counts is abundant: its changes shift every other fraction. */
const MAX_REFERENCE_FRACTION = 5e-4;
/** In a small gene panel, the limit rises until the other genes hold this fraction of the counts. */
const MIN_REFERENCE_TOTAL = 0.25;

export interface PilotSample {
  /** By column: the fraction of all counts, and of the non-empty rows that detect the gene. */
  readonly fractions: Float64Array;
  readonly detection: Float64Array;
  /** By column: 1 if the gene is too abundant for the size factors. */
  readonly isAbundant: Uint8Array;
}

const sumColumns = defineCellTask('sumPilotColumns', (_: null, counts) => {
  const { rows, columns, indptr, indices, values } = counts;
  const [totals, detected] = [new Float64Array(columns), new Float64Array(columns)];
  for (let k = 0; k < indptr[rows]; k++) {
    totals[indices[k]] += values[k];
    detected[indices[k]]++;
  }
  const rowCount = range(0, rows).filter(row => indptr[row + 1] > indptr[row]).length;
  return { totals, detected, rowCount };
});

function findAbundanceLimit(fractions: Float64Array): number {
  let total = 0;
  const limit = fractions.toSorted().find(fraction => (total += fraction) >= MIN_REFERENCE_TOTAL);
  return Math.max(limit ?? 0, MAX_REFERENCE_FRACTION);
}

export async function readPilotSample(
  context: JobContext,
  rows: Int32Array,
  seed: number,
): Promise<PilotSample> {
  const sample = subsampleCells(rows, MAX_PILOT_ROWS, seed);
  const { totals, detected, rowCount } = await context.runOnCells(sumColumns, sample, null);
  const grandTotal = sum(totals) || 1;
  const fractions = totals.map(total => total / grandTotal);
  const limit = findAbundanceLimit(fractions);
  return {
    fractions,
    detection: detected.map(count => count / (rowCount || 1)),
    isAbundant: Uint8Array.from(fractions, fraction => Number(fraction > limit)),
  };
}

/** The fewest rows in which any modeled gene is detected. */
export function getMinDetectedRows(rowCount: number): number {
  return Math.min(10, rowCount / 2);
}

/** The default of `min_detection`: 3%, which decreases to 1% between 10,000 and 30,000 rows. */
export function getDefaultDetection(rowCount: number): number {
  return Math.min(Math.max(300 / rowCount, 0.01), 0.03);
}
