// Synthetic job outputs of any size, with any labels.
import { range } from 'd3-array';
import type { CoexpressionOutput } from '../../jobs/coexpression/types';
import { createCompareOutput } from '../../jobs/compare/__tests__/output';
import { createDifferentialOutput } from '../../jobs/differential/__tests__/output';
import { createLinksOutput } from '../../jobs/links/__tests__/output';
import type { EmbeddingOutput } from '../../jobs/embedding/types';
import type { EnrichmentOutput } from '../../jobs/enrichment/types';
import type { ExplainOutput } from '../../jobs/explain/types';
import type { GeneTree, NetworkOutput } from '../../jobs/network/types';
import type { OptimizeOutput } from '../../jobs/optimize/types';
import type { PartitionOutput } from '../../jobs/partition/types';
import type { DetectOutput, Verdict } from '../../jobs/detect/types';
import { Random } from '../../engine/core/stats/random';
import type { PreservationOutput } from '../../jobs/preservation/types';
import type { TraitsOutput } from '../../jobs/traits/types';
import type { TrendsOutput } from '../../jobs/trends/schema';
import type { RenderContext } from '../drawing';
import { englishTranslator } from '../text';
import { PRINT_THEME } from '../theme';

export const renderContext: RenderContext = {
  theme: PRINT_THEME,
  width: 420,
  trans: englishTranslator,
  selected: {},
};

export interface Shape {
  readonly cells: number;
  readonly metacells: number;
  readonly genes: number;
  readonly modules: number;
  /** The prefix of every name. */
  readonly prefix: string;
}

export const SMALL: Shape = { cells: 60, metacells: 12, genes: 8, modules: 3, prefix: 'n' };

const messages = { summary: 'One line.', notes: ['A note.'] };
const COLORS = [
  '#40e0d0',
  '#0000ff',
  '#a52a2a',
  '#ffff00',
  '#00ff00',
  '#ff0000',
  '#000000',
  '#ffffff',
];

const createNames = (prefix: string, length: number) =>
  range(length).map(index => `${prefix}${index}`);
const createInt32 = (length: number, at: (i: number) => number) =>
  Int32Array.from({ length }, (_, i) => at(i));
const createFloat64 = (length: number, at: (i: number) => number) =>
  Float64Array.from({ length }, (_, i) => at(i));

function sampleUniform(length: number, seed: number, low = -1, high = 1): Float32Array {
  const random = new Random(seed);
  return new Float32Array(length).map(() => low + (high - low) * random.uniform());
}

/** Every fourth metacell is dubious, and the second is untested. */
const getVerdict = (row: number): Verdict =>
  row === 1 ? 'untested' : row % 4 ? 'trustworthy' : 'dubious';

export function createDetectOutput({ cells, metacells, prefix }: Shape): DetectOutput {
  const verdict = range(metacells).map(getVerdict);
  const size = createInt32(metacells, row => 3 + ((row * 7) % 90));
  const offsets = sampleUniform(metacells, 1, 0, 0.02);
  const mcdiv = createFloat64(
    metacells,
    row => ({ dubious: 1.04, trustworthy: 1, untested: NaN })[verdict[row]] + offsets[row],
  );
  const membership = createInt32(cells, cell => cell % metacells);
  const sampleCoordinates = (seed: number) => {
    const centers = sampleUniform(metacells, seed, -10, 10);
    return sampleUniform(cells, seed + 1).map((offset, cell) => centers[membership[cell]] + offset);
  };
  return {
    ...messages,
    rule: 'calibrated',
    table: {
      metacell: createNames(prefix, metacells),
      size,
      library_size: createFloat64(metacells, row => 2345 * size[row]),
      mcdiv,
      threshold: mcdiv.map((_, row) => 1.025 + size[row] / 1e4),
      p_value: Float64Array.from(sampleUniform(metacells, 2, 0, 1)),
      verdict,
    },
    nulls: {
      size: createInt32(8 * metacells, draw => size[draw >> 3]),
      mcdiv: sampleUniform(8 * metacells, 3, 0.99, 1.025),
    },
    membership,
    cellMap: { name: prefix, x: sampleCoordinates(4), y: sampleCoordinates(6) },
  } as DetectOutput;
}

export function createOptimizeOutput(shape: Shape): OptimizeOutput {
  const gamma = Float64Array.of(5, 10, 20, 5, 10, 20);
  const scores = {
    method: range(6).map(row => `${shape.prefix}${row < 3 ? 'a' : 'b'}`),
    gamma,
    gamma_reached: gamma,
    n_metacells: createInt32(6, row => shape.cells / gamma[row]),
    dub_rate: gamma.map(value => value / 100),
    zero_rate: gamma.map(value => 1 / value),
    score: Float64Array.of(0.5, 0.7, 0.6, 0.4, 0.69, 0.5),
    near_best: Uint8Array.of(0, 1, 0, 0, 1, 0),
  };
  return { ...messages, scores, bestRow: 1, best: createDetectOutput(shape) } as OptimizeOutput;
}

