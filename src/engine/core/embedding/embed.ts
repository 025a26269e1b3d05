import { takeValues } from '../matrix/arrays';
import type { JobContext } from '../../execution/context';
import { BLOCK_CELLS } from '../../execution/counts-source';
import type { Embedding2d } from '../matrix/embedding-2d';
import { range } from '../matrix/csr';
import { computeSizeFactors } from '../preprocess/size-factors';
import type { CountStatistics } from '../preprocess/count-statistics';
import { subsampleCells } from '../stats/random';
import { type Embedding, setRows, selectRows } from '../neighbors/points';
import { regressOutDepth } from './depth';
import { fitComponents, type FitOptions, type PcaModel, projectCells } from './model';
import type { Spectrum } from './noise';
import {
  createFitOptions,
  DEFAULT_EMBEDDING_OPTIONS,
  type EmbedderInput,
  type EmbeddingOptions,
} from './options';

export interface Components extends Embedding {
  /** Null for a `use_rep` embedding. */
  readonly spectrum: Spectrum | null;
}

/** Components are fitted to a sample of at most this many cells. All cells are projected. */
const MAX_FITTED_CELLS = 16384;
/**
 * Cells with many nonzero counts, as in ATAC, reduce the sample size, to no less than
 * `BLOCK_CELLS`.
 */
const MAX_FITTED_NON_ZEROS = 48e6;
const MAX_EMBEDDING_2D_CELLS = 2048;

/** Embeds any subset of the cells of one matrix, on features selected once from all cells. */
export class Embedder {
  private readonly fitOptions = new Map<string, Omit<FitOptions, 'seed'>>();
  private sizeFactors: Promise<Float64Array> | null = null;
  /** The model of the cell map, and the scores of all cells, which are NaN until a cell is read. */
  private embedding2d: (Embedding & { readonly model: PcaModel }) | null = null;
  /** The first embedding of all cells. If it exists, the cell map uses its first two components. */
  private fullEmbedding: Promise<Embedding> | null = null;
  private readonly maxFittedCells: number;

  constructor(
    private readonly context: JobContext,
    private readonly statistics: CountStatistics,
    private readonly input: EmbedderInput,
  ) {
    const nonZerosPerCell = statistics.detected.reduce((a, b) => a + b, 0) / statistics.cellCount;
    const cellLimit = Math.floor(MAX_FITTED_NON_ZEROS / nonZerosPerCell);
    this.maxFittedCells = Math.max(BLOCK_CELLS, Math.min(MAX_FITTED_CELLS, cellLimit));
  }

  async embed(cells: Int32Array, options: EmbeddingOptions, seed: number): Promise<Components> {
    const { embedding } = this.input;
    if (embedding) return { ...selectRows(embedding, cells), spectrum: null };
    const components = this.computeComponents(cells, options, seed);
    if (cells.length === this.statistics.cellCount && !this.embedding2d)
      this.fullEmbedding ??= components;
    return components;
  }

  /** Fits the model of the cell map. Later tasks also project their cells with it. */
  async fitEmbedding2d(): Promise<void> {
    if (this.embedding2d) return;
    const { seed } = this.input;
    const sample = subsampleCells(this.getNonEmptyCells(), MAX_EMBEDDING_2D_CELLS, seed);
    const { model } = await this.fitModel(
      sample,
      { ...DEFAULT_EMBEDDING_OPTIONS, transform: 'damped', componentCount: 2 },
      seed,
      false,
    );
    const dimensions = model.axes.values.length;
    const values = new Float32Array(this.context.shape.cells * dimensions).fill(NaN);
    this.embedding2d = { model, dimensions, values };
  }

  async getCellMap(): Promise<Embedding2d> {
    const cells = this.getNonEmptyCells();
    const { dimensions, values } = await (this.fullEmbedding ?? this.getCachedEmbedding2d(cells));
    const [x, y] = [0, 1].map(axis => {
      const coordinates = new Float32Array(this.context.shape.cells).fill(NaN);
      cells.forEach(
        (cell, i) => (coordinates[cell] = axis < dimensions ? values[i * dimensions + axis] : 0),
      );
      return coordinates;
    });
    return { name: this.input.modality === 'atac' ? 'LSI' : 'PC', x, y };
  }

