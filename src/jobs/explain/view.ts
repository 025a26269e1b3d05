import {
  type FigureLimits,
  MAX_HEATMAP_ROWS,
  sampleEvenly,
  takeNumbers,
  takeStrings,
  takeTriangle,
} from '../../figures/downsample';
import type { Figure } from '../../figures/figure';
import type { JobView } from '../../figures/job-view';
import { driversKind } from './figures/drivers';
import { membersKind } from './figures/members';
import type { ExplainOutput } from './types';

function createExplainFigures(
  { genes, subject, beside }: ExplainOutput,
  limits: FigureLimits,
): Figure[] {
  const details = beside ? [subject, beside] : [subject];
  const side = Math.min(Math.floor(Math.sqrt(limits.heatmapValues / 3)), MAX_HEATMAP_ROWS);
  const columns = sampleEvenly(genes.length, side);
  const members = details.map(({ metacell, names, expression }) => {
    const cells = sampleEvenly(names.length, side);
    const indices = cells.flatMap(cell => columns.map(gene => cell * genes.length + gene));
    const values = takeNumbers(expression, indices);
    return { label: metacell, cells: takeStrings(names, cells), values, totalCells: names.length };
  });
  const drivers = details.map(({ metacell, correlation }) => ({
    label: metacell,
    values: takeTriangle(correlation, genes.length, columns),
  }));
  const shown = takeStrings(genes, columns);
  if (shown.length === 0) return [];
  return [
    membersKind.create({ genes: shown, metacells: members }),
    driversKind.create({ genes: shown, metacells: drivers }),
  ];
}

export const explainView: JobView<ExplainOutput> = {
  figureKinds: [membersKind, driversKind],
  createFigures: createExplainFigures,
  describeMethods: ({ output }) =>
    `The cells of metacell ${output.subject.metacell} were ordered by their first principal component.`,
};
