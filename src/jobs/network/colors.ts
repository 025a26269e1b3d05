/** The name of the genes that are in no module. */
export const GREY = 'grey';

/** WGCNA's module names by descending module size, with R's color for each name. */
const MODULE_COLORS = new Map(
  Object.entries({
    turquoise: '#40e0d0',
    blue: '#0000ff',
    brown: '#a52a2a',
    yellow: '#ffff00',
    green: '#00ff00',
    red: '#ff0000',
    black: '#000000',
    pink: '#ffc0cb',
    magenta: '#ff00ff',
    purple: '#a020f0',
    greenyellow: '#adff2f',
    tan: '#d2b48c',
    salmon: '#fa8072',
    cyan: '#00ffff',
    midnightblue: '#191970',
    lightcyan: '#e0ffff',
    grey60: '#999999',
    lightgreen: '#90ee90',
    lightyellow: '#ffffe0',
    royalblue: '#4169e1',
    darkred: '#8b0000',
    darkgreen: '#006400',
    darkturquoise: '#00ced1',
    darkgrey: '#a9a9a9',
    orange: '#ffa500',
    darkorange: '#ff8c00',
    white: '#ffffff',
    skyblue: '#87ceeb',
    saddlebrown: '#8b4513',
    steelblue: '#4682b4',
    paleturquoise: '#afeeee',
    violet: '#ee82ee',
    darkolivegreen: '#556b2f',
    darkmagenta: '#8b008b',
    sienna3: '#cd6839',
    yellowgreen: '#9acd32',
    skyblue3: '#6ca6cd',
    plum1: '#ffbbff',
    orangered4: '#8b2500',
    mediumpurple3: '#8968cd',
    lightsteelblue1: '#cae1ff',
    lightcyan1: '#e0ffff',
    ivory: '#fffff0',
    floralwhite: '#fffaf0',
    darkorange2: '#ee7600',
    brown4: '#8b2323',
    bisque4: '#8b7d6b',
    darkslateblue: '#483d8b',
    plum2: '#eeaeee',
    thistle2: '#eed2ee',
    thistle1: '#ffe1ff',
    salmon4: '#8b4c39',
    palevioletred3: '#cd6889',
    navajowhite2: '#eecfa1',
    maroon: '#b03060',
    lightpink4: '#8b5f65',
    lavenderblush3: '#cdc1c5',
    honeydew1: '#f0fff0',
    darkseagreen4: '#698b69',
    coral1: '#ff7256',
  }),
);

const COLOR_NAMES = [...MODULE_COLORS.keys()];

/** Label 0 is grey. After the last color the names repeat with a suffix, as in "turquoise.2". */
export function getModuleName(label: number): string {
  if (label === 0) return GREY;
  const cycle = Math.ceil(label / COLOR_NAMES.length);
  return COLOR_NAMES[(label - 1) % COLOR_NAMES.length] + (cycle > 1 ? `.${cycle}` : '');
}

/** Returns "#rrggbb". An unknown name is grey. */
export function getModuleColor(name: string): string {
  return MODULE_COLORS.get(name.split('.')[0]) ?? '#bebebe';
}
