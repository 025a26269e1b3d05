import { defineSchema } from '../../engine/declaration/schema';
import { metacellMatrixFields } from '../aggregate/schema';
import type { NeighbourhoodsOutput } from './types';

export const neighbourhoodsSchema = defineSchema<NeighbourhoodsOutput>({
  fields: { ...metacellMatrixFields, members: 'transient' },
  tables: {},
});
