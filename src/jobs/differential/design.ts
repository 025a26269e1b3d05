// From replicates to a design matrix: pairing, covariates, and the checks that a test is possible.
import { deviation, mean, rollup, sum } from 'd3-array';
import { MetacellError } from '../../engine/errors';
import { formatCount } from '../../engine/text';
import type { SampleModel } from './deseq/gene-model';
import { type Covariate, getCellCount, type Replicate, type RowLabels } from './replicates';

export interface DesignInput extends RowLabels {
  readonly unit: 'donor' | 'metacell';
  /** The code of the reference level. */
  readonly referenceLevel: number;
  /** The column names, for messages. */
  readonly conditionName: string;
  readonly donorName: string | null;
}

export interface Design {
  /** The replicates that are tested, in the order of the model's rows. */
  readonly replicates: Replicate[];
  /** The codes of the levels that are compared with the reference, in the order of the columns. */
  readonly contrastLevels: number[];
  readonly isPaired: boolean;
  /** The covariates that have a column in the model. */
  readonly adjustedFor: string[];
  readonly model: Omit<SampleModel, 'sizeFactors'>;
}

/** The design cannot be tested. With `groupby`, only the affected group is skipped. */
export class DesignError extends MetacellError {}

const MIN_REPLICATES = 2;
/** A column whose squared norm shrinks to this fraction under projection is linearly dependent. */
const RANK_TOLERANCE = 1e-10;

/** An orthogonal basis of the columns accepted so far. */
class ColumnSpace {
  private readonly basis: number[][] = [];

  get rank(): number {
    return this.basis.length;
  }

  /** Adds `column` and returns true, unless it depends linearly on the earlier ones. */
  add(column: number[]): boolean {
    const residual = this.basis.reduce((rest, unit) => {
      const projection = sum(rest, (value, i) => value * unit[i]);
      return rest.map((value, i) => value - projection * unit[i]);
    }, column);
    const squaredNorm = sum(residual, value => value * value);
    if (squaredNorm <= RANK_TOLERANCE * sum(column, value => value * value)) return false;
    this.basis.push(residual.map(value => value / Math.sqrt(squaredNorm)));
    return true;
  }
}

/**
 * A covariate's columns. A replicate's value is the mean over its cells, so a category that varies
 * within a replicate contributes its fractions.
 */
function encodeCovariate(
  input: DesignInput,
  { values }: Covariate,
  replicates: Replicate[],
): number[][] {
  const addUp = ({ rows, cellCount }: Replicate, add: (row: number, weight: number) => void) =>
    rows.forEach(row => add(row, getCellCount(input, row) / cellCount));
  if ('codes' in values) {
    const columns = values.levels.map(() => replicates.map(() => 0));
    replicates.forEach((replicate, i) =>
      addUp(replicate, (row, weight) => (columns[values.codes[row]][i] += weight)),
    );
    return columns.filter(column => column.some(fraction => fraction > 0));
  }
  const means = replicates.map(() => 0);
  replicates.forEach((replicate, i) =>
    addUp(replicate, (row, weight) => (means[i] += weight * values[row])),
  );
  const [center, scale] = [mean(means)!, deviation(means)!];
  return scale > RANK_TOLERANCE * Math.abs(center) ? [means.map(x => (x - center) / scale)] : [];
}

/** A batch that never joins two donors is part of the variation between replicates. */
function isWithinDonors(columns: number[][], replicates: Replicate[]): boolean {
  return columns.every(
    column =>
      new Set(replicates.filter((_, i) => column[i] > 0).map(({ label }) => label)).size === 1,
  );
}

/** The replicates of the levels that have enough of them. */
function selectReplicated(replicates: Replicate[]): Replicate[] {
  const sizes = rollup(
    replicates,
    members => members.length,
    ({ level }) => level,
  );
  return replicates.filter(({ level }) => sizes.get(level)! >= MIN_REPLICATES);
}

/** The replicates of donors with several levels, if they are the majority and cover every level. */
function selectPaired(replicates: Replicate[]): Replicate[] | null {
  const sizes = rollup(
    replicates,
    members => members.length,
    ({ label }) => label,
  );
  const paired = selectReplicated(replicates.filter(({ label }) => sizes.get(label)! > 1));
  const countLevels = (members: Replicate[]) => new Set(members.map(({ level }) => level)).size;
  const isMajority = 2 * paired.length > replicates.length;
  return isMajority && countLevels(paired) === countLevels(replicates) ? paired : null;
}

