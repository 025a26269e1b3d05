// Joint embeddings of several modalities of the same cells.
import { sum } from 'd3-array';
import type { JobContext } from '../../execution/context';
import { range } from '../matrix/csr';
import { computeCountStatistics, type CountStatistics } from '../preprocess/count-statistics';
import { combineModalitiesTask } from './combine';
import { type Components, Embedder } from './embed';
import type { EmbedderInput, EmbeddingOptions } from './options';

const NO_COMPONENTS: Components = { dimensions: 0, values: new Float32Array(), spectrum: null };

interface ModalitySource {
  readonly embedder: Embedder;
  readonly statistics: CountStatistics;
}

/** Embeds cells in all of `input.modalities`. With one modality, or with `use_rep`, it delegates to `primary`. */
export class JointEmbedder {
  /** The embedder of the first modality, which also computes the cell map. */
  readonly primary: Embedder;
  private sources: Promise<ModalitySource[]> | null = null;
  /** The signal variance of each modality times the cell count, for each embedding. */
  private readonly signalTotals: number[][] = [];

  constructor(
    private readonly context: JobContext,
    private readonly statistics: CountStatistics,
    private readonly input: EmbedderInput,
  ) {
    this.primary = new Embedder(context, statistics, input);
  }

  /** Embeds `cells`, which must have counts in the first modality. */
  async embed(cells: Int32Array, options: EmbeddingOptions, seed: number): Promise<Components> {
    const { modalities: names = [], embedding } = this.input;
    if (names.length < 2 || embedding) return this.primary.embed(cells, options, seed);
    const sources = await (this.sources ??= this.createSources());
    const modalities = await Promise.all(
      sources.map(async ({ embedder, statistics: { librarySizes } }) => {
        const rows = range(0, cells.length).filter(row => librarySizes[cells[row]] > 0);
        const nonEmpty = rows.map(row => cells[row]);
        return {
          rows,
          librarySizes: new Float64Array(nonEmpty).map(cell => librarySizes[cell]),
          components:
            rows.length > 1 ? await embedder.embed(nonEmpty, options, seed) : NO_COMPONENTS,
        };
      }),
    );
    const { componentCount } = options;
    const { components, signalVariances } = await this.context.run(combineModalitiesTask, {
      modalities,
      componentCount,
    });
    this.signalTotals.push(signalVariances.map(variance => variance * cells.length));
    return components ?? modalities[0].components;
  }

  /** Returns each modality's fraction of the signal variance in all embeddings so far, or null if there is no signal. */
  getModalityWeights(): Float64Array | null {
    // Sorting makes the sums independent of the order in which embeddings completed.
    const totals = Float64Array.from(this.input.modalities ?? [], (_, index) =>
      sum(Float64Array.from(this.signalTotals, entry => entry[index]).sort()),
    );
    return sum(totals) > 0 ? totals.map(total => total / sum(totals)) : null;
  }

  private async createSources(): Promise<ModalitySource[]> {
    const sources = [{ embedder: this.primary, statistics: this.statistics }];
    for (const modality of this.input.modalities!.slice(1)) {
      const context = this.context.forMatrix(modality);
      const statistics = await computeCountStatistics(context);
      const input = { ...this.input, modality, excludedGenes: new Int32Array() };
      sources.push({ embedder: new Embedder(context, statistics, input), statistics });
    }
    return sources;
  }
}
