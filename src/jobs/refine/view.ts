import type { Options } from '../../engine/declaration/spec';
import type { JobView } from '../../figures/job-view';
import { describeVerdicts } from '../detect/methods';
import type { DetectOutput } from '../detect/types';
import { createDetectFigures } from '../detect/view';
import { describePartitioner } from '../partition/methods';
import { REFERENCES } from '../references';
import type { refineSpec } from './spec';

export const refineView: JobView<DetectOutput, Options<typeof refineSpec>> = {
  createFigures: createDetectFigures,
  describeMethods: ({ output, options, cite }) =>
    `Metacells that were dubious at a cutoff of ${Math.max(options.relaxed_cutoff, output.cutoff)} were split by mcRigor’s ` +
    `two-step procedure ${cite(REFERENCES.mcrigor)}, with ${describePartitioner(options.method, cite)}. ` +
    (options.dissolve ? 'Those that remained dubious were dissolved into single cells. ' : '') +
    describeVerdicts({ output, options, cite }),
};
