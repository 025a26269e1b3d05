// Fits the count model of every group, with one pilot sample each and one shared pass.
import { mean, sum } from 'd3-array';
import { takeValues } from '../../../engine/core/matrix/arrays';
import { range } from '../../../engine/core/matrix/csr';
import { subsampleCells } from '../../../engine/core/stats/random';
import type { JobContext } from '../../../engine/execution/context';
import { formatCount } from '../../../engine/text';
import { isGeneSubset } from '../expression-source';
import { createAdjustedModel, createPooledModel } from './count-model';
import {
  getDefaultDetection,
  getMinDetectedRows,
  type PilotSample,
  readPilotSample,
} from './gene-selection';
import { scanGroups } from './group-scan';
import { createStrata, type Strata } from './strata';
import { createTotalsVisitor, type GroupTotals, sumStrata } from './stratum-totals';
import type { CalibratedInput, GroupModel } from './types';
import { findNonZeroIndices } from './vectors';

export const MIN_ROW_COUNT = 10;
/** Modules are discovered in at most this many rows, and their genes are then tested in all. */
const MAX_SAMPLE_ROWS = 16_384;

/** `model` is null if the group has too few rows or genes. `rowCount` excludes empty rows. */
export interface PreparedGroup {
  readonly model: GroupModel | null;
  readonly rowCount: number;
  readonly pilot: PilotSample;
  readonly notes: string[];
}

/** A gene subset that holds under half of the counts takes its depth from the recorded sizes. */
function getLibrarySizes(
  input: CalibratedInput,
  rows: Int32Array,
  totals: GroupTotals,
): Float64Array {
  const recorded = input.fullLibrarySizes && takeValues(input.fullLibrarySizes, rows);
  const isSubset =
    isGeneSubset(totals.librarySizes, recorded) && sum(recorded!) > 2 * sum(totals.librarySizes);
  return isSubset ? recorded! : totals.librarySizes;
}

interface ScannedGroup {
  readonly rows: Int32Array;
  readonly pilot: PilotSample;
  readonly strata: Strata;
  readonly columns: Int32Array;
  readonly totals: GroupTotals;
}

function createGroupModel(
  input: CalibratedInput,
  { rows, pilot, strata, columns, totals }: ScannedGroup,
  notes: string[],
): GroupModel | null {
  const positions = findNonZeroIndices(totals.librarySizes);
  const rowCount = positions.length;
  if (rowCount < rows.length) {
    notes.push(`Excluded for having no counts: ${formatCount(rows.length - rowCount, 'row')}.`);
  }
  const requested = new Set(input.genes);
  const minDetected = rowCount * (input.min_detection ?? getDefaultDetection(rowCount));
  const genes = range(0, columns.length).filter(
    gene =>
      totals.detected[gene] >=
      Math.max(getMinDetectedRows(rowCount), requested.has(columns[gene]) ? 0 : minDetected),
  );
  if (rowCount < MIN_ROW_COUNT || genes.length < input.min_module_size) return null;
  const modeledRows = takeValues(rows, positions);
  const librarySizes = getLibrarySizes(input, rows, totals);
  const cellCounts = input.cellCounts && takeValues(input.cellCounts, modeledRows);
  const modelInput = {
    columns: takeValues(columns, genes),
    strata: { ...strata, codes: takeValues(strata.codes, positions) },
    counts: totals.counts.map(counts => takeValues(counts, genes)),
    sizeFactors: Float32Array.from(positions, i => librarySizes[i] - totals.abundantCounts[i] + 1),
    cellCounts,
  };
  notes.push(...strata.notes);
  return {
    rows: modeledRows,
    librarySizes: takeValues(librarySizes, positions),
    adjusted: createAdjustedModel(modelInput, notes),
    pooled: createPooledModel(modelInput),
    isAbundant: Uint8Array.from(modelInput.columns, column => pilot.isAbundant[column]),
    sample: subsampleCells(range(0, rowCount), MAX_SAMPLE_ROWS, input.seed),
    meanCellCount: mean(cellCounts ?? [1])!,
  };
}

/** `groups` holds the ascending, non-empty row indices of each group. */
export async function prepareGroups(
  context: JobContext,
  input: CalibratedInput,
  groups: Int32Array[],
): Promise<PreparedGroup[]> {
  const requested = new Set(input.genes);
  const plans = await context.map('Sampling genes', groups, async rows => {
    const pilot = await readPilotSample(context, rows, input.seed);
    // Half of the threshold allows for the sampling error of the pilot.
    const minDetection = (input.min_detection ?? getDefaultDetection(rows.length)) / 2;
    const columns = range(0, context.shape.genes).filter(
      column => pilot.detection[column] >= minDetection || requested.has(column),
    );
    const strata = createStrata(input, rows);
    return {
      ...createTotalsVisitor(rows, strata, columns, pilot.isAbundant),
      pilot,
      strata,
      columns,
    };
  });
  await scanGroups(context, 'Reading counts', sumStrata, plans);
  return plans.map(plan => {
    const notes: string[] = [];
    const rowCount = findNonZeroIndices(plan.totals.librarySizes).length;
    return { model: createGroupModel(input, plan, notes), rowCount, pilot: plan.pilot, notes };
  });
}
