import type { Modality } from '../../../engine/core/preprocess/features';
import { MetacellError } from '../../../engine/errors';
import type { PartitionOptions } from '../partitioner';

/** Rejects `use_rep`, joint modalities and other modalities, for a method that models raw counts. */
export function validateCountInput(
  method: string,
  { embedding, modality, modalities = [modality] }: PartitionOptions,
  supported: readonly Modality[],
): void {
  const alternative = 'or use "balanced", "supercell" or "seacells".';
  if (embedding) {
    throw new MetacellError(
      `method="${method}" reads the counts and cannot use use_rep. Omit use_rep, ${alternative}`,
    );
  }
  if (modalities.length > 1 || !supported.includes(modality)) {
    const expected = supported.map(name => `modality="${name}"`).join(' or ');
    const actual = JSON.stringify(modalities.length > 1 ? modalities : modality);
    throw new MetacellError(
      `method="${method}" does not support modality=${actual}. Set ${expected}, ${alternative}`,
    );
  }
}
