// The two passes over the genes: genewise dispersions, then shrinkage and the Wald test.
import normalCdf from '@stdlib/stats-base-dists-normal-cdf';
import { log } from '../../../engine/core/kernels/math';
import { defineTask } from '../../../engine/execution/task';
import type { DispersionTrend } from './dispersion-trend';
import { GeneModel, type SampleModel } from './gene-model';
import { OutlierDetector } from './outliers';

export interface GeneChunk {
  readonly samples: SampleModel;
  /** Genes by samples, row-major. */
  readonly counts: Float32Array;
}

export interface TestChunk extends GeneChunk {
  readonly dispersions: Float64Array;
  readonly trend: DispersionTrend;
  /** Each sample's level: 0 for the reference, and `j + 1` for the level of dense column `j`. */
  readonly levels: Int32Array;
  readonly contrastCount: number;
}

/** One level against the reference, for each gene. A gene without counts has NaN. */
export interface ContrastStatistics {
  readonly log2FoldChange: Float64Array;
  readonly standardError: Float64Array;
  readonly pValue: Float64Array;
}

/** A genewise dispersion this many residual standard deviations above the trend is not shrunk. */
const DISPERSION_OUTLIER_SDS = 2;

/** Calls `visit` for each gene that has counts, with `model` set to that gene. */
function forEachGene(chunk: GeneChunk, model: GeneModel, visit: (gene: number) => void): void {
  const { length } = model.counts;
  for (let gene = 0; gene * length < chunk.counts.length; gene++) {
    model.setCounts(chunk.counts.subarray(gene * length, (gene + 1) * length));
    if (model.baseMean > 0) visit(gene);
  }
}

export const estimateDispersions = defineTask('estimateDispersions', (chunk: GeneChunk) => {
  const model = new GeneModel(chunk.samples);
  const baseMeans = new Float64Array(chunk.counts.length / model.counts.length);
  const dispersions = baseMeans.slice().fill(NaN);
  forEachGene(chunk, model, gene => {
    baseMeans[gene] = model.baseMean;
    dispersions[gene] = model.fitDispersion(model.fitInitialMeans());
  });
  return { baseMeans, dispersions };
});

/** Shrinks the gene's dispersion towards `trend`, fits the model with it, and returns it. */
function fitWithShrinkage(model: GeneModel, trend: DispersionTrend, genewise?: number): number {
  const start = model.fitInitialMeans();
  genewise ??= model.fitDispersion(start);
  const expected = trend.intercept + trend.slope / model.baseMean;
  const prior = { logMean: log(expected), variance: trend.priorVariance };
  const isOutlier = log(genewise) > prior.logMean + DISPERSION_OUTLIER_SDS * trend.residualSd;
  const dispersion = isOutlier ? genewise : model.fitDispersion(expected, prior);
  model.fitMeans(dispersion);
  return dispersion;
}

export const testGenes = defineTask('testGenes', (chunk: TestChunk) => {
  const model = new GeneModel(chunk.samples);
  const detector = new OutlierDetector(model);
  const createColumn = () => new Float64Array(chunk.dispersions.length).fill(NaN);
  const [baseMeans, dispersions] = [createColumn().fill(0), createColumn()];
  const contrasts = Array.from({ length: chunk.contrastCount }, (): ContrastStatistics => ({
    log2FoldChange: createColumn(),
    standardError: createColumn(),
    pValue: createColumn(),
  }));
  forEachGene(chunk, model, gene => {
    dispersions[gene] = fitWithShrinkage(model, chunk.trend, chunk.dispersions[gene]);
    const { replacedCounts, hasOutlier } = detector.findOutliers();
    if (replacedCounts) model.setCounts(replacedCounts);
    baseMeans[gene] = model.baseMean;
    if (replacedCounts && model.baseMean > 0)
      dispersions[gene] = fitWithShrinkage(model, chunk.trend);
    contrasts.forEach(({ log2FoldChange, standardError, pValue }, column) => {
      const isExpressed = chunk.levels.some(
        (level, sample) => (level === 0 || level === column + 1) && model.counts[sample] > 0,
      );
      const estimate = isExpressed ? model.leastSquares.coefficients[column] : 0;
      const error = Math.sqrt(model.leastSquares.computeVariance(column));
      log2FoldChange[gene] = estimate / Math.LN2;
      standardError[gene] = error / Math.LN2;
      if (!hasOutlier) pValue[gene] = 2 * normalCdf(-Math.abs(estimate / error), 0, 1);
    });
  });
  return { baseMeans, dispersions, contrasts };
});
