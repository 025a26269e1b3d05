import type { StudyStep } from '../panel/model/study';

const getConditionSkipReason: StudyStep['getSkipReason'] = ({ condition }, trans) =>
  condition === null ? trans.__('No condition is selected under Data.') : null;

/** The steps of "Run study". Each uses the values of its form, and the labels written before it. */
export const studySteps: readonly StudyStep[] = [
  { job: 'partition' },
  { job: 'optimize' },
  { job: 'detect' },
  { job: 'network', getOptions: ({ cell_type }) => ({ groupby: cell_type }) },
  { job: 'traits', getSkipReason: getConditionSkipReason },
  { job: 'differential', getSkipReason: getConditionSkipReason },
];
