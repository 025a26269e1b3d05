import { exp } from '../../engine/core/kernels/math';
import { range } from '../../engine/core/matrix/csr';
import type { Factor } from '../../engine/core/matrix/factor';

import type { Random } from '../../engine/core/stats/random';

/** The parameters that all simulated cells share. A gene's rate is abundance × exp(loading × module activity). */
export interface Genome {
  readonly abundances: Float64Array;
  readonly loadings: Float64Array;
  readonly modules: Factor;
}

/** The fraction of genes in each module. It is reduced if the modules would hold over half of them. */
const MODULE_FRACTION = 0.024;

/** Peaks differ less in abundance than genes do. */
const LOG_ABUNDANCE_SD = { rna: 1.4, atac: 0.8 };

export function drawGenome(
  random: Random,
  geneCount: number,
  moduleNames: string[],
  modality: 'rna' | 'atac',
): Genome {
  const moduleSize = Math.ceil(geneCount * Math.min(MODULE_FRACTION, 0.5 / moduleNames.length));
  const codes = random
    .shuffle(range(0, geneCount))
    .map(rank => (rank < moduleSize * moduleNames.length ? rank / moduleSize : -1));
  // Module genes are highly expressed, so that each is detectable.
  const abundances = Float64Array.from(codes, module =>
    exp(module < 0 ? LOG_ABUNDANCE_SD[modality] * random.normal() : 1.2 + 0.5 * random.normal()),
  );
  const loadings = abundances.map(() => 0.7 + 0.6 * random.uniform());
  return { abundances, loadings, modules: { codes, levels: moduleNames } };
}

/** Genes are numbered within their module, as in `IFN_3`. Peaks are named by position. */
export function createFeatureNames({ codes, levels }: Factor, modality: 'rna' | 'atac'): string[] {
  if (modality === 'atac') {
    return Array.from(codes, (_, peak) => `chr1:${1000 * peak + 1}-${1000 * peak + 500}`);
  }
  const counters = new Int32Array(levels.length + 1);
  return Array.from(codes, module => `${levels[module] ?? 'GENE'}_${++counters[module + 1]}`);
}
