import { createClassifier, summarizeVerdicts } from './classify';
import { classifyModalities } from './modalities';
import type { DetectOutput, ThresholdOptions } from './types';

/** The result that the same call would have given with the `changed` cutoff and weight. */
export function reclassifyDetection(output: DetectOutput, changed: ThresholdOptions): DetectOutput {
  const thresholds = { min_effect: output.min_effect, ...changed };
  if (output.modalities) return classifyModalities(output, output.modalities, thresholds);
  const table = createClassifier(output.rule, output.nulls, thresholds)(output.table);
  return { ...output, ...summarizeVerdicts(table, thresholds) };
}
