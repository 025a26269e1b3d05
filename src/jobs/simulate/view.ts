import type { Options } from '../../engine/declaration/spec';
import type { JobView } from '../../figures/job-view';
import type { simulateSpec } from './spec';
import type { SimulateOutput } from './types';

export const simulateView: JobView<SimulateOutput, Options<typeof simulateSpec>> = {
  describeMethods: ({ options }) =>
    `Counts were simulated (kind “${options.kind}”, seed ${options.seed}).`,
};
