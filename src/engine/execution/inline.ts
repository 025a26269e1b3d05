import { type Counts, gatherRows } from '../core/matrix/csr';
import { JobContext } from './context';
import { getShape } from './counts-source';
import { type Executor, runTask } from './task';

/** Creates a context over in-memory matrices, whose tasks run on the calling thread. */
export function createInlineContext(
  counts: Counts,
  workers = 1,
  report?: JobContext['report'],
  matrices: Readonly<Record<string, Counts>> = {},
): JobContext {
  const executor: Executor = {
    size: workers,
    async execute({ name, input, cells, matrix }) {
      const source = matrix === undefined ? counts : matrices[matrix];
      return runTask(
        name,
        input,
        cells && gatherRows([source], source.rows, source.columns, cells),
      );
    },
  };
  const shapes = Object.entries(matrices).map(([name, matrix]) => [name, getShape(matrix)]);
  return new JobContext({
    executor,
    counts: getShape(counts),
    matrices: Object.fromEntries(shapes),
    report,
  });
}
