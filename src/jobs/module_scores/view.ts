import { formatCount } from '../../engine/text';
import type { JobView } from '../../figures/job-view';
import type { ModuleScoresOutput } from './types';

export const moduleScoresView: JobView<ModuleScoresOutput> = {
  describeMethods: ({ output }) =>
    `Single cells were scored for ${formatCount(output.modules.length, 'module')}.`,
};
