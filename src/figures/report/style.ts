import { DARK_THEME, PRINT_THEME, type Theme } from '../theme';

const pick = (color: Exclude<keyof Theme, 'dark'>) =>
  `light-dark(${PRINT_THEME[color]}, ${DARK_THEME[color]})`;

export const REPORT_STYLE = `
:root { color-scheme: light dark; }
body { max-width: 960px; margin: 0 auto; padding: 16px 24px 48px; font: 15px/1.5 ${PRINT_THEME.font};
  background: ${pick('background')}; color: ${pick('text')}; overflow-wrap: anywhere; }
a { color: light-dark(#0b61a4, #7cc0f5); }
h2 { margin-top: 36px; padding-top: 16px; border-top: 1px solid ${pick('axis')}; font-size: 20px; }
.note, dt { color: ${pick('mutedText')}; font-size: 13px; }
.warning { padding: 6px 10px; border-left: 4px solid #d55e00; background: #d55e0020; }
.figures { display: flex; flex-wrap: wrap; align-items: flex-start; }
.figures picture { max-width: 100%; }
.figures img { display: block; max-width: 100%; }
summary { margin: 6px 0; cursor: pointer; font-weight: bold; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 2px 16px; }
dd { margin: 0; font-size: 13px; }
.table { max-height: 480px; overflow: auto; }
table { border-collapse: collapse; font-size: 13px; }
th { position: sticky; top: 0; background: ${pick('background')}; }
th, td { padding: 2px 8px; border-bottom: 1px solid ${pick('grid')}; text-align: left; white-space: nowrap; }
.number { text-align: right; font-variant-numeric: tabular-nums; }
`;
