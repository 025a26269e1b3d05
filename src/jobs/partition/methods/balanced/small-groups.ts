// Groups that are too small to determine an embedding use the structure of the whole study.
import { bisectLeft, sum } from 'd3-array';
import { findNearestCenters } from '../../../../engine/core/neighbors/packed-points';
import { selectRows } from '../../../../engine/core/neighbors/points';
import { subsampleCells } from '../../../../engine/core/stats/random';
import { defineTask } from '../../../../engine/execution/task';
import type { CellGroup, Labeler, Study } from '../../partitioner';
import { allocateMetacells } from './allocation';
import { computeDissimilarities } from './dissimilarity';
import {
  clusterRegions,
  computeTolerance,
  createMicroclusterRegions,
  getMetacellCountByDepth,
  type RegionPlan,
} from './regions';
import { smoothPoints } from './smoothing';
import { findStructure, type PopulationStructure } from './structure';
import {
  buildSubpopulationTree,
  cutSubpopulationTrees,
  type SubpopulationTree,
} from './subpopulations';

/** A group of at least this many cells determines its own embedding and populations. */
const MIN_LARGE_GROUP_CELLS = 2048;
/** Rounding to whole metacells dominates the depth variation here, so a lower tolerance only costs purity. */
const MIN_TOLERANCE = 0.06;
/** The structure is fitted to all cells of the small groups and a sample of this many cells of the study. */
const STUDY_SAMPLE_SIZE = 16384;

export function isSmallGroup({ cells }: CellGroup, { groups }: Study): boolean {
  return groups.length > 1 && cells.length > 1 && cells.length < MIN_LARGE_GROUP_CELLS;
}

/** Returns the microcluster of each point, and the dissimilarities between microclusters. */
const relateMicroclustersTask = defineTask(
  'relateMicroclusters',
  ({ points, microclusters, seed }: PopulationStructure & { seed: number }) => {
    // Neighbors from the whole study assign a cell more reliably than its own coordinates.
    const labels = findNearestCenters(smoothPoints(points), microclusters.centers);
    return {
      labels,
      dissimilarities: computeDissimilarities(points, { ...microclusters, labels }, seed),
    };
  },
);

const buildTreeTask = defineTask(
  'buildSubpopulationTree',
  (input: { labels: Int32Array; librarySizes: Float64Array; dissimilarities: Float64Array[] }) => {
    const { labels, librarySizes, dissimilarities } = input;
    const regions = createMicroclusterRegions(labels, dissimilarities.length, librarySizes, 1);
    return buildSubpopulationTree(
      regions.filter(region => region.cellCount > 0),
      dissimilarities,
    );
  },
);

/** Allocates `metacellCount` metacells among the subpopulations of all small groups. */
function planRegions(trees: SubpopulationTree[], metacellCount: number): RegionPlan[] {
  const groupRegions = cutSubpopulationTrees(trees, metacellCount);
  const allocations = allocateMetacells(groupRegions.flat(), metacellCount);
  const tolerance = Math.max(computeTolerance(groupRegions.flat(), metacellCount), MIN_TOLERANCE);
  return groupRegions.map(regions => ({
    regions,
    allocations: allocations.splice(0, regions.length),
    tolerance,
  }));
}

async function createLabelers(study: Study): Promise<Map<CellGroup, Labeler>> {
  const { context } = study;
  const groups = study.groups.filter(group => isSmallGroup(group, study));
  const isIncluded = new Uint8Array(context.shape.cells);
  const sample = subsampleCells(study.cells, STUDY_SAMPLE_SIZE, study.options.seed);
  for (const cells of [sample, ...groups.map(group => group.cells)])
    for (const cell of cells) isIncluded[cell] = 1;
  const reference = study.createGroup(study.cells.filter(cell => isIncluded[cell]));
  const structure = await findStructure(context, reference);
  const groupRows = groups.map(({ cells }) => cells.map(cell => bisectLeft(reference.cells, cell)));
  const { labels, dissimilarities } = await context.run(relateMicroclustersTask, {
    ...structure,
    seed: reference.seed,
  });
  const groupLabels = groupRows.map(rows => rows.map(row => labels[row]));
  const trees = await context.map('Finding subpopulations', groups, ({ librarySizes }, index) =>
    context.run(buildTreeTask, { labels: groupLabels[index], librarySizes, dissimilarities }),
  );

  const plans = new Map<number, RegionPlan[]>();
  const getPlans = (gamma: number) => {
    if (!plans.has(gamma))
      plans.set(
        gamma,
        planRegions(
          trees,
          sum(groups, group => getMetacellCountByDepth(group, study, gamma)),
        ),
      );
    return plans.get(gamma)!;
  };
  return new Map(
    groups.map((group, index): [CellGroup, Labeler] => [
      group,
      gamma =>
        clusterRegions(
          context,
          group,
          selectRows(structure.points, groupRows[index]),
          groupLabels[index],
          getPlans(gamma)[index],
        ),
    ]),
  );
}

const labelersByStudy = new WeakMap<Study, Promise<Map<CellGroup, Labeler>>>();

/** Returns the labeler of a small group. The first call for a study prepares all its small groups. */
export async function prepareSmallGroup(group: CellGroup, study: Study): Promise<Labeler> {
  if (!labelersByStudy.has(study)) labelersByStudy.set(study, createLabelers(study));
  return (await labelersByStudy.get(study)!).get(group)!;
}
