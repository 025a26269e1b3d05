import { sum } from 'd3-array';
import type { CellGroup, Labeler, Partitioner, Study } from '../../partitioner';
import { allocateMetacells } from './allocation';
import { splitPopulation } from './population-chunks';
import { findPopulations } from './populations';
import {
  clusterRegions,
  computeTolerance,
  createMicroclusterRegions,
  getMetacellCountByDepth,
} from './regions';
import { isSmallGroup, prepareSmallGroup } from './small-groups';
import { findStructure } from './structure';

/** Prepares a group that has enough cells to determine its own embedding and populations. */
async function prepareLargeGroup(group: CellGroup, study: Study): Promise<Labeler> {
  const { librarySizes, seed } = group;
  const { points, microclusters } = await findStructure(study.context, group);
  const { labels, centers, edges } = microclusters;
  return gamma => {
    const metacellCount = getMetacellCountByDepth(group, study, gamma);
    const targetDepth = sum(librarySizes) / metacellCount;
    const leaves = createMicroclusterRegions(labels, edges.length + 1, librarySizes, targetDepth);
    const regions = findPopulations(leaves, microclusters, metacellCount).flatMap(population =>
      splitPopulation(population, leaves, centers, seed),
    );
    return clusterRegions(study.context, group, points, labels, {
      regions,
      allocations: allocateMetacells(regions, metacellCount),
      tolerance: computeTolerance(regions, metacellCount),
    });
  };
}

/** Compact metacells of even library size, within populations that are found from the counts. */
export const balanced: Partitioner = {
  prepareGroup: (group, study) =>
    isSmallGroup(group, study) ? prepareSmallGroup(group, study) : prepareLargeGroup(group, study),
};
