// React hooks for the JupyterLab theme and the width of an element.
import { type RefObject, useLayoutEffect, useState, useSyncExternalStore } from 'react';
import { PRINT_THEME, type Theme } from '../theme';

function readTheme(): Theme {
  const style = getComputedStyle(document.body);
  const readVariable = (name: string, defaultValue: string) =>
    style.getPropertyValue(`--jp-${name}`).trim() || defaultValue;
  const dark = document.body.dataset.jpThemeLight === 'false';
  return {
    dark,
    font: readVariable('ui-font-family', PRINT_THEME.font).replace(/\s+/g, ' '),
    background: readVariable('layout-color0', PRINT_THEME.background),
    text: readVariable('ui-font-color1', PRINT_THEME.text),
    mutedText: readVariable('ui-font-color2', PRINT_THEME.mutedText),
    axis: readVariable('ui-font-color3', PRINT_THEME.axis),
    grid: dark ? '#ffffff1c' : '#00000012',
  };
}

let cachedTheme: { name?: string; theme: Theme } | undefined;

/** JupyterLab sets the theme name on the body after the theme's styles have loaded. */
function getCurrentTheme(): Theme {
  const name = document.body.dataset.jpThemeName;
  if (!cachedTheme || cachedTheme.name !== name) cachedTheme = { name, theme: readTheme() };
  return cachedTheme.theme;
}

function subscribeToTheme(notify: () => void): () => void {
  const observer = new MutationObserver(notify);
  observer.observe(document.body, { attributeFilter: ['data-jp-theme-name'] });
  return () => observer.disconnect();
}

export function useTheme(): Theme {
  return useSyncExternalStore(subscribeToTheme, getCurrentTheme);
}

const DEBOUNCE_MS = 100;

/** Returns the debounced width of `element`: 0 until it is shown, and constant while hidden. */
export function useWidth(element: RefObject<HTMLElement>): number {
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    // The observer's first notification comes one frame later.
    setWidth(Math.floor(element.current!.getBoundingClientRect().width));
    let timer: number | undefined;
    const observer = new ResizeObserver(([{ contentRect }]) => {
      if (contentRect.width === 0) return;
      const delay = timer === undefined ? 0 : DEBOUNCE_MS;
      clearTimeout(timer);
      timer = window.setTimeout(() => setWidth(Math.floor(contentRect.width)), delay);
    });
    observer.observe(element.current!);
    return () => {
      clearTimeout(timer);
      observer.disconnect();
    };
  }, [element]);
  return width;
}
