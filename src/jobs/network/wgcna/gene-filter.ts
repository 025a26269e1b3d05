import { range } from '../../../engine/core/matrix/csr';
import { selectTopIndices } from '../../../engine/core/preprocess/features';
import { MetacellError } from '../../../engine/errors';
import { formatCount, formatInteger } from '../../../engine/text';
import type { ExpressionSource } from '../expression-source';
import type { NetworkInput } from '../types';

/** At this size the correlations, the packed adjacencies and the TOM take 0.8 GB each. */
const MAX_GENES = 20_000;
const DEFAULT_MIN_DETECTION = 0.1;

/** The peak memory of the coordinator and the workers. */
function estimateBytes(geneCount: number, rowCount: number): number {
  return 8 * geneCount * geneCount + 16 * geneCount * rowCount;
}

function validateGeneCount(
  geneCount: number,
  rowCount: number,
  availableBytes: number | null,
): void {
  const hint =
    'Keep the most variable with n_genes=, raise min_detection, or list fewer with genes=.';
  if (geneCount > MAX_GENES) {
    throw new MetacellError(
      `${formatInteger(geneCount)} genes would enter the network, and the limit is ${formatInteger(MAX_GENES)}. ${hint}`,
    );
  }
  const requiredBytes = estimateBytes(geneCount, rowCount);
  if (availableBytes !== null && requiredBytes > availableBytes) {
    const [required, available] = [requiredBytes, availableBytes].map(bytes =>
      (bytes / 1e9).toFixed(1),
    );
    throw new MetacellError(
      `WGCNA on ${formatCount(geneCount, 'gene')} and ${formatCount(rowCount, 'row')} needs about ` +
        `${required} GB of memory, and ${available} GB is free. ${hint}`,
    );
  }
}

/** Returns the ascending columns that enter the network. It appends to `notes`. */
export async function selectNetworkGenes(
  expression: ExpressionSource,
  input: NetworkInput,
  notes: string[],
): Promise<Int32Array> {
  const minDetection = input.min_detection ?? DEFAULT_MIN_DETECTION;
  const candidates = input.genes?.toSorted() ?? range(0, input.geneNames.length);
  const { detection, variance } = await expression.computeMoments(candidates);
  const scores = variance.map((v, i) => (input.genes || detection[i] >= minDetection ? v : 0));
  const excludedCount = scores.filter(score => score === 0).length;
  if (excludedCount > 0) {
    const rare = `, or detected in under ${+(100 * minDetection).toFixed(2)}% of metacells`;
    notes.push(
      `Excluded as constant${input.genes ? '' : rare}: ${formatCount(excludedCount, 'gene')}.`,
    );
  }
  const selected = selectTopIndices(scores, input.n_genes ?? scores.length).sort();
  validateGeneCount(selected.length, expression.rows.length, input.availableBytes);
  return selected.map(i => candidates[i]);
}
