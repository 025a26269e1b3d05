// A result as cell output.
import type { ReactElement } from 'react';
import { createRoot, type Root } from 'react-dom/client';
import { arrangeInRows } from '../figure';
import { FigureError, parseCellOutput } from '../stored';
import type { Translator } from '../text';
import type { ViewRegistry } from '../view-registry';
import { FigureView } from './FigureView';

function renderContent(stored: unknown, views: ViewRegistry, trans: Translator): ReactElement {
  try {
    const { summary, notes, figures } = parseCellOutput(stored, views.figureKinds);
    return (
      <>
        {summary && <p className="mcl-Output-summary">{summary}</p>}
        {notes.map((note, index) => (
          <p key={index} className="mcl-Output-note">
            {note}
          </p>
        ))}
        <div className="mcl-Output-figures">
          {arrangeInRows(figures)
            .flat()
            .map(({ figure, wide }, index) => (
              <div key={index} className={wide ? 'mcl-mod-wide' : undefined}>
                <FigureView figure={figure} trans={trans} />
              </div>
            ))}
        </div>
      </>
    );
  } catch (error) {
    if (!(error instanceof FigureError)) throw error;
    return (
      <p className="mcl-Figure-problem" role="alert">
        {trans.__('This output cannot be drawn: %1. Run the cell again.', error.message)}
      </p>
    );
  }
}

export function renderOutput(
  node: HTMLElement,
  stored: unknown,
  views: ViewRegistry,
  trans: Translator,
): Root {
  const root = createRoot(node);
  root.render(renderContent(stored, views, trans));
  return root;
}
