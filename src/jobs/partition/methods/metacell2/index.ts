import { getMetacellCount, type Partitioner } from '../../partitioner';
import { validateCountInput } from '../count-input';
import { divideIntoPiles } from './divide';
import { MIN_NEIGHBOR_COUNT, partitionPileTask } from './pile';
import { PileLabels } from './pile-labels';

/** The approximate fraction of the time that the first pass takes. */
const FIRST_PASS_FRACTION = 0.9;

/** MetaCell2 (Ben-Kiki et al. 2022). The outliers of all piles are pooled and partitioned once more. */
export const metacell2: Partitioner = {
  unassignedReasons: [
    'a gene separates them from the other cells of their metacell by a gap of more than 8-fold',
    'their metacell was too small and was dissolved',
  ],
  async prepareGroup(group, study) {
    validateCountInput('metacell2', study.options, ['rna']);
    const piles = await divideIntoPiles(study, group.cells, group.seed);
    return async (gamma, reportFraction) => {
      const result = new PileLabels(group, study, gamma);
      await result.partitionPiles(partitionPileTask, piles, fraction =>
        reportFraction(FIRST_PASS_FRACTION * fraction),
      );
      const outliers = group.cells.filter((_, index) => result.labels[index] < 0);
      // A complete graph or a single metacell would pool outliers almost regardless of similarity.
      if (outliers.length > MIN_NEIGHBOR_COUNT && getMetacellCount(outliers.length, gamma) > 1) {
        const outlierPiles = await divideIntoPiles(study, outliers, group.seed);
        await result.partitionPiles(partitionPileTask, outlierPiles, fraction =>
          reportFraction(FIRST_PASS_FRACTION + (1 - FIRST_PASS_FRACTION) * fraction),
        );
      }
      return result.labels;
    };
  },
};
