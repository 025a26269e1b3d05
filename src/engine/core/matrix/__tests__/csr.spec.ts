import * as fc from 'fast-check';
import { createCounts } from '../../../__tests__/harness';
import { gatherRows } from '../csr';

it('gathers any rows from blocks', () => {
  const row = fc.array(fc.constantFrom(0, 0, 1, 2.5), { minLength: 5, maxLength: 5 });
  const rowSelections = fc.array(fc.nat(), { minLength: 1 });
  const property = fc.property(
    fc.array(row, { minLength: 1, maxLength: 20 }),
    rowSelections,
    (dense, rowSelections) => {
      const blocks = [];
      for (let i = 0; i < dense.length; i += 3) blocks.push(createCounts(dense.slice(i, i + 3)));
      const rows = rowSelections.flatMap(selection => [
        selection % dense.length,
        (selection + 1) % dense.length,
      ]);
      const gathered = gatherRows(blocks, 3, 5, Int32Array.from(rows));
      expect(gathered).toEqual(createCounts(rows.map(i => dense[i])));
    },
  );
  fc.assert(property, { seed: 1 });
});