function createPartitionOutput(shape: Shape): PartitionOutput {
  const { table, membership, cellMap } = createDetectOutput(shape);
  const purity = Float64Array.from(sampleUniform(shape.metacells, 8, 0.4, 1));
  const columns = {
    metacell: table.metacell,
    size: table.size,
    library_size: table.library_size,
    purity,
  };
  return {
    ...messages,
    table: columns,
    purityColumn: shape.prefix,
    membership,
    cellMap,
  } as PartitionOutput;
}

function createSymmetricMatrix(side: number, seed: number): Float32Array {
  const values = sampleUniform(side * side, seed);
  return values.map((_, at) => {
    const [row, column] = [Math.floor(at / side), at % side];
    return row === column ? 1 : values[Math.max(row, column) * side + Math.min(row, column)];
  });
}

export function createCoexpressionOutput({
  cells,
  metacells,
  genes: all,
  prefix,
}: Shape): CoexpressionOutput {
  const genes = Math.min(all, 500);
  const correlations = range(2).map(level => ({
    condition: `${prefix}${level}`,
    cells: createSymmetricMatrix(genes, level),
    all: createSymmetricMatrix(genes, level + 2),
    trustworthy: createSymmetricMatrix(genes, level + 4),
    n_cells: cells,
    n_all: metacells,
    n_trustworthy: metacells / 2,
    profiles: {
      metacell: createInt32(metacells, row => row),
      size: createInt32(metacells, () => 5),
      values: sampleUniform(metacells * genes, level, 0, 5),
    },
  }));
  const pairs = { level: Int32Array.of(1), gene_a: Int32Array.of(0), gene_b: Int32Array.of(2) };
  const verdicts = range(metacells).map(getVerdict);
  return {
    ...messages,
    genes: createNames(prefix, genes),
    metacells: createNames(prefix, metacells),
    verdicts,
    correlations,
    pairs,
  } as CoexpressionOutput;
}

function createExplainOutput({ metacells: cells, prefix }: Shape): ExplainOutput {
  const genes = 30;
  const createDetail = (seed: number) => ({
    metacell: `${prefix}${seed}`,
    names: createNames(prefix, cells),
    expression: sampleUniform(cells * genes, seed, -3, 3),
    correlation: createSymmetricMatrix(genes, seed),
  });
  return {
    ...messages,
    genes: createNames(prefix, genes),
    subject: createDetail(0),
    beside: createDetail(1),
  } as ExplainOutput;
}

/** Random branches merge at ascending heights. */
export function createRandomTree(genes: number, seed: number): GeneTree {
  const random = new Random(seed);
  const open = range(genes).map(node => ({ node, leaves: [node] }));
  const take = () => open.splice(random.integerBelow(open.length), 1)[0];
  const [left, right] = [new Int32Array(genes - 1), new Int32Array(genes - 1)];
  for (let merge = 0; merge < genes - 1; merge++) {
    const [a, b] = [take(), take()];
    [left[merge], right[merge]] = [a.node, b.node];
    open.push({ node: genes + merge, leaves: a.leaves.concat(b.leaves) });
  }
  const height = createFloat64(genes - 1, merge => 0.8 + (0.2 * merge) / genes);
  return { left, right, height, order: Int32Array.from(open[0].leaves) };
}

function createModuleColumns({ modules, prefix }: Shape) {
  return {
    module: createNames(prefix, modules),
    colour: range(modules).map(row => COLORS[row % COLORS.length]),
    size: createInt32(modules, row => 20 + Math.round(900 / (row + 1))),
  };
}

export function createNetworkOutput(shape: Shape): NetworkOutput {
  const { genes, modules, prefix } = shape;
  const columns = createModuleColumns(shape);
  const module = createInt32(genes, gene => gene % modules);
  const power = createInt32(12, row => row + 1);
  return {
    ...messages,
    power: 6,
    r_squared_cut: 0.8,
    soft_threshold: {
      power,
      r_squared: createFloat64(12, row => 1 - 1 / power[row]),
      slope: createFloat64(12, row => 1.5 - row),
      mean_k: createFloat64(12, row => 400 / power[row]),
    },
    tree: createRandomTree(genes, 0),
    cut_height: 0.99,
    unmerged: { module: module.map(row => (row + 1) % modules), colour: columns.colour },
    modules: {
      ...columns,
      depth_correlation: Float64Array.from(sampleUniform(modules, 1)),
      donor_dependence: Float64Array.from(sampleUniform(modules, 2, 0, 1)),
      top_donor: createNames(prefix, modules),
      stability: Float64Array.from(sampleUniform(modules, 6, 0.5, 1)),
    },
    edges: { tom: sampleUniform(genes, 7) },
    genes: {
      gene: createNames(prefix, genes),
      module,
      kme: sampleUniform(genes, 3),
      rank: createInt32(genes, gene => 1 + Math.floor(gene / modules)),
      x: sampleUniform(genes, 4),
      y: sampleUniform(genes, 5),
    },
  } as NetworkOutput;
}

