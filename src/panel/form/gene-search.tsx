import { type KeyboardEvent, type ReactElement, useEffect, useState } from 'react';
import { splitList } from './values';
import { Chips, type ListProps } from './chips';
import { GeneIndex } from './gene-index';

const MAX_COMPLETIONS = 8;
const MAX_LISTED_UNKNOWN = 10;

interface GeneSearchProps extends ListProps {
  /** Returns the object's gene names: the same promise until they may have changed. */
  readonly getGeneNames: () => Promise<string[]>;
}

/** The index of the gene names, which are requested only if `isEnabled`. */
function useGeneIndex(getGeneNames: () => Promise<string[]>, isEnabled: boolean): GeneIndex | null {
  const [index, setIndex] = useState<GeneIndex | null>(null);
  const names = isEnabled ? getGeneNames() : null;
  useEffect(() => {
    let isCurrent = true;
    // Without the names there is no completion, and running the job reports the error.
    names?.then(
      geneNames => isCurrent && setIndex(new GeneIndex(geneNames)),
      () => isCurrent && setIndex(null),
    );
    return () => void (isCurrent = false);
  }, [names]);
  return index;
}

/** A list of genes. It completes names as they are typed, and accepts a pasted list. */
export function GeneSearch(props: GeneSearchProps): ReactElement {
  const { id, values, onChange, getGeneNames, trans } = props;
  const [focused, setFocused] = useState(false);
  const [text, setText] = useState('');
  const [active, setActive] = useState(0);
  const index = useGeneIndex(getGeneNames, focused || values.length > 0);
  const completions = (index?.findCompletions(text, MAX_COMPLETIONS + values.length) ?? [])
    .filter(name => !values.includes(name))
    .slice(0, MAX_COMPLETIONS);
  const unknown = index ? values.filter(name => index.resolveName(name) === null) : [];

  const setQuery = (query: string): void => {
    setText(query);
    setActive(0);
  };
  const addGenes = (names: string[]): void => {
    onChange([...new Set([...values, ...names.map(name => index?.resolveName(name) ?? name)])]);
    setQuery('');
  };
  const addTyped = (): void =>
    addGenes(index?.resolveName(text.trim()) ? [text.trim()] : splitList(text));
  const moveActive = (offset: number): void =>
    setActive((active + offset + completions.length) % Math.max(completions.length, 1));
  const onKeyDown = (event: KeyboardEvent): void => {
    if (!text.trim()) return;
    const action = {
      ArrowDown: () => moveActive(1),
      ArrowUp: () => moveActive(-1),
      Enter: () => (completions[active] ? addGenes([completions[active]]) : addTyped()),
      Escape: () => setQuery(''),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  };

  return (
    <>
      <div className="mcl-GeneSearch">
        <input
          id={id}
          className="mcl-Control"
          role="combobox"
          aria-describedby={props['aria-describedby']}
          aria-autocomplete="list"
          aria-expanded={completions.length > 0}
          aria-controls={`${id}-list`}
          aria-activedescendant={completions[active] && `${id}-${active}`}
          autoComplete="off"
          spellCheck={false}
          placeholder={trans.__('Search, or paste a list')}
          value={text}
          onChange={event => setQuery(event.target.value)}
          onKeyDown={onKeyDown}
          onFocus={() => setFocused(true)}
          onBlur={() => {
            setFocused(false);
            if (text.trim()) addTyped();
          }}
          onPaste={event => {
            const pasted = splitList(event.clipboardData.getData('text'));
            if (pasted.length < 2) return;
            event.preventDefault();
            addGenes(pasted);
          }}
        />
        <ul
          id={`${id}-list`}
          role="listbox"
          aria-labelledby={`${id}-label`}
          hidden={!completions[0]}
        >
          {completions.map((name, optionIndex) => (
            <li
              key={name}
              id={`${id}-${optionIndex}`}
              role="option"
              aria-selected={optionIndex === active}
              onMouseDown={event => {
                event.preventDefault();
                addGenes([name]);
              }}
            >
              {name}
            </li>
          ))}
        </ul>
      </div>
      <Chips {...props} />
      {unknown.length > 0 && (
        <p className="mcl-Field-note" role="status">
          {trans.__(
            'Not among the gene names: %1',
            unknown.slice(0, MAX_LISTED_UNKNOWN).join(', '),
          )}
          {unknown.length > MAX_LISTED_UNKNOWN && '…'}
        </p>
      )}
    </>
  );
}
