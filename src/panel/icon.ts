import { LabIcon } from '@jupyterlab/ui-components';

/** The path of a ring around a cell at (`x`, `y`). */
function createRingPath(x: number, y: number): string {
  const createCircle = (r: number) =>
    `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0z`;
  return [5.5, 3.9, 1.9].map(createCircle).join(' ');
}

export const metacellsIcon = new LabIcon({
  name: 'metacell-lab:metacells',
  svgstr: `<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24">
    <g class="jp-icon3" fill="#616161">
      <path fill-rule="evenodd" d="${createRingPath(12, 6.4)} ${createRingPath(5.9, 17)}"/>
      <circle cx="18.1" cy="17" r="5.5"/>
    </g>
  </svg>`,
});
