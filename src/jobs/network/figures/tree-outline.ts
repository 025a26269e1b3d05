type Point = { x: number; y: number };

interface Branch extends Point {
  /** Absent at a leaf. */
  readonly children?: [Branch, Branch];
}

/** Merges adjacent leaves by ascending height. A leaf ends `hang` below its merge. */
function buildTree(meetsNext: Float64Array, hang: number): Branch | undefined {
  const last = meetsNext.length - 1;
  const getHeight = (index: number) =>
    index >= 0 && index < last ? meetsNext[index] || 0 : Infinity;
  const open: { branch: Branch; height: number }[] = [];
  for (let index = 0; index <= last; index++) {
    let branch: Branch = {
      x: index + 0.5,
      y: Math.min(getHeight(index - 1), getHeight(index)) - hang,
    };
    while (open.length && open[open.length - 1].height <= getHeight(index)) {
      const { branch: left, height } = open.pop()!;
      branch = { x: (left.x + branch.x) / 2, y: height, children: [left, branch] };
    }
    open.push({ branch, height: getHeight(index) });
  }
  return open[0]?.branch;
}

/**
 * Traces the tree as one path that descends and ascends each branch, which renders much faster than
 * one line for each. Between two points it moves vertically and then horizontally.
 */
export function traceOutline(meetsNext: Float64Array, hang: number): Point[] {
  const root = buildTree(meetsNext, hang);
  const outline: Point[] = [];
  const pending: Branch[] = root?.children ? [root] : [];
  while (pending.length) {
    const { x, y, children } = pending.pop()!;
    if (!children) outline.push({ x, y });
    else {
      const [left, right] = children;
      const [aboveLeft, aboveRight] = children.map(child => ({ x: child.x, y }));
      pending.push({ x, y }, right, aboveRight, left, aboveLeft);
    }
  }
  return outline;
}
