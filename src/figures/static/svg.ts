// Functions that write SVG markup.
import { escapeMarkup } from '../text';

type Attributes = Record<string, string | number>;

const roundCoordinate = (value: number): number => Number(value.toFixed(2));

/** `content` is markup. Attributes are escaped, and their numbers rounded. */
export function renderElement(name: string, attributes: Attributes, content = ''): string {
  const written = Object.entries(attributes).map(
    ([key, value]) =>
      ` ${key}="${typeof value === 'number' ? roundCoordinate(value) : escapeMarkup(value)}"`,
  );
  return `<${name}${written.join('')}>${content}</${name}>`;
}

export function renderText(text: string, attributes: Attributes): string {
  return renderElement('text', attributes, escapeMarkup(text));
}

export function renderSvg(
  width: number,
  height: number,
  content: string,
  attributes: Attributes = {},
): string {
  const namespaces = {
    xmlns: 'http://www.w3.org/2000/svg',
    'xmlns:xlink': 'http://www.w3.org/1999/xlink',
  };
  const viewBox = [0, 0, width, height].map(roundCoordinate).join(' ');
  return renderElement('svg', { ...namespaces, width, height, viewBox, ...attributes }, content);
}

export function translateMarkup(x: number, y: number, content: string): string {
  return renderElement('g', { transform: `translate(${x},${y})` }, content);
}

/** Returns the width and height attributes of the root element of `svg`. */
export function getSvgSize(svg: string): { width: number; height: number } {
  const readAttribute = (name: string) =>
    Number(new RegExp(` ${name}="([\\d.]+)"`).exec(svg)?.[1] ?? 0);
  return { width: readAttribute('width'), height: readAttribute('height') };
}
