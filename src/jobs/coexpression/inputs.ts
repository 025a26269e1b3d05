import { type Factor, filterFactor } from '../../engine/core/matrix/factor';
import type { CountStatistics } from '../../engine/core/preprocess/count-statistics';
import type { Modality } from '../../engine/core/preprocess/features';
import { MetacellError } from '../../engine/errors';
import type { JobContext } from '../../engine/execution/context';
import { testMetacells } from '../detect/run';
import type { Verdict } from '../detect/types';
import type { Module } from './conditions';

export interface CoexpressionInput {
  readonly metacells: Factor;
  /** Each metacell's verdict from an earlier test, or null to test them here. */
  readonly verdicts: Verdict[] | null;
  readonly conditions: Factor | null;
  readonly donors: Factor | null;
  readonly reference: string | null;
  /** Distinct columns that the user chose. */
  readonly geneColumns: Int32Array | null;
  readonly modules: Module[] | null;
  readonly geneNames: string[];
  readonly n_genes: number;
  readonly modality: Modality;
  readonly seed: number;
}

/** The inputs that all steps of the job share. */
export interface JobState {
  readonly input: CoexpressionInput;
  readonly context: JobContext;
  readonly statistics: CountStatistics;
  readonly metacells: Factor;
  /** The condition of each cell that is in a metacell. Without `condition`, there is one level. */
  readonly conditions: Factor;
  readonly verdicts: Verdict[];
  readonly notes: string[];
}

export function resolveConditions(provided: Factor | null, metacells: Factor): Factor {
  const singleLevel = { codes: new Int32Array(metacells.codes.length), levels: [''] };
  const conditions = filterFactor(provided ?? singleLevel, cell => metacells.codes[cell] >= 0);
  if (conditions.levels.length > 0) return conditions;
  throw new MetacellError('No cell in a metacell has a condition. Check the condition column.');
}

export function resolveReference({ levels }: Factor, reference: string | null): number {
  const level = reference === null ? 0 : levels.indexOf(reference);
  if (level >= 0) return level;
  throw new MetacellError(
    `No metacell has cells of reference='${reference}'; expected one of ${levels.join(', ')}.`,
  );
}

export async function resolveVerdicts(
  metacells: Factor,
  input: CoexpressionInput,
  context: JobContext,
): Promise<Verdict[]> {
  if (!input.verdicts) {
    return (await testMetacells(context, metacells, input.modality, input.seed)).verdict;
  }
  const withCounts = new Set(metacells.levels);
  return input.verdicts.filter((_, metacell) => withCounts.has(input.metacells.levels[metacell]));
}
