import type { ReactElement } from 'react';
import { arrangeInRows, type Figure, FigureView, type FigureViewProps } from '../../figures';

interface FigureGridProps extends Omit<FigureViewProps, 'figure'> {
  readonly figures: readonly Figure[];
}

/** Figures in up to two columns. They share one selection. */
export function FigureGrid({ figures, ...shared }: FigureGridProps): ReactElement | null {
  if (figures.length === 0) return null;
  return (
    <div className="mcl-Report-grid">
      {arrangeInRows(figures)
        .flat()
        .map(({ figure, wide }, index) => (
          <div key={`${index} ${figure.kind.name}`} className={wide ? 'mcl-mod-wide' : undefined}>
            <FigureView figure={figure} {...shared} />
          </div>
        ))}
    </div>
  );
}
