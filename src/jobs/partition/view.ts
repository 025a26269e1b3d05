import type { Options } from '../../engine/declaration/spec';
import { formatCount } from '../../engine/text';
import type { FigureLimits } from '../../figures/downsample';
import type { Figure } from '../../figures/figure';
import type { JobView } from '../../figures/job-view';
import { createDistributionsFigure, distributionsKind } from './figures/distributions';
import { embeddingKind } from './figures/embedding';
import { createEmbeddingFigure } from './figures/embedding-data';
import { describeEmbeddingOptions, describePartitioner } from './methods';
import type { partitionSpec } from './spec';
import type { PartitionOutput } from './types';

function createPartitionFigures(output: PartitionOutput, limits: FigureLimits): Figure[] {
  const { cellMap, membership, table, purityColumn: column } = output;
  const purities = column !== null && table.purity ? [{ column, values: table.purity }] : [];
  return [
    createEmbeddingFigure(cellMap, membership, table, limits),
    createDistributionsFigure(table, purities),
  ];
}

export const partitionView: JobView<PartitionOutput, Options<typeof partitionSpec>> = {
  figureKinds: [embeddingKind, distributionsKind],
  createFigures: createPartitionFigures,
  describeMethods: ({ output: { method, gamma, table, modalities }, options, cite }) =>
    `Cells were grouped into ${formatCount(table.size.length, 'metacell')} by ${describePartitioner(method, cite)} ` +
    `at gamma ${gamma}${describeEmbeddingOptions(options)}${modalities ? `, on a joint embedding of ${modalities.modality.join(' and ').toUpperCase()} weighted by signal-to-noise ratio` : ''} (seed ${options.seed}).`,
};
