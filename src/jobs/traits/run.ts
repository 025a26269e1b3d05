import { group } from 'd3-array';
import { range } from '../../engine/core/matrix/csr';
import type { Factor } from '../../engine/core/matrix/factor';
import { fitLine } from '../../engine/core/stats/line';
import type { JobContext } from '../../engine/execution/context';
import { getModuleColor } from '../network/colors';
import { createCompositionAdjustment, isDeterminedByType } from './composition';
import { computePredictor, type Contrast, createContrasts, createIndicators } from './contrasts';
import {
  explainUntested,
  formatModuleSummary,
  formatProportionSummary,
  getDesignWarnings,
} from './messages';
import { createContrastModel, scaleEffect } from './model';
import { computeResponses, type NetworkInput, type NetworkResponses } from './responses';
import { createTestColumns, type TestRow } from './tables';
import type { Observations, ProportionTable, TraitsOutput } from './types';

export interface TraitsInput {
  readonly networks: NetworkInput[];
  readonly rows: Observations;
  readonly rowCount: number;
  readonly rowUnit: 'cells' | 'metacells';
  /** The source cells, if metacells mix donors or trait levels. The counts are then theirs. */
  readonly cells: (Observations & { readonly metacells: Factor }) | null;
}

interface ModuleRow extends TestRow {
  readonly module: string;
  readonly correlation: number;
  readonly compositionEffect: number;
  /** The notes and warnings of this test. */
  readonly caveat: string | null;
}

/** Pearson's correlation over the rows in which both values are finite. */
function correlateFinite(x: Float64Array, y: ArrayLike<number>): number {
  const isFinite = (_: number, row: number) => Number.isFinite(x[row] + y[row]);
  return fitLine(x.filter(isFinite), Float64Array.from(y).filter(isFinite)).correlation;
}

function testModules(contrast: Contrast, network: NetworkResponses, input: TraitsInput) {
  const observations = input.cells ?? input.rows;
  const { cellTypes, traits } = observations;
  const options = { candidateRows: network.rows, rowUnit: input.rowUnit };
  const model = createContrastModel(contrast, observations, options);
  const isConfounded = !!cellTypes && isDeterminedByType(cellTypes, model.predictor, model.rows);
  const adjust = cellTypes && !isConfounded && createCompositionAdjustment(cellTypes, model.rows);
  const reason = explainUntested(model, observations);
  const caveat = reason
    ? `Not tested, because ${reason}`
    : isConfounded && cellTypes.name !== traits[contrast.traitIndex].name
      ? 'Not adjusted for cell type, which determines the trait'
      : null;
  const rowPredictor = computePredictor(contrast, input.rows.traits[contrast.traitIndex]);
  return network.responses.map(({ module, eigengene, values, standardDeviation }): ModuleRow => {
    const total = scaleEffect(model.testResponse(values), 1 / standardDeviation);
    const test = adjust
      ? scaleEffect(model.testResponse(adjust(values)), 1 / standardDeviation)
      : total;
    return {
      ...test,
      contrast,
      caveat,
      unit: model.unit,
      unitCount: model.unitCount,
      module: network.prefix + module,
      correlation: correlateFinite(rowPredictor, eigengene),
      compositionEffect: adjust ? total.effect - test.effect : NaN,
    };
  });
}

/** Tests the fraction of each cell type in the way that modules are tested. */
function testProportions(contrasts: Contrast[], input: TraitsInput): ProportionTable | null {
  const { cells, rowCount, rowUnit } = input;
  const observations = cells ?? input.rows;
  const { cellTypes, sizes } = observations;
  if (!cellTypes || cellTypes.isMajorityOnly || cellTypes.factor.levels.length < 2) return null;
  const candidateRows = cells
    ? range(0, cells.metacells.codes.length).filter(cell => cells.metacells.codes[cell] >= 0)
    : range(0, rowCount);
  const fractions = cellTypes.fractions ?? createIndicators(cellTypes.factor);
  const options = { candidateRows, rowUnit, weights: sizes ?? undefined };
  const rows = contrasts.flatMap(contrast => {
    const { predictor, rows, unit, unitCount, testResponse } = createContrastModel(
      contrast,
      observations,
      options,
    );
    if (isDeterminedByType(cellTypes, predictor, rows)) return [];
    return cellTypes.factor.levels.map((cellType, code) => ({
      ...testResponse(fractions[code]),
      contrast,
      unit,
      unitCount,
      cellType,
    }));
  });
  return { cell_type: rows.map(row => row.cellType), ...createTestColumns(rows) };
}

function formatCaveats(rows: ModuleRow[]): string[] {
  const byCaveat = group(
    rows.filter(row => row.caveat),
    row => row.caveat,
  );
  return Array.from(byCaveat, ([caveat, affected]) => {
    return `${caveat}: ${[...new Set(affected.map(row => row.contrast.name))].join(', ')}.`;
  });
}

/** Tests each module against each trait. */
export async function traits(input: TraitsInput, context: JobContext): Promise<TraitsOutput> {
  const observations = input.cells ?? input.rows;
  const contrasts = createContrasts(observations.traits);
  const networks: NetworkResponses[] = [];
  for (const network of input.networks.filter(({ modules }) => modules.length > 0)) {
    networks.push(await computeResponses(context, network, input.cells?.metacells ?? null));
  }
  const rows = contrasts.flatMap(contrast =>
    networks.flatMap(network => testModules(contrast, network, input)),
  );
  const table = {
    module: rows.map(row => row.module),
    correlation: Float64Array.from(rows, row => row.correlation),
    composition_effect: Float64Array.from(rows, row => row.compositionEffect),
    ...createTestColumns(rows),
  };
  const proportions = testProportions(contrasts, input);
  const summary = [
    formatModuleSummary(table, table.module),
    ...formatProportionSummary(proportions),
  ];
  return {
    summary: summary.join(' '),
    notes: [...formatCaveats(rows), ...getDesignWarnings(observations, input.rowUnit)],
    modules: input.networks.flatMap(({ prefix, modules }) =>
      modules.map(module => prefix + module),
    ),
    colours: input.networks.flatMap(({ modules }) => modules.map(getModuleColor)),
    traits: contrasts.map(({ name }) => name),
    table,
    proportions,
    covariates: observations.covariates.map(({ name }) => name),
    used_cells: input.cells !== null,
  };
}
