import {
  createPointLayer,
  encodeLiteral,
  type Encoding,
  type Layer,
} from '../../../figures/charts/builders';
import type { LegendEntry, RenderContext } from '../../../figures/drawing';
import * as f from '../../../figures/fields';
import { formatInteger } from '../../../figures/text';
import type { NetworkOutput } from '../types';

/** WGCNA's name for the genes that are in no module. */
export const NO_MODULE = 'grey';

export const moduleTableFormat = f.table(
  { name: f.strings, colour: f.colors, size: f.integers },
  2000,
);

export type ModuleTableData = f.Infer<typeof moduleTableFormat>;

export function getModuleColumns({ modules }: NetworkOutput): ModuleTableData {
  return { name: modules.module, colour: modules.colour, size: Float64Array.from(modules.size) };
}

/** Names every module, because not every reader can identify one by its color. */
export function createModuleLegend(
  { name, colour, size }: ModuleTableData,
  { theme }: RenderContext,
): LegendEntry[] {
  return name.map((module, row) => ({
    label: `${module} (${formatInteger(size[row])})`,
    color: colour[row],
    glyph: 'square',
    outline: theme.axis,
  }));
}

/** Points in their modules' colors. The outline keeps white and black visible in both themes. */
export function createModulePointLayer(
  name: string,
  style: object,
  encoding: Encoding,
  { theme }: RenderContext,
): Layer {
  const outline = { stroke: theme.mutedText, strokeWidth: 0.8 };
  return createPointLayer(
    name,
    { ...outline, ...style },
    { ...encoding, fill: encodeLiteral('colour') },
  );
}