  private async computeComponents(
    cells: Int32Array,
    options: EmbeddingOptions,
    seed: number,
  ): Promise<Components> {
    const sample = subsampleCells(cells, this.maxFittedCells, seed);
    const { model, scores, spectrum } = await this.fitModel(
      sample,
      options,
      seed,
      sample === cells,
    );
    const values = scores ?? (await this.projectInBlocks(cells, model));
    if (this.input.modality === 'atac') regressOutDepth(values, await this.getSizeFactors(cells));
    return { dimensions: spectrum.variances.length, values, spectrum };
  }

  /** Cached across jobs, so that `detect` after `partition` does not read all cells again. */
  private getCachedEmbedding2d(cells: Int32Array): Promise<Embedding> {
    const { fingerprint } = this.context.shape;
    const { seed, modality, excludedGenes } = this.input;
    const key = fingerprint && JSON.stringify([fingerprint, seed, modality, [...excludedGenes]]);
    return this.context.getOrCompute('embedding2d', key, () => this.computeEmbedding2d(cells));
  }

  private async computeEmbedding2d(cells: Int32Array): Promise<Embedding> {
    await this.fitEmbedding2d();
    const embedding2d = this.embedding2d!;
    const unprojectedCells = cells.filter(cell =>
      Number.isNaN(embedding2d.values[cell * embedding2d.dimensions]),
    );
    this.storeEmbedding2d(
      unprojectedCells,
      await this.projectInBlocks(unprojectedCells, embedding2d.model),
    );
    const points = selectRows(embedding2d, cells);
    if (this.input.modality === 'atac')
      regressOutDepth(points.values, await this.getSizeFactors(cells));
    return points;
  }

  private async fitModel(
    cells: Int32Array,
    options: EmbeddingOptions,
    seed: number,
    needsScores: boolean,
  ) {
    const key = JSON.stringify(options);
    if (!this.fitOptions.has(key))
      this.fitOptions.set(key, createFitOptions(this.statistics, this.input, options));
    const fitted = await this.context.runOnCells(fitComponents, cells, {
      fitOptions: { ...this.fitOptions.get(key)!, seed },
      sizeFactors: await this.getSizeFactors(cells),
      needsScores,
      model2d: this.embedding2d?.model ?? null,
    });
    this.storeEmbedding2d(cells, fitted.scores2d);
    return fitted;
  }

  private async projectInBlocks(cells: Int32Array, model: PcaModel): Promise<Float32Array> {
    const dimensions = model.axes.values.length;
    const values = new Float32Array(cells.length * dimensions);
    const model2d =
      this.embedding2d && this.embedding2d.model !== model ? this.embedding2d.model : null;
    const starts = Array.from(
      range(0, Math.ceil(cells.length / BLOCK_CELLS)),
      i => i * BLOCK_CELLS,
    );
    await this.context.map('Projecting cells', starts, async start => {
      const block = cells.slice(start, start + BLOCK_CELLS);
      const input = { model, sizeFactors: await this.getSizeFactors(block), model2d };
      const { scores, scores2d } = await this.context.runOnCells(projectCells, block, input);
      values.set(scores, start * dimensions);
      this.storeEmbedding2d(block, scores2d);
    });
    return values;
  }

  private storeEmbedding2d(cells: Int32Array, coordinates: Float32Array | null): void {
    if (coordinates) setRows(this.embedding2d!, cells, coordinates);
  }

  private getNonEmptyCells(): Int32Array {
    const { librarySizes } = this.statistics;
    return range(0, librarySizes.length).filter(cell => librarySizes[cell] > 0);
  }

  private async getSizeFactors(cells: Int32Array): Promise<Float64Array> {
    this.sizeFactors ??= computeSizeFactors(this.context, this.statistics, this.input.modality);
    const sizeFactors = await this.sizeFactors;
    return takeValues(sizeFactors, cells);
  }
}
