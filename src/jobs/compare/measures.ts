// The measures of a comparison. The table, the figure and the tie test all follow from this list.

export interface MeasureSpec {
  /** The title of its panel in the figure. */
  readonly label: string;
  readonly help: string;
  /** The preferred direction. A measure without one is descriptive, and is neither ranked nor drawn. */
  readonly better?: 'higher' | 'lower';
}

/** A label is rare if at most this fraction of the labeled cells have it. */
export const RARE_FRACTION = 0.02;
/** A rare cell is recalled if at least this fraction of its metacell has its label. */
export const MIN_RECALL_PURITY = 0.8;

export const measureSpecs = {
  score: { label: 'Score', better: 'higher', help: 'The Score, as detect computes it.' },
  dub_rate: {
    label: 'DubRate',
    better: 'lower',
    help: 'The fraction of assigned cells that are in dubious metacells.',
  },
  untested_rate: {
    label: 'Untested rate',
    help: 'The fraction of assigned cells that are in untested metacells.',
  },
  zero_rate: {
    label: 'ZeroRate',
    better: 'lower',
    help: 'The fraction of zeros in the aggregated counts.',
  },
  library_size_cv: {
    label: 'Library-size CV',
    better: 'lower',
    help: 'The coefficient of variation of the metacells’ library sizes.',
  },
  purity: {
    label: 'Purity',
    better: 'higher',
    help: 'The fraction of assigned cells that have the most frequent true label of their metacell.',
  },
  rare_recall: {
    label: 'Rare-type recall',
    better: 'higher',
    help:
      `The fraction of a rare label’s cells that are in metacells with at least ${100 * MIN_RECALL_PURITY}% ` +
      `of that label, averaged over the labels that have at most ${100 * RARE_FRACTION}% of the cells.`,
  },
  compactness: {
    label: 'Compactness',
    better: 'lower',
    help: 'The median variance within a metacell, in diffusion space.',
  },
  n_unassigned: {
    label: 'Unassigned cells',
    better: 'lower',
    help: 'The number of cells that have counts and are in no metacell.',
  },
  false_correlation_rate: {
    label: 'False correlations',
    better: 'lower',
    help: 'The fraction of gene pairs with p < 0.05 on a copy of the data without co-expression.',
  },
  interactions: {
    label: 'Known interactions',
    better: 'higher',
    help: 'The number of known interactions among the most correlated gene pairs.',
  },
  expected_interactions: {
    label: 'Expected interactions',
    help: 'The expected number of known interactions among as many random gene pairs.',
  },
  preservation: {
    label: 'Preservation',
    better: 'higher',
    help: 'The median Zsummary, in held-out donors, of the WGCNA modules of the other donors.',
  },
  n_modules: { label: 'Modules', help: 'The number of modules whose preservation was tested.' },
  seconds: {
    label: 'Seconds',
    better: 'lower',
    help: 'The wall-clock time to embed and partition the cells.',
  },
  n_metacells: { label: 'Metacells', help: 'The number of metacells.' },
  gamma_reached: { label: 'Gamma reached', help: 'The mean number of cells per metacell.' },
} as const satisfies Record<string, MeasureSpec>;

export type Measure = keyof typeof measureSpecs;

export const MEASURES = Object.keys(measureSpecs) as Measure[];

/** The values of one partition. A measure that is absent or NaN is missing. */
export type Measurements = Partial<Record<Measure, number>>;

/** The method that every comparison includes. */
export const CONTROL_METHOD = 'random';
export const MAX_METHOD_COUNT = 40;
