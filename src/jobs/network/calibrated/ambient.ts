// Flags modules that look like ambient RNA. The counts of cells alone cannot prove that they are.
import { max, mean, median } from 'd3-array';
import { takeValues } from '../../../engine/core/matrix/arrays';
import type { PilotSample } from './gene-selection';
import type { CalibratedInput, FoundModule } from './types';

const HUB_COUNT = 20;
/** The hubs are this many times more abundant in another cell type than in the module's own. */
const MIN_FOREIGN_RATIO = 5;
/** Mitochondrial and hemoglobin transcripts, which lysed cells release. */
const LYSIS_GENE = /^(mt[-:]|hb[ab](\d|$|-))/i;
const MIN_LYSIS_FRACTION = 0.3;
/** A constant number of ambient molecules in every droplet gives a depth slope of -1. */
const MAX_DEPTH_SLOPE = -0.4;
/** The markers of a shallow cell type also have a negative slope, but they are more coherent. */
const MAX_VARIANCE_EXPLAINED = 0.3;

/** The network of one cell type. Module genes are indices into `columns`. */
export interface TypeNetwork {
  readonly columns: Int32Array;
  readonly modules: FoundModule[];
  readonly pilot: PilotSample;
}

/** Returns a flag for each module of `own`. `others` is empty unless the networks are by cell type. */
export function flagAmbientModules(
  own: TypeNetwork,
  others: TypeNetwork[],
  { geneNames, mixesCellTypes }: CalibratedInput,
): boolean[] {
  return own.modules.map(({ genes, kme, inspection: { depthSlope } }) => {
    const hubs = takeValues(own.columns, genes.subarray(0, HUB_COUNT));
    const lysisCount = hubs.filter(column => LYSIS_GENE.test(geneNames[column])).length;
    const foreignRatio = median(
      hubs,
      column =>
        (max(others, ({ pilot }) => pilot.fractions[column]) ?? 0) / own.pilot.fractions[column],
    )!;
    const varianceExplained = mean(genes.subarray(0, HUB_COUNT), gene => kme[gene] * kme[gene])!;
    return (
      lysisCount >= MIN_LYSIS_FRACTION * hubs.length ||
      foreignRatio >= MIN_FOREIGN_RATIO ||
      (!mixesCellTypes &&
        depthSlope < MAX_DEPTH_SLOPE &&
        varianceExplained < MAX_VARIANCE_EXPLAINED)
    );
  });
}
