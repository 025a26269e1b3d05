import js from '@eslint/js';
import { createNodeResolver, importX } from 'eslint-plugin-import-x';
import { defineConfig, includeIgnoreFile } from 'eslint/config';
import globals from 'globals';
import { fileURLToPath } from 'node:url';
import ts from 'typescript-eslint';

const TESTS = ['**/__tests__/**', 'ui-tests/**'];
const ASSEMBLY = 'src/engine/core/kernels/assembly/**';
const EXTENSIONS = ['.ts', '.tsx'];
/** The files of a job that present its output. The figure bundle includes them. */
const VIEWS = ['src/jobs/views.ts', 'src/jobs/*/{view,methods}.ts', 'src/jobs/*/figures/**'];
/** The files of a job that extend the panel. */
const PAGES = [
  'src/jobs/**/*.tsx',
  'src/jobs/{pages,study}.ts',
  'src/jobs/*/page*.ts',
  'src/jobs/*/page/**',
];

/** Forbids imports from the directories `layers` of src. */
function forbidLayers(...layers) {
  return {
    regex: `^(\\.\\./)+(${layers.join('|')})(/|$)`,
    message: 'This import violates the layer order in docs/architecture.md.',
  };
}

const NO_JUPYTER = {
  group: ['@jupyterlab/*', '@lumino/*', 'react', 'react-dom'],
  message: 'This layer also runs in workers and in Deno.',
};
const NO_SINGLE_JOB = {
  regex: '^(\\.\\./)+jobs/[^/]+/',
  message: 'Generic code reaches the jobs only through the registries in src/jobs.',
};
const NO_ALGORITHMS = {
  regex: '/(run|runners|execution/.*|kernels/.*)$',
  allowTypeImports: true,
  message: 'A view may import only types from an algorithm, which keeps the figure bundle small.',
};
const NO_VIEWS = {
  regex: '/(views?|figures(/.*)?)$',
  message: 'An algorithm may not import a view, which keeps the engine bundle small.',
};

function restrictImports(files, patterns, ignores = []) {
  return {
    files,
    ignores: [...TESTS, ...ignores],
    rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns }] },
  };
}

const HOST_DEPENDENT = 'Its result differs between hosts. Use kernels/math.';
const TRANSCENDENTAL = `log log1p log2 log10 exp expm1 pow cbrt hypot sin cos tan asin acos atan atan2
  sinh cosh tanh asinh acosh atanh`;

export default defineConfig(
  includeIgnoreFile(fileURLToPath(new URL('.gitignore', import.meta.url))),
  js.configs.recommended,
  ts.configs.recommended,
  { files: ['**/*.{js,mjs,cjs}'], languageOptions: { globals: globals.node } },
  {
    files: ['src/**/*.{ts,tsx}'],
    ignores: TESTS,
    plugins: { 'import-x': importX },
    settings: {
      'import-x/extensions': EXTENSIONS,
      'import-x/ignore': ['node_modules'],
      'import-x/resolver-next': [createNodeResolver({ extensions: EXTENSIONS })],
    },
    rules: {
      '@typescript-eslint/consistent-type-imports': ['error', { fixStyle: 'inline-type-imports' }],
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      'import-x/no-cycle': ['error', { ignoreExternal: true }],
      'no-console': ['error', { allow: ['warn', 'error'] }],
    },
  },
  { files: TESTS, rules: { '@typescript-eslint/no-explicit-any': 'off' } },
  restrictImports(
    ['src/engine/**'],
    [forbidLayers('jobs', 'runtime', 'figures', 'session', 'panel'), NO_JUPYTER],
  ),
  restrictImports(
    ['src/figures/**'],
    [forbidLayers('jobs', 'runtime', 'session', 'panel'), NO_ALGORITHMS],
  ),
  restrictImports(
    ['src/runtime/**'],
    [forbidLayers('jobs', 'figures', 'session', 'panel'), NO_JUPYTER],
  ),
  restrictImports(
    ['src/runtime/entries/**'],
    [forbidLayers('session', 'panel'), NO_SINGLE_JOB, NO_JUPYTER],
  ),
  restrictImports(['src/session/**'], [forbidLayers('figures', 'panel'), NO_SINGLE_JOB]),
  restrictImports(['src/panel/**'], [NO_SINGLE_JOB]),
  restrictImports(
    ['src/jobs/**'],
    [forbidLayers('runtime', 'session', 'panel'), NO_VIEWS, NO_JUPYTER],
    PAGES,
  ),
  restrictImports(VIEWS, [forbidLayers('runtime', 'session', 'panel'), NO_ALGORITHMS, NO_JUPYTER]),
  {
    // The numerics must give the same bits in every host.
    files: ['src/{engine,jobs}/**/*.ts'],
    ignores: [...TESTS, ...VIEWS, ...PAGES, ASSEMBLY],
    rules: {
      'no-restricted-properties': [
        'error',
        { object: 'Math', property: 'random', message: 'Use a seeded Random.' },
        ...TRANSCENDENTAL.split(/\s+/).map(property => ({
          object: 'Math',
          property,
          message: HOST_DEPENDENT,
        })),
      ],
      'no-restricted-syntax': [
        'error',
        {
          selector: 'BinaryExpression[operator="**"]:not([right.value=2]):not([left.value=2])',
          message: HOST_DEPENDENT,
        },
      ],
    },
  },
  // AssemblyScript has 64-bit integer literals.
  { files: [ASSEMBLY], rules: { 'no-loss-of-precision': 'off' } },
);
