// Text labels for points in a scatter plot.
import { extent, mean } from 'd3-array';
import type { RenderContext } from '../drawing';
import { estimateTextWidth } from '../text';
import { FONT_SIZE } from '../theme';
import { type Encoding, type Layer, getScatterHeight } from './builders';

interface LabeledPoint {
  readonly x: number;
  readonly y: number;
  readonly label: string;
}

const MAX_LABEL_WIDTH = 90;
/** The distance in pixels from a point's center to the near edge of its label. */
const GAP = 6;
/** The approximate size in pixels of a scatter plot's axes and padding. */
const PLOT_MARGINS = { x: 90, y: 40 };

/** A rectangle in pixels. */
interface Box {
  readonly x: number;
  readonly y: number;
  readonly halfWidth: number;
  readonly halfHeight: number;
}

function boxesOverlap(a: Box, b: Box): boolean {
  return (
    Math.abs(a.x - b.x) < a.halfWidth + b.halfWidth &&
    Math.abs(a.y - b.y) < a.halfHeight + b.halfHeight
  );
}

/**
 * Positions each label above, below or beside its point without overlap, or omits it. Earlier
 * `labeledPoints` have priority. `allPoints` determine the ranges of the axes.
 */
export function positionLabels<T extends LabeledPoint>(
  labeledPoints: T[],
  allPoints: Omit<LabeledPoint, 'label'>[],
  context: RenderContext,
): (T & { dx: number; dy: number })[] {
  const getPixelsPerUnit = (axis: 'x' | 'y', length: number) => {
    const [low = 0, high = 0] = extent(allPoints, point => point[axis]);
    return (length - PLOT_MARGINS[axis]) / (high - low || 1);
  };
  const [perX, perY] = [
    getPixelsPerUnit('x', context.width),
    getPixelsPerUnit('y', getScatterHeight(context)),
  ];
  const pointBoxes = labeledPoints.map(({ x, y }) => ({
    x: x * perX,
    y: -y * perY,
    halfWidth: 4,
    halfHeight: 4,
  }));
  const occupied: Box[] = [...pointBoxes];
  const middle = (mean(extent(allPoints, point => point.x)) ?? 0) * perX;
  return labeledPoints.flatMap((point, index) => {
    const { x, y } = pointBoxes[index];
    const halfWidth = Math.min(estimateTextWidth(point.label, FONT_SIZE), MAX_LABEL_WIDTH) / 2;
    const halfHeight = FONT_SIZE / 2;
    // The label goes towards the center, because the plot's edge would clip it.
    const sideOffset = (x < middle ? 1 : -1) * (halfWidth + GAP + 2);
    const box = [
      { x, y: y - halfHeight - GAP, halfWidth, halfHeight },
      { x, y: y + halfHeight + GAP, halfWidth, halfHeight },
      { x: x + sideOffset, y, halfWidth, halfHeight },
    ].find(box => !occupied.some(other => boxesOverlap(box, other)));
    if (!box) return [];
    occupied.push(box);
    return { ...point, dx: box.x - x, dy: box.y - y };
  });
}

/** Creates the layers for the dataset `name` of positioned labels, with a halo for legibility. */
export function createLabelLayers(
  name: string,
  encoding: Encoding,
  { theme }: RenderContext,
): Layer[] {
  const halo = { stroke: theme.background, strokeWidth: 3, strokeJoin: 'round' } as const;
  return [halo, {}].map(style => ({
    data: { name },
    mark: {
      type: 'text',
      limit: MAX_LABEL_WIDTH,
      clip: true,
      dx: { expr: 'datum.dx' },
      dy: { expr: 'datum.dy' },
      ...style,
    },
    encoding: { ...encoding, text: { field: 'label' } },
  }));
}
