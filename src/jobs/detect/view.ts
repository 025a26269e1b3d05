import type { Options } from '../../engine/declaration/spec';
import type { FigureLimits } from '../../figures/downsample';
import type { Figure } from '../../figures/figure';
import type { JobView } from '../../figures/job-view';
import { createDistributionsFigure } from '../partition/figures/distributions';
import { createEmbeddingFigure } from '../partition/figures/embedding-data';
import { createMcDivFigure, mcdivKind } from './figures/mcdiv';
import { describeVerdicts } from './methods';
import type { detectSpec } from './spec';
import type { DetectOutput } from './types';

export function createDetectFigures(output: DetectOutput, limits: FigureLimits): Figure[] {
  const { cellMap, membership, table } = output;
  return [
    createMcDivFigure(output, limits),
    ...(cellMap ? [createEmbeddingFigure(cellMap, membership, table, limits)] : []),
    createDistributionsFigure(table),
  ];
}

export const detectView: JobView<DetectOutput, Options<typeof detectSpec>> = {
  figureKinds: [mcdivKind],
  createFigures: createDetectFigures,
  describeMethods: describeVerdicts,
};
