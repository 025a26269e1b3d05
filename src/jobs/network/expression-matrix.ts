import { median } from 'd3-array';
import { padToLanes } from '../../engine/core/kernels/arena';
import { computeAverageRanks } from '../../engine/core/stats/ranks';
import type { Correlation } from './types';

/** Genes by metacells, row-major, with each row padded by zeros to `width` for the kernels. */
export interface ExpressionMatrix {
  readonly geneCount: number;
  readonly sampleCount: number;
  readonly width: number;
  readonly values: Float32Array;
}

export function createExpressionMatrix(geneCount: number, sampleCount: number): ExpressionMatrix {
  const width = padToLanes(sampleCount);
  return { geneCount, sampleCount, width, values: new Float32Array(geneCount * width) };
}

export function getGeneRow(
  { values, width, sampleCount }: ExpressionMatrix,
  gene: number,
): Float32Array {
  return values.subarray(gene * width, gene * width + sampleCount);
}

export function selectGenes(matrix: ExpressionMatrix, genes: Int32Array): ExpressionMatrix {
  const selected = createExpressionMatrix(genes.length, matrix.sampleCount);
  genes.forEach((gene, i) => selected.values.set(getGeneRow(matrix, gene), i * selected.width));
  return selected;
}

export function isVariable(matrix: ExpressionMatrix, gene: number): boolean {
  return getGeneRow(matrix, gene).some((value, _, row) => value !== row[0]);
}

function centerValues(values: Float64Array): void {
  let total = 0;
  for (let i = 0; i < values.length; i++) total += values[i];
  for (let i = 0; i < values.length; i++) values[i] -= total / values.length;
}

/** Applies Tukey's biweights about the median. As in WGCNA, a gene with a MAD of zero is centered. */
function applyBiweights(values: Float64Array): void {
  const center = median(values)!;
  const cutoff = 9 * median(values, value => Math.abs(value - center))!;
  if (cutoff === 0) return centerValues(values);
  for (let i = 0; i < values.length; i++) {
    const deviation = values[i] - center;
    values[i] = deviation * Math.max(0, 1 - (deviation / cutoff) ** 2) ** 2;
  }
}

/** Unit vectors whose dot products are the correlations. A constant gene stays zero. */
export function computeUnitVectors(
  matrix: ExpressionMatrix,
  correlation: Correlation,
): ExpressionMatrix {
  const result = createExpressionMatrix(matrix.geneCount, matrix.sampleCount);
  const row = new Float64Array(matrix.sampleCount);
  for (let gene = 0; gene < matrix.geneCount; gene++) {
    row.set(getGeneRow(matrix, gene));
    if (correlation === 'spearman') row.set(computeAverageRanks(row));
    if (correlation === 'bicor') applyBiweights(row);
    else centerValues(row);
    let squares = 0;
    for (let i = 0; i < row.length; i++) squares += row[i] * row[i];
    const scale = squares > 0 ? 1 / Math.sqrt(squares) : 0;
    const out = getGeneRow(result, gene);
    for (let i = 0; i < row.length; i++) out[i] = row[i] * scale;
  }
  return result;
}

/** Expression as z-scores and as correlation vectors. They are identical for Pearson's correlation. */
export interface StandardizedExpression {
  /** Eigengenes are always computed from z-scores. */
  readonly zScores: ExpressionMatrix;
  readonly unitVectors: ExpressionMatrix;
  readonly correlation: Correlation;
}

export function standardizeExpression(
  matrix: ExpressionMatrix,
  correlation: Correlation,
): StandardizedExpression {
  const zScores = computeUnitVectors(matrix, 'pearson');
  const unitVectors = correlation === 'pearson' ? zScores : computeUnitVectors(matrix, correlation);
  return { zScores, unitVectors, correlation };
}

/** A cache key: the shape, and two 32-bit hashes of the values. */
export function computeContentKey({ geneCount, sampleCount, values }: ExpressionMatrix): string {
  const words = new Int32Array(values.buffer, values.byteOffset, values.length);
  let first = 0;
  let second = 0;
  for (let i = 0; i < words.length; i++) {
    first = Math.imul((first ^ (first >>> 15)) + words[i], 0x85ebca6b);
    second = Math.imul((second + (second >>> 13)) ^ words[i], 0xc2b2ae35);
  }
  return [geneCount, sampleCount, first, second].join();
}
