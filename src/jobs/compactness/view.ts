import type { JobView } from '../../figures/job-view';
import { REFERENCES } from '../references';
import type { CompactnessOutput } from './types';

export const compactnessView: JobView<CompactnessOutput> = {
  describeMethods: ({ cite }) =>
    `The compactness and separation of the metacells were measured in diffusion space ${cite(REFERENCES.seacells)}.`,
};
