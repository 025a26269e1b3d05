const transform = {
  '\\.(m?js|tsx?)$': [
    '@swc/jest',
    { jsc: { target: 'esnext', transform: { react: { runtime: 'automatic' } } } },
  ],
};

/** A project that runs in Node, and transforms the listed packages, which ship as ES modules only. */
function project(displayName, folders, modules) {
  return {
    displayName,
    roots: ['<rootDir>/src'],
    testMatch: folders.map(folder => `<rootDir>/src/${folder}/**/*.spec.ts?(x)`),
    transform,
    transformIgnorePatterns: [`/node_modules/(?!(${modules.join('|')}))`],
    // Its Node build looks for a native canvas with a top-level await, which Jest cannot run.
    moduleNameMapper: {
      '^vega-canvas$': '<rootDir>/node_modules/vega-canvas/build/vega-canvas.browser.js',
    },
    // Global lookups are slow in Jest's sandbox, which slows numeric loops.
    sandboxInjectedGlobals: ['Math'],
  };
}

const common = ['d3-', 'internmap', 'fast-check', 'pure-rand'];
const vega = ['vega', 'delaunator', 'robust-predicates', 'json-stringify-pretty-compact'];
const png = ['fast-png', 'iobuffer'];

export default {
  testTimeout: 60_000,
  projects: [
    project('engine', ['engine', 'jobs', 'runtime'], common),
    project('views', ['figures', 'session', 'panel'], [...common, ...vega, ...png]),
  ],
};
