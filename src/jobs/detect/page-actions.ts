/** Revisions of a result that has verdicts, and the calls that continue from it. */
import type { JobResult } from '../../panel/results/tokens';
import type { INotebookModel } from '../../panel/tokens';
import { getSpec } from '../../panel/workflow';
import type { JobCall, JobOptions } from '../../session/protocol';
import { classifySweep } from '../optimize/sweep';
import type { OptimizeOutput } from '../optimize/types';
import { reclassifyDetection } from './reclassify';
import type { DetectOutput, ThresholdOptions } from './types';

export type VerdictResult = JobResult<DetectOutput | OptimizeOutput>;

export function hasVerdicts(result: JobResult): result is VerdictResult {
  return ['detect', 'optimize', 'refine'].includes(result.job);
}

/** The tested partition: for a sweep, the picked one or else the best. */
export function getPartition({ output }: VerdictResult): DetectOutput {
  return 'best' in output ? output.best : output;
}

/**
 * Whether other thresholds can be applied without a new run. The partition of `refine` depends on
 * its cutoff, and a stored sweep has only its best partition.
 */
export function isRevisable({ fingerprint, job, output }: VerdictResult): boolean {
  if (fingerprint === null || job === 'refine') return false;
  return !('partitions' in output) || output.partitions.length > 0;
}

/** Reclassifies `result` with the changed thresholds, and copies them to the job's form. */
export function reviseThresholds(
  model: INotebookModel,
  result: VerdictResult,
  changes: Partial<ThresholdOptions>,
): void {
  const { job, output } = result;
  const thresholds = { cutoff: output.cutoff, weight: output.weight, ...changes };
  const revised =
    'best' in output ? classifySweep(output, thresholds) : reclassifyDetection(output, thresholds);
  model.results.revise(result, revised, changes);
  model.form.setOptions(job, changes);
}

/** The call of `job` on the partition of `result`, with the options that the two jobs share. */
export function createFollowUpCall(
  result: VerdictResult,
  job: string,
  overrides: JobOptions,
): JobCall {
  const { variable, options } = result.call!;
  // Built labels are unique across groups, and a sweep's draws are divided among its partitions.
  const excluded = [
    'key_added',
    'gammas',
    ...(result.job === 'detect' ? [] : ['groupby', 'draws']),
  ];
  const shared = Object.entries(options).filter(
    ([name]) => name in getSpec(job).options && !excluded.includes(name),
  );
  return {
    job,
    variable,
    options: { ...Object.fromEntries(shared), key: getPartition(result).key, ...overrides },
  };
}
