import type { ReactElement } from 'react';
import { type Drawing, GLYPHS } from '../drawing';

export function Legend({
  drawing: { legend, colorScale },
}: {
  drawing: Drawing;
}): ReactElement | null {
  if (!legend.length && !colorScale) return null;
  return (
    <ul className="mcl-Figure-legend">
      {colorScale && (
        <li>
          <span className="mcl-Figure-scaleLabel">{colorScale.label}</span>
          {colorScale.low}
          <span
            className="mcl-Figure-scale"
            style={{ background: `linear-gradient(to right, ${colorScale.stops.join()})` }}
          />
          {colorScale.high}
        </li>
      )}
      {legend.map(({ label, color, glyph, outline }, index) => (
        <li key={index}>
          <svg viewBox="-1 -1 2 2" aria-hidden="true">
            <path d={GLYPHS[glyph]} fill={color} stroke={outline} strokeWidth={0.2} />
          </svg>
          <span>{label}</span>
        </li>
      ))}
    </ul>
  );
}
