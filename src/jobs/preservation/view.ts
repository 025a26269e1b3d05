import type { Options } from '../../engine/declaration/spec';
import type { JobView } from '../../figures/job-view';
import { REFERENCES } from '../references';
import { createPreservationFigures, preservationKind } from './figures/preservation';
import type { preservationSpec } from './spec';
import type { PreservationOutput } from './types';

export const preservationView: JobView<PreservationOutput, Options<typeof preservationSpec>> = {
  figureKinds: [preservationKind],
  createFigures: createPreservationFigures,
  describeMethods: ({ output, options, cite }) =>
    (output.table.refit_overlap ? 'The network was refitted on half of the data. ' : '') +
    `Preservation of the modules in ${output.test} was measured by Zsummary ${cite(REFERENCES.preservation)}, ` +
    `from ${options.permutations} permutations.`,
};
