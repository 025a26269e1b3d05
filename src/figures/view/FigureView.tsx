import { type ReactElement, type RefObject, useEffect, useMemo, useRef, useState } from 'react';
import type { Selection } from '../drawing';
import { drawFigure, type Figure } from '../figure';
import { englishTranslator, type Translator } from '../text';
import { ExportForm } from './ExportForm';
import { useTheme, useWidth } from './hooks';
import { Legend } from './Legend';
import { FigureRenderer } from './renderer';
import { TooltipView } from './tooltip';

export interface FigureViewProps {
  readonly figure: Figure;
  readonly selected?: Selection;
  readonly onSelect?: (selection: Selection) => void;
  readonly trans?: Translator;
}

const MIN_WIDTH = 160;

const RESET_ICON = (
  <svg viewBox="0 0 12 12" aria-hidden="true">
    <path d="M1 4V1h3M8 1h3v3M11 8v3H8M4 11H1V8" />
  </svg>
);

/** The wheel scrolls the page, unless the figure has been clicked or Ctrl is held (or pinched). */
function guardWheel(node: HTMLElement, signal: AbortSignal): void {
  const guard = (event: WheelEvent) => {
    if (!event.ctrlKey && !event.metaKey && document.activeElement !== node)
      event.stopPropagation();
  };
  node.addEventListener('wheel', guard, { signal, capture: true, passive: true });
  node.addEventListener('pointerdown', () => node.focus({ preventScroll: true }), {
    signal,
    capture: true,
  });
}

function useRenderer(
  body: RefObject<HTMLElement>,
  onSelect: FigureViewProps['onSelect'],
): FigureRenderer | undefined {
  const [renderer, setRenderer] = useState<FigureRenderer>();
  const select = useRef(onSelect);
  select.current = onSelect;
  useEffect(() => {
    const node = body.current!;
    const listening = new AbortController();
    const tooltip = new TooltipView(node);
    const renderer = new FigureRenderer(node, {
      hover: content => tooltip.show(content, Boolean(content?.selects && select.current)),
      click: ({ selects }) => selects && select.current?.(selects),
    });
    guardWheel(node, listening.signal);
    setRenderer(renderer);
    return () => {
      listening.abort();
      tooltip.dispose();
      renderer.dispose();
    };
  }, [body]);
  return renderer;
}

/** A figure that fills its parent's width and follows the theme. It updates in place. */
export function FigureView({
  figure,
  selected = {},
  onSelect,
  trans = englishTranslator,
}: FigureViewProps): ReactElement {
  const body = useRef<HTMLDivElement>(null);
  const renderer = useRenderer(body, onSelect);
  const theme = useTheme();
  const measuredWidth = useWidth(body);
  const width = Math.max(measuredWidth, MIN_WIDTH);
  const selection = JSON.stringify(selected);
  const drawing = useMemo(
    () => drawFigure(figure, { theme, width, trans, selected: JSON.parse(selection) }),
    [figure, theme, width, trans, selection],
  );
  const [outcome, setOutcome] = useState<{ drawing: object; error?: string }>();
  const [isExportOpen, setExportOpen] = useState(false);
  const resetLabel = trans.__('Reset the zoom (to zoom, click the figure and scroll)');
  const fail = (error: Error) => setOutcome({ drawing, error: error.message });

  useEffect(() => {
    if (measuredWidth) renderer?.show(drawing.body).then(() => setOutcome({ drawing }), fail);
  }, [renderer, drawing, measuredWidth]);

  return (
    <figure
      className="mcl-Figure"
      data-kind={figure.kind.name}
      aria-label={drawing.title}
      aria-busy={outcome?.drawing !== drawing}
    >
      <div className="mcl-Figure-head">
        <span className="mcl-Figure-title">{drawing.title}</span>
        <span className="mcl-Figure-tools">
          <button
            type="button"
            title={resetLabel}
            aria-label={resetLabel}
            disabled={!outcome}
            onClick={() => renderer!.resetZoom().catch(fail)}
          >
            {RESET_ICON}
          </button>
          <button
            type="button"
            aria-expanded={isExportOpen}
            onClick={() => setExportOpen(!isExportOpen)}
          >
            {trans.__('Save…')}
          </button>
        </span>
      </div>
      {isExportOpen && <ExportForm figure={figure} title={drawing.title} trans={trans} />}
      <Legend drawing={drawing} />
      <div
        ref={body}
        className="mcl-Figure-body"
        role="img"
        aria-label={drawing.title}
        tabIndex={-1}
      />
      {outcome?.error !== undefined && (
        <p className="mcl-Figure-problem" role="alert">
          {trans.__('The figure could not be drawn: %1', outcome.error)}
        </p>
      )}
      <figcaption>{drawing.caption.join(' ')}</figcaption>
    </figure>
  );
}
