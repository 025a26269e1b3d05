import { defineSchema } from '../../engine/declaration/schema';
import type { EmbeddingOutput } from './types';

export const embeddingSchema = defineSchema<EmbeddingOutput>({
  fields: { cellMap: 'stored', membership: 'stored', table: 'stored', coloring: 'stored' },
  tables: {},
});
