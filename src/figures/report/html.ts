// Writing HTML. Every string that is not already markup goes through `escapeMarkup`.
import { escapeMarkup } from '../text';

export function renderTextElement(tag: string, text: string, className?: string): string {
  return `<${tag}${className ? ` class="${className}"` : ''}>${escapeMarkup(text)}</${tag}>`;
}

export function renderDetails(summary: string, content: string, isOpen = false): string {
  return `<details${isOpen ? ' open' : ''}>${renderTextElement('summary', summary)}${content}</details>`;
}

export function renderDefinitions(pairs: readonly (readonly [string, string])[]): string {
  const items = pairs.map(
    ([name, value]) => renderTextElement('dt', name) + renderTextElement('dd', value),
  );
  return `<dl>${items.join('')}</dl>`;
}

export function createDataUrl(mimeType: string, text: string): string {
  return `data:${mimeType};base64,${new TextEncoder().encode(text).toBase64()}`;
}
