import { existsSync } from 'node:fs';
import { resolve } from 'node:path';

/** A cell that assigns the demo to `adata`. */
export const DEMO = 'import metacell_lab as ml\nadata = ml.datasets.demo()';

/** The path of a real data set in ../shared/data, or null if it is absent. */
export function findSharedFile(name: string): string | null {
  const file = resolve(__dirname, '../../../shared/data', name);
  return existsSync(file) ? file : null;
}

/** A cell that assigns the demo's first 400 genes to `adata`, without its metacell labels. */
export const SMALL_DEMO = `import metacell_lab as ml
adata = ml.datasets.demo()[:, :400].copy()
adata.obs = adata.obs[["donor", "condition", "cell_type"]].copy()`;
