import { bisectLeft } from 'd3-array';
import { type Counts, range } from '../../../engine/core/matrix/csr';
import type { JobContext } from '../../../engine/execution/context';
import { type CellTask, defineCellTask } from '../../../engine/execution/task';
import { type CountModel, selectModelRows } from './count-model';

/** The rows of one group within a block of counts. */
interface GroupSlice<Input> {
  readonly input: Input;
  readonly rows: Int32Array;
}

export type GroupTask<Input, Output> = CellTask<GroupSlice<Input>[], Output[]>;

/** One group's part of a scan. `start` and `end` are positions in its ascending `rows`. */
export interface GroupVisitor<Input, Output> {
  readonly rows: Int32Array;
  readonly createInput: (start: number, end: number) => Input;
  readonly collect: (output: Output, start: number) => void;
}

export function defineGroupTask<Input, Output>(
  name: string,
  run: (input: Input, counts: Counts, rows: Int32Array) => Output,
): GroupTask<Input, Output> {
  return defineCellTask(name, (slices: GroupSlice<Input>[], counts) =>
    slices.map(({ input, rows }) => run(input, counts, rows)),
  );
}

/** Returns a visitor whose tasks receive `input` and the part of `model` for their rows. */
export function createModelVisitor<Input, Output>(
  model: CountModel,
  rows: Int32Array,
  input: Input,
  collect: (output: Output, start: number) => void,
): GroupVisitor<Input & { model: CountModel }, Output> {
  return {
    rows,
    createInput: (start, end) => ({ ...input, model: selectModelRows(model, range(start, end)) }),
    collect,
  };
}

/** Runs `task` for all groups in one sequential pass over the counts. */
export async function scanGroups<Input, Output>(
  context: JobContext,
  stage: string,
  task: GroupTask<Input, Output>,
  visitors: readonly GroupVisitor<Input, Output>[],
): Promise<void> {
  if (visitors.length === 0) return;
  const findSlices = (block: Int32Array) =>
    visitors
      .map(visitor => ({
        visitor,
        start: bisectLeft(visitor.rows, block[0]),
        end: bisectLeft(visitor.rows, block[0] + block.length),
      }))
      .filter(({ start, end }) => end > start);
  await context.scan(
    stage,
    task,
    block =>
      findSlices(block).map(({ visitor, start, end }) => ({
        input: visitor.createInput(start, end),
        rows: visitor.rows.slice(start, end).map(row => row - block[0]),
      })),
    (outputs, block) =>
      findSlices(block).forEach(({ visitor, start }, i) => visitor.collect(outputs[i], start)),
  );
}