function createTraitsOutput(shape: Shape): TraitsOutput {
  const { module: modules, colour: colours } = createModuleColumns(shape);
  const traitNames = createNames(shape.prefix, shape.modules);
  const rows = modules.length * traitNames.length;
  const table = {
    module: modules.flatMap(module => traitNames.map(() => module)),
    trait: modules.flatMap(() => traitNames),
    correlation: Float64Array.from(sampleUniform(rows, 1)),
    p_value: createFloat64(rows, row => (row % 7) / 70),
    q_value: createFloat64(rows, row => (row % 7) / 7),
    n: createInt32(rows, () => 8),
    reference: modules.flatMap(() => traitNames),
    effect: createFloat64(rows, row => (row % 5) - 2),
    ci_low: createFloat64(rows, row => (row % 5) - 3),
    ci_high: createFloat64(rows, row => (row % 5) - 1),
  };
  return { ...messages, modules, colours, traits: traitNames, table } as TraitsOutput;
}

function createPreservationOutput(shape: Shape): PreservationOutput {
  const z_summary = Float64Array.from(sampleUniform(shape.modules, 1, -1, 30));
  const table = {
    ...createModuleColumns(shape),
    z_summary,
    median_rank: createFloat64(shape.modules, row => row + 1),
  };
  return { ...messages, test: shape.prefix, table } as PreservationOutput;
}

/** Module `i` ranks set `i` first, and the sets after it next. Only its first two are significant. */
export function createEnrichmentOutput({ modules: count, prefix }: Shape): EnrichmentOutput {
  const modules = createNames(prefix, count);
  const rows = 4 * count;
  const table = {
    module: range(rows).map(row => modules[row >> 2]),
    gene_set: range(rows).map(row => `${prefix}${(row >> 2) + (row % 4)}`),
    overlap: createInt32(rows, row => [40, 12, 3, 1][row % 4]),
    set_size: createInt32(rows, () => 100),
    fold_enrichment: createFloat64(rows, row => 9 - 2 * (row % 4)),
    q_value: createFloat64(rows, row => [0, 1e-4, 0.3, 1][row % 4]),
  };
  const interactions = {
    n_pairs: 1000,
    expected: 2,
    table: { rank: Int32Array.of(1, 5, 6, 400, 1000) },
  };
  return { ...messages, modules, table, interactions } as EnrichmentOutput;
}

function createTrendsOutput({ genes, prefix }: Shape): TrendsOutput {
  const correlation = Float64Array.from(sampleUniform(genes, 1));
  const table = {
    gene: createNames(prefix, genes),
    correlation,
    time_correlation: correlation,
    q_value: createFloat64(genes, row => row / 1000),
  };
  const grid = createFloat64(36, point => point / 35);
  return { ...messages, table, grid, smoothed: sampleUniform(36 * genes, 2, 0, 1) } as TrendsOutput;
}

function createEmbeddingOutput(shape: Shape): EmbeddingOutput {
  const { cellMap, membership, table } = createDetectOutput(shape);
  const coloring = {
    name: shape.prefix,
    type: 'category' as const,
    cells: createInt32(shape.cells, cell => (cell % 3) - 1),
    metacells: createInt32(shape.metacells, row => row % 2),
    levels: [`${shape.prefix}0`, `${shape.prefix}1`],
    colors: null,
  };
  return { ...messages, cellMap: cellMap!, membership, table, coloring };
}

export const OUTPUTS = {
  detect: createDetectOutput,
  optimize: createOptimizeOutput,
  partition: createPartitionOutput,
  coexpression: createCoexpressionOutput,
  explain: createExplainOutput,
  network: createNetworkOutput,
  traits: createTraitsOutput,
  preservation: createPreservationOutput,
  enrichment: createEnrichmentOutput,
  trends: createTrendsOutput,
  differential: createDifferentialOutput,
  links: createLinksOutput,
  embedding: createEmbeddingOutput,
  compare: createCompareOutput,
};
