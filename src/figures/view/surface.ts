import type { Tooltip } from '../drawing';

/** A drawing library's view in one DOM element. Calls must not overlap. */
export interface Surface<Body> {
  /** Draws `body`, updating the existing view if possible. */
  show(body: Body): Promise<void>;
  resetZoom(): Promise<void>;
  dispose(): void;
}

export interface PointerListener {
  hover(tooltip: Tooltip | null): void;
  click(tooltip: Tooltip): void;
}

/** Lets the page handle input events between two long tasks. */
export function yieldToEventLoop(): Promise<void> {
  return new Promise(resolve => setTimeout(resolve));
}
