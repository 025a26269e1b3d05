import type { Tooltip } from '../drawing';

const OFFSET = 14;

function createTextElement(tag: string, text: string): HTMLElement {
  return Object.assign(document.createElement(tag), { textContent: text });
}

/** A tooltip that follows the pointer over an element. It is attached to the body to avoid clipping. */
export class TooltipView {
  private readonly node = document.createElement('div');
  private readonly listening = new AbortController();
  private pointer = { clientX: 0, clientY: 0 };

  constructor(private readonly target: HTMLElement) {
    this.node.className = 'jp-ThemedContainer mcl-FigureTip';
    this.node.role = 'tooltip';
    const { signal } = this.listening;
    target.addEventListener('pointermove', event => (this.pointer = event), {
      signal,
      capture: true,
    });
    target.addEventListener('pointerleave', () => this.show(null), { signal });
  }

  show(tooltip: Tooltip | null, clickable = false): void {
    this.target.classList.toggle('mcl-mod-clickable', clickable);
    if (!tooltip) return this.node.remove();
    const rows = tooltip.rows.flatMap(([name, value]) => [
      createTextElement('span', name),
      createTextElement('span', value),
    ]);
    this.node.replaceChildren(createTextElement('strong', tooltip.title), ...rows);
    document.body.append(this.node);
    const getOffset = (position: number, size: number, viewportSize: number) =>
      `${Math.max(position + OFFSET + size > viewportSize ? position - OFFSET - size : position + OFFSET, 0)}px`;
    this.node.style.left = getOffset(this.pointer.clientX, this.node.offsetWidth, innerWidth);
    this.node.style.top = getOffset(this.pointer.clientY, this.node.offsetHeight, innerHeight);
  }

  dispose(): void {
    this.listening.abort();
    this.node.remove();
  }
}