function createReplicateError(input: DesignInput, replicates: Replicate[]): DesignError {
  const counts = input.condition.levels.map(
    (name, code) => `'${name}' has ${replicates.filter(({ level }) => level === code).length}`,
  );
  const [noun, alternative] =
    input.unit === 'donor'
      ? [
          `donors in obs['${input.donorName}']`,
          'Pass unit="metacell" for a ranking of genes without valid p-values.',
        ]
      : ['metacells', 'Build metacells at a lower gamma.'];
  return new DesignError(
    `The reference and one other level of condition='${input.conditionName}' each need at least ` +
      `${MIN_REPLICATES} ${noun}, but ${counts.slice(0, 10).join(', ')}. ${alternative}`,
  );
}

function createConfoundingError(input: DesignInput, covariates: Covariate[]): DesignError {
  const names = covariates.map(
    ({ name, isBatch }) => `${isBatch ? 'batch' : 'covariate'} '${name}'`,
  );
  const remedies = covariates.map(({ name, isBatch }) =>
    isBatch ? 'pass batch=False' : `remove '${name}' from covariates`,
  );
  return new DesignError(
    `condition='${input.conditionName}' is confounded with ` +
      (covariates.length === 0
        ? `donor='${input.donorName}': no donor links every level to the reference. Test the linked levels separately.`
        : `${names.join(' and ')}, so their effects cannot be separated. To attribute the whole ` +
          `difference to the condition, ${remedies.join(' or ')}.`),
  );
}

/** Throws a `DesignError` if the condition cannot be tested on `allReplicates`. */
export function createDesign(input: DesignInput, allReplicates: Replicate[]): Design {
  const replicated = selectReplicated(allReplicates);
  const paired = input.unit === 'donor' ? selectPaired(replicated) : null;
  const replicates = paired ?? replicated;
  const levels = new Set(replicates.map(({ level }) => level));
  if (!levels.delete(input.referenceLevel) || levels.size === 0) {
    throw createReplicateError(input, allReplicates);
  }
  const blockLabels = [...new Set(replicates.map(({ label }) => (paired ? label : '')))];
  const blocks = Int32Array.from(replicates, ({ label }) =>
    paired ? blockLabels.indexOf(label) : 0,
  );
  const space = new ColumnSpace();
  blockLabels.forEach((_, block) => space.add(Array.from(blocks, code => Number(code === block))));

  const adjusted = input.covariates.flatMap(covariate => {
    const encoded = encodeCovariate(input, covariate, replicates);
    if (covariate.isBatch && isWithinDonors(encoded, replicates)) return [];
    const columns = encoded.filter(column => space.add(column));
    return columns.length > 0 ? [{ covariate, columns }] : [];
  });
  const contrastLevels = [...levels].sort((a, b) => a - b);
  const contrasts = contrastLevels.map(code =>
    replicates.map(({ level }) => Number(level === code)),
  );
  const covariates = adjusted.map(({ covariate }) => covariate);
  if (!contrasts.every(column => space.add(column)))
    throw createConfoundingError(input, covariates);
  if (space.rank >= replicates.length) {
    throw new DesignError(
      `The model has ${space.rank} coefficients for ${formatCount(replicates.length, 'replicate')}, ` +
        'which leaves none to estimate dispersions. Remove covariates, or pass batch=False.',
    );
  }

  const columns = [...contrasts, ...adjusted.flatMap(entry => entry.columns)];
  const rows = replicates.map((_, i) => columns.map(column => column[i]));
  const rowKeys = rows.map((row, i) => [blocks[i], ...row.map(Math.fround)].join());
  const groupCodes = new Map([...new Set(rowKeys)].map((key, code) => [key, code]));
  return {
    replicates,
    contrastLevels,
    isPaired: paired !== null,
    adjustedFor: covariates.map(({ name }) => name),
    model: {
      blocks,
      blockCount: blockLabels.length,
      columns: Float64Array.from(rows.flat()),
      columnCount: columns.length,
      replicateGroups: Int32Array.from(rowKeys, key => groupCodes.get(key)!),
      replicateGroupCount: groupCodes.size,
    },
  };
}
