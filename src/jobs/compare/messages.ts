import { formatCount } from '../../engine/text';
import { MIN_METACELLS } from '../network/wgcna/warnings';
import { CONTROL_METHOD, type Measure, measureSpecs } from './measures';
import { listBestMethods } from './tables';
import type { CompareInput, CompareOutput } from './types';

type Tables = Pick<CompareOutput, 'table' | 'ranks'>;

/** A larger relative difference from the requested gamma makes a row hard to compare. */
const GAMMA_TOLERANCE = 0.3;

function describeBest({ table, ranks }: Tables, measure: Measure): string[] {
  const [best, ...tied] = listBestMethods(ranks, measure);
  if (best === undefined) return [];
  const row = table.method.indexOf(best);
  const sd = table[`${measure}_sd`]![row];
  const value = table[measure]![row].toFixed(3) + (Number.isNaN(sd) ? '' : ` ± ${sd.toFixed(3)}`);
  const ties = tied.length > 0 ? `, tied with ${tied.join(', ')}` : '';
  return [`Best ${measureSpecs[measure].label}: ${best} (${value})${ties}.`];
}

export function formatSummary(tables: Tables, { gamma, n_seeds }: CompareInput): string {
  const methodCount = tables.table.reason.filter(reason => !reason).length;
  return [
    `Compared ${formatCount(methodCount, 'method')} at gamma ${gamma} over ${formatCount(n_seeds, 'seed')}.`,
    ...describeBest(tables, 'score'),
    ...describeBest(tables, 'purity'),
  ].join(' ');
}

/** Explains the values that are missing from the rows of methods that ran. */
function describeMissingValues({ table }: Tables, input: CompareInput): string[] {
  const providedNames = input.provided.map(({ name }) => name);
  const listMissing = (measure: Measure, isProvided?: boolean) =>
    table.method.filter(
      (name, row) =>
        !table.reason[row] &&
        Number.isNaN(table[measure]?.[row] ?? NaN) &&
        isProvided !== !providedNames.includes(name),
    );
  const describe = (measure: Measure, reason: string, isProvided?: boolean) => {
    const names = listMissing(measure, isProvided);
    return names.length > 0 ? [`No ${measure} for ${names.join(', ')}: ${reason}.`] : [];
  };
  const minMetacells = `it needs ${MIN_METACELLS} metacells`;
  const modules = `${minMetacells} in each half of the donors, and a module in the training half`;
  return [
    ...(input.skip?.includes('false_correlation_rate')
      ? []
      : [
          ...describe('false_correlation_rate', minMetacells, false),
          ...describe('false_correlation_rate', 'only built-in methods run on the null copy', true),
        ]),
    ...(input.edges ? describe('interactions', minMetacells) : []),
    ...(input.donors
      ? [
          ...describe('preservation', modules, false),
          ...describe('preservation', `each metacell must be from one donor; ${modules}`, true),
        ]
      : []),
  ];
}

export function createNotes(tables: Tables, input: CompareInput): string[] {
  const { method, reason, gamma_reached } = tables.table;
  const offTarget = method.flatMap((name, row) =>
    Math.abs(gamma_reached![row] / input.gamma - 1) > GAMMA_TOLERANCE
      ? `${name} (${gamma_reached![row].toFixed(1)})`
      : [],
  );
  return [
    ...method.map((name, row) => reason[row] !== '' && `${name} did not run: ${reason[row]}`),
    offTarget.length > 0 &&
      `The gamma reached is far from gamma=${input.gamma} for ${offTarget.join(', ')}. Most ` +
        'measures depend on gamma, so these rows are not directly comparable.',
    listBestMethods(tables.ranks, 'score').includes(CONTROL_METHOD) &&
      'No method has a significantly higher Score than random pooling.',
    input.n_seeds === 1 &&
      'With n_seeds=1 there is no standard deviation, and ties are not tested.',
    ...describeMissingValues(tables, input),
  ].filter(note => note !== false);
}
