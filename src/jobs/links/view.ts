import { mode } from 'd3-array';
import { formatCount, formatInteger } from '../../engine/text';
import {
  type FigureLimits,
  sampleEvenly,
  takeNumbers,
  takeStrings,
} from '../../figures/downsample';
import type { Figure } from '../../figures/figure';
import type { JobView } from '../../figures/job-view';
import { pairKind } from '../coexpression/figures/pair';
import { takeVerdictCodes } from '../detect/figures/verdicts';
import { REFERENCES } from '../references';
import { createDistanceFigure, distanceKind } from './figures/distance';
import { createLocusFigure, locusKind } from './figures/locus';
import type { LinksOutput, StoredProfiles } from './types';

/** The scatter of the pair in `row` of the table, if the result stores both of its profiles. */
function createScatterFigures(output: LinksOutput, row: number, limits: FigureLimits): Figure[] {
  const { table, metacells, verdicts } = output;
  const indices = sampleEvenly(metacells.length, limits.points);
  const takeProfile = ({ features, values }: StoredProfiles, feature: number) => {
    const index = features.indexOf(feature);
    return index < 0 ? null : takeNumbers(values.subarray(index * metacells.length), indices);
  };
  const x = takeProfile(output.peakProfiles, table.peak[row]);
  const y = takeProfile(output.geneProfiles, table.gene[row]);
  if (!x || !y) return [];
  const verdict = takeVerdictCodes(verdicts ?? metacells.map(() => 'untested'), indices);
  return [
    pairKind.create({
      geneX: output.peaks[table.peak[row]],
      geneY: output.genes[table.gene[row]],
      condition: '',
      metacells: { label: takeStrings(metacells, indices), x, y, verdict },
      rAll: (table.correlation_all ?? table.correlation)[row],
      rTrustworthy: (table.correlation_trustworthy ?? table.correlation)[row],
      totalMetacells: metacells.length,
    }),
  ];
}

function findMostLinkedGene({ table, genes, fdr }: LinksOutput): string | undefined {
  const linkedGenes = table.gene.filter((_, row) => table.q_value[row] < fdr);
  return linkedGenes.length > 0 ? genes[mode(linkedGenes)] : undefined;
}

export const linksView: JobView<LinksOutput> = {
  figureKinds: [distanceKind, locusKind],
  createFigures: output => [createDistanceFigure(output)],
  createSelectionFigures(output, selection, limits) {
    const { peak, gene = peak === undefined ? findMostLinkedGene(output) : undefined } = selection;
    const { table, genes, peaks } = output;
    const row = table.gene.findIndex(
      (index, row) =>
        (gene ?? genes[index]) === genes[index] &&
        (peak === undefined || peaks[table.peak[row]] === peak),
    );
    return row < 0
      ? []
      : [createLocusFigure(output, table.gene[row]), ...createScatterFigures(output, row, limits)];
  },
  describeMethods({ output: { table, window, covariation, fdr }, cite }) {
    const components =
      covariation === 'within'
        ? ' and for the principal components of expression'
        : ', after denoising expression by its principal components';
    return (
      `Peaks within ${formatInteger(window)} bp of a transcription start site (${formatCount(table.gene.length, 'pair')}) were ` +
      `tested for positive correlation with the gene over ${table.q_value_all ? 'the metacells that were not dubious' : 'all metacells'}, ` +
      `adjusting for library size${components}. P-values came from the empirical distribution of distant peaks ` +
      `of similar abundance, and were converted to q-values ${cite(REFERENCES.storey)} (FDR ${fdr}).`
    );
  },
};
