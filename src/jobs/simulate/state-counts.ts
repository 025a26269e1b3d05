import { defineTask } from '../../engine/execution/task';
import { padToLanes, withArena } from '../../engine/core/kernels/arena';
import { exp } from '../../engine/core/kernels/math';
import { kernels } from '../../engine/core/kernels/wasm';
import { type RowBlock, createRowBlock, type SparseRow } from '../../engine/core/matrix/row-block';
import { Random } from '../../engine/core/stats/random';
import { sampleGamma, samplePoisson } from '../../engine/core/stats/sampling';
import type { Genome } from './genome';

/** Each gene of each state takes its factor from a table of this many gamma variates, for speed. */
const VARIATE_COUNT = 4096;

/** Gamma variates of mean 1. */
export function sampleVariationFactors(random: Random, cv: number): Float64Array {
  const variance = cv * cv;
  return new Float64Array(VARIATE_COUNT).map(() =>
    variance > 0 ? variance * sampleGamma(random, 1 / variance) : 1,
  );
}

export interface StateBlock {
  readonly genome: Genome;
  readonly variation: Float64Array;
  /** Each state, with the rows of the block that are its cells. */
  readonly states: { activities: number[]; rows: Int32Array }[];
  readonly depths: Float64Array;
  readonly seed: number;
}

function drawProfile(
  random: Random,
  { genome, variation }: StateBlock,
  activities: number[],
  profile: Float64Array,
): void {
  const { abundances, loadings, modules } = genome;
  for (let gene = 0; gene < profile.length; gene++) {
    const module = modules.codes[gene];
    const regulation = module < 0 ? 1 : exp(loadings[gene] * activities[module]);
    profile[gene] =
      abundances[gene] * regulation * variation[random.uint32() & (VARIATE_COUNT - 1)];
  }
}

/** Samples a Poisson total and distributes it multinomially, which makes each gene's count Poisson. */
export const drawStateCounts = defineTask('drawStateCounts', (block: StateBlock): RowBlock =>
  withArena(arena => {
    const random = new Random(block.seed);
    const geneCount = block.genome.abundances.length;
    const profile = arena.f64(geneCount);
    const table = arena.scratch(8 * geneCount);
    const geneCounts = arena.i32(padToLanes(geneCount, 16));
    const [indices, values] = [arena.i32(geneCount), arena.i32(geneCount)];
    const cells = new Array<SparseRow>(block.depths.length);
    for (const { activities, rows } of block.states) {
      drawProfile(random, block, activities, profile.view);
      kernels.createAliasTable(profile.ptr, geneCount, indices.ptr, table);
      for (const row of rows) {
        const molecules = samplePoisson(random, block.depths[row]);
        kernels.drawMolecules(
          table,
          geneCount,
          molecules,
          random.uint32(),
          random.uint32(),
          geneCounts.ptr,
        );
        const nonZeroCount = kernels.flushCounts(
          geneCounts.ptr,
          geneCount,
          indices.ptr,
          values.ptr,
        );
        cells[row] = {
          indices: indices.copy(0, nonZeroCount),
          values: values.copy(0, nonZeroCount),
        };
      }
    }
    return createRowBlock(cells, geneCount);
  }),
);
