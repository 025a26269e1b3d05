import type { Partitioner } from '../../partitioner';
import { validateCountInput } from '../count-input';
import { divideIntoPiles } from '../metacell2/divide';
import { PileLabels } from '../metacell2/pile-labels';
import { coverPileTask } from './pile';

/** MetaCell (Baran et al. 2019). A group that is too large for one graph uses MetaCell2's piles. */
export const metacell: Partitioner = {
  unassignedReasons: [
    'they have no edge in the co-clustering graph',
    'a gene is more than 8-fold above its expected count in their metacell',
  ],
  async prepareGroup(group, study) {
    validateCountInput('metacell', study.options, ['rna']);
    const piles = await divideIntoPiles(study, group.cells, group.seed);
    return async (gamma, reportFraction) => {
      const result = new PileLabels(group, study, gamma);
      await result.partitionPiles(coverPileTask, piles, reportFraction);
      return result.labels;
    };
  },
};
