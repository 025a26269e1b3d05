// DESeq2's algorithm (Love, Huber and Anders 2014) on one matrix of sample counts.
import { range } from 'd3-array';
import { concatenateArrays } from '../../../engine/core/matrix/arrays';
import type { JobContext } from '../../../engine/execution/context';
import { fitDispersionTrend } from './dispersion-trend';
import type { SampleModel } from './gene-model';
import { type ContrastStatistics, estimateDispersions, testGenes } from './gene-tasks';
import { adjustWithIndependentFiltering } from './independent-filtering';
import { countCoefficients } from './least-squares';

export interface DeseqInput {
  readonly samples: SampleModel;
  /** Integer counts, genes by samples, row-major. */
  readonly counts: Float32Array;
  /** Each sample's level: 0 for the reference, and `j + 1` for the level of dense column `j`. */
  readonly levels: Int32Array;
  readonly contrastCount: number;
  readonly fdr: number;
}

export interface DeseqFit {
  readonly baseMeans: Float64Array;
  readonly dispersions: Float64Array;
  readonly contrasts: (ContrastStatistics & { readonly qValue: Float64Array })[];
}

/** The number of counts in one task. Genes are independent, so it does not affect the result. */
const CHUNK_VALUES = 32_768;

function concatenate<T>(chunks: T[], getColumn: (chunk: T) => Float64Array): Float64Array {
  return concatenateArrays(Float64Array, chunks.map(getColumn));
}

export async function fitDeseq(
  { samples, counts, levels, contrastCount, fdr }: DeseqInput,
  context: JobContext,
  stage: string,
): Promise<DeseqFit> {
  const sampleCount = levels.length;
  const chunkSize = Math.ceil(CHUNK_VALUES / sampleCount);
  const starts = range(0, counts.length / sampleCount, chunkSize);
  const getChunk = (start: number) => ({
    samples,
    counts: counts.slice(start * sampleCount, (start + chunkSize) * sampleCount),
  });
  const genewise = await context.map(`Estimating dispersions${stage}`, starts, start =>
    context.run(estimateDispersions, getChunk(start)),
  );
  const trend = fitDispersionTrend(
    concatenate(genewise, chunk => chunk.baseMeans),
    concatenate(genewise, chunk => chunk.dispersions),
    sampleCount - countCoefficients(samples),
  );
  const tested = await context.map(`Testing genes${stage}`, starts, (start, index) => {
    const { dispersions } = genewise[index];
    return context.run(testGenes, {
      ...getChunk(start),
      dispersions,
      trend,
      levels,
      contrastCount,
    });
  });
  const baseMeans = concatenate(tested, chunk => chunk.baseMeans);
  const contrasts = range(contrastCount).map(index => {
    const getColumn = (name: keyof ContrastStatistics) =>
      concatenate(tested, chunk => chunk.contrasts[index][name]);
    const pValue = getColumn('pValue');
    return {
      log2FoldChange: getColumn('log2FoldChange'),
      standardError: getColumn('standardError'),
      pValue,
      qValue: adjustWithIndependentFiltering(pValue, baseMeans, fdr),
    };
  });
  return { baseMeans, dispersions: concatenate(tested, chunk => chunk.dispersions), contrasts };
}
