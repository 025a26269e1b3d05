import { range } from '../../../../engine/core/matrix/csr';
import type { Random } from '../../../../engine/core/stats/random';

/** The set of unassigned cells, with constant-time lookup, sampling and removal. */
export class UnassignedCells {
  private readonly cells: Int32Array;
  private readonly indices: Int32Array;

  constructor(public size: number) {
    this.cells = range(0, size);
    this.indices = range(0, size);
  }

  has(cell: number): boolean {
    return this.indices[cell] >= 0;
  }

  sampleCell(random: Random): number {
    return this.cells[random.integerBelow(this.size)];
  }

  remove(cell: number): void {
    const last = this.cells[--this.size];
    this.cells[this.indices[cell]] = last;
    this.indices[last] = this.indices[cell];
    this.indices[cell] = -1;
  }
}
