import { range } from 'd3-array';
import type { Shape } from '../../../figures/__tests__/outputs';
import { CONTROL_METHOD, MEASURES } from '../measures';
import { createTables } from '../tables';
import type { CompareOutput } from '../types';

/** Three methods with two seeds each, and one method that did not run. */
export function createCompareOutput({ prefix }: Shape): CompareOutput {
  const methods = [`${prefix}0`, `${prefix}1`, CONTROL_METHOD].map((name, row) => ({
    name,
    reason: '',
    runs: range(2).map(seed => ({
      seed,
      ...Object.fromEntries(MEASURES.map(measure => [measure, 0.2 * row + 0.01 * seed])),
    })),
  }));
  return {
    summary: 'One line.',
    notes: ['A note.'],
    gamma: 20,
    n_seeds: 2,
    ...createTables([...methods, { name: `${prefix}2`, reason: 'A reason.', runs: [] }]),
  };
}
