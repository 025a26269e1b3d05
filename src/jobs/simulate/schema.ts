import { defineSchema } from '../../engine/declaration/schema';
import type { SimulateOutput } from './types';

export const simulateSchema = defineSchema<SimulateOutput>({
  fields: {
    genes: 'stored',
    obs: 'stored',
    var: 'stored',
    map: 'stored',
    correlation: 'transient',
  },
  tables: {},
});
