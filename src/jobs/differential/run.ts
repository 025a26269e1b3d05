import { sum } from 'd3-array';
import { range } from '../../engine/core/matrix/csr';
import { type Annotation, type Factor, groupIndicesByCode } from '../../engine/core/matrix/factor';
import { createRowBlock } from '../../engine/core/matrix/row-block';
import type { JobContext } from '../../engine/execution/context';
import { computeDropLoss, describeDropLoss } from '../aggregate/loss';
import { createDropVariants } from '../detect/random-control';
import { enrichGeneLists, formatSetSummary, type GeneSet } from '../enrichment/gene-sets';
import { enrichmentSpec } from '../enrichment/spec';
import { DesignError } from './design';
import { createNotes, createSummary } from './messages';
import { getCellCount, isComplete } from './replicates';
import {
  type Contrast,
  createComparisonTable,
  createContrastTable,
  createGeneTable,
  createReplicateTable,
  findSignificantGenes,
  getStatistics,
  type GroupResult,
  listContrasts,
} from './tables';
import { type GroupTest, testGroup, type TestInput } from './test-group';
import type { DifferentialOutput } from './types';

export interface DifferentialInput extends TestInput {
  readonly geneNames: string[];
  /** Null without `groupby`. */
  readonly groups: Factor | null;
  /** Each metacell's verdict. Null unless dubious metacells are dropped. */
  readonly verdicts: string[] | null;
  /** The columns by which the dropped cells are reported. */
  readonly lossAnnotations: Annotation[];
  readonly sets: GeneSet[] | null;
  readonly seed: number;
}

function ignoreDesignError(error: unknown): null {
  if (error instanceof DesignError) return null;
  throw error;
}

/** Tests one group. If dubious metacells are dropped, it also runs the two controls. */
async function testVariants(
  input: DifferentialInput,
  group: number,
  rows: Int32Array,
  context: JobContext,
): Promise<GroupResult> {
  const stage = input.groups ? ` in ${input.groups.levels[group]}` : '';
  const test = (selected: Int32Array): Promise<GroupTest> =>
    testGroup(input, selected, context, stage);
  if (!input.verdicts) return { group, main: await test(rows), all: null, random: null };
  // The control drops as many metacells as this group loses.
  const { codes } = input.metacells!;
  const members = [...new Set(rows.map(row => codes[row]))]
    .filter(code => code >= 0)
    .sort((a, b) => a - b);
  const variants = createDropVariants(
    members.map(code => input.verdicts![code]),
    input.seed,
  );
  const selectRows = (isRetained: boolean[]) => {
    const dropped = new Set(members.filter((_, i) => !isRetained[i]));
    return rows.filter(row => !dropped.has(codes[row]));
  };
  return {
    group,
    main: await test(selectRows(variants.withoutDubious)),
    all: await test(rows).catch(ignoreDesignError),
    random: await test(selectRows(variants.withoutRandom)).catch(ignoreDesignError),
  };
}

/** Tests each contrast's up and down genes against `sets`, among the genes that have a q-value. */
function enrichContrasts(
  input: DifferentialInput,
  sets: GeneSet[],
  contrasts: Contrast[],
  notes: string[],
): DifferentialOutput['enrichment'] {
  const lists = contrasts
    .flatMap(({ main, group, level }) => {
      const { qValue } = getStatistics(main, level)!;
      const background = range(0, qValue.length).filter(gene => !Number.isNaN(qValue[gene]));
      const prefix = `${input.groups ? `${input.groups.levels[group]}: ` : ''}${input.condition.levels[level]}`;
      return ([1, -1] as const).map(sign => ({
        name: `${prefix} ${sign > 0 ? 'up' : 'down'}`,
        genes: Int32Array.from(findSignificantGenes(main, level, input.fdr, sign)),
        background,
      }));
    })
    .filter(({ genes }) => genes.length > 0);
  const { min_size, max_size } = enrichmentSpec.options;
  const limits = { min_size: min_size.default, max_size: max_size.default };
  const table = enrichGeneLists(lists, { geneNames: input.geneNames, sets, ...limits }, notes);
  notes.push(formatSetSummary(table, lists.length, 'gene list'));
  return { lists: lists.map(({ name }) => name), table };
}

export async function runDifferential(
  input: DifferentialInput,
  context: JobContext,
): Promise<DifferentialOutput> {
  const { groups, condition, unit, fdr } = input;
  const unitLabels = (unit === 'donor' ? input.donor : input.metacells)!;
  const groupCodes = condition.codes.map((_, row) =>
    isComplete(input, unitLabels, row) ? (groups?.codes[row] ?? 0) : -1,
  );
  const results: GroupResult[] = [];
  const failures: { group: number; error: DesignError }[] = [];
  for (const [group, rows] of groupIndicesByCode(
    groupCodes,
    groups?.levels.length ?? 1,
  ).entries()) {
    try {
      results.push(await testVariants(input, group, rows, context));
    } catch (error) {
      ignoreDesignError(error);
      failures.push({ group, error: error as DesignError });
    }
  }
  if (results.length === 0) throw failures[0].error;

  const contrasts = listContrasts(results);
  const isDubious = (metacell: number) => input.verdicts?.[metacell] === 'dubious';
  const loss =
    input.verdicts &&
    computeDropLoss(input.lossAnnotations, input.metacells!.codes, isDubious, input.cellCounts);
  const extraNotes = loss ? describeDropLoss(loss) : [];
  const output = {
    unit,
    fdr,
    condition: input.conditionName,
    reference: condition.levels[input.referenceLevel],
    genes: input.geneNames,
    levels: condition.levels,
    groups: groups?.levels ?? [],
    table: createGeneTable(contrasts, input.verdicts !== null),
    contrasts: createContrastTable(contrasts, input.referenceLevel, fdr),
    comparison: input.verdicts && createComparisonTable(contrasts, fdr),
    loss,
    skipped: {
      group: failures.map(({ group }) => groups!.levels[group]),
      reason: failures.map(({ error }) => error.message),
    },
    replicates: createReplicateTable(results),
    sums: createRowBlock(
      results.flatMap(({ main }) => main.sums),
      context.shape.genes,
    ),
    enrichment: input.sets && enrichContrasts(input, input.sets, contrasts, extraNotes),
  };
  const incompleteCellCount = sum(groupCodes, (code, row) =>
    code < 0 ? getCellCount(input, row) : 0,
  );
  const notes = [...createNotes(output, results, incompleteCellCount), ...extraNotes];
  return { ...output, summary: createSummary(output), notes };
}
