// Eigengenes are module scores of the pooled model, so they keep donor and condition differences.
import { mean } from 'd3-array';
import { withArena } from '../../../engine/core/kernels/arena';
import { range } from '../../../engine/core/matrix/csr';
import type { JobContext } from '../../../engine/execution/context';
import { dot } from '../eigengene';
import { createModelVisitor, defineGroupTask, scanGroups } from './group-scan';
import {
  combineRows,
  forEachResidualTile,
  type ScoringInput,
  selectSourceGenes,
  TILE_ROWS,
} from './tiles';
import type { GroupModel, GroupModules } from './types';

const scoreRows = defineGroupTask('scoreRows', (input: ScoringInput, counts, rows) =>
  withArena(arena => {
    const scores = input.modules.map(() => new Float32Array(rows.length));
    const tileScores = arena.f32(TILE_ROWS);
    forEachResidualTile({ ...input, counts, rows }, ({ values, start, rowCount }) =>
      input.modules.forEach((weights, module) => {
        combineRows(values.ptr, TILE_ROWS, weights, tileScores.ptr);
        scores[module].set(tileScores.view.subarray(0, rowCount), start);
      }),
    );
    return scores;
  }),
);

function createScoringVisitor({ rows, pooled }: GroupModel, { modules, parameters }: GroupModules) {
  const members = Int32Array.from(modules.flatMap(({ genes }) => [...genes]));
  const source = selectSourceGenes({ model: pooled, parameters }, members);
  let geneCount = 0;
  const weights = modules.map(({ values }) => ({
    genes: range(geneCount, (geneCount += values.length)),
    values,
  }));
  const scores = modules.map(() => new Float32Array(rows.length));
  const visitor = createModelVisitor(
    source.model,
    rows,
    { parameters: source.parameters, modules: weights },
    (block: Float32Array[], start) =>
      block.forEach((values, module) => scores[module].set(values, start)),
  );
  return { ...visitor, scores };
}

function standardizeScores(scores: Float32Array): Float32Array {
  const center = mean(scores)!;
  const centered = scores.map(score => score - center);
  const norm = Math.sqrt(dot(centered, centered));
  return centered.map(score => score / norm);
}

/** By group and module: a centered unit vector over the group's rows, as in WGCNA. */
export async function computeEigengenes(
  context: JobContext,
  groups: GroupModel[],
  results: GroupModules[],
): Promise<Float32Array[][]> {
  const visitors = groups.map((group, i) => createScoringVisitor(group, results[i]));
  const activeVisitors = visitors.filter(({ scores }) => scores.length > 0);
  await scanGroups(context, 'Computing eigengenes', scoreRows, activeVisitors);
  return visitors.map(({ scores }) => scores.map(standardizeScores));
}
