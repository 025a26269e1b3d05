// Builds the prebuilt JupyterLab extension. It needs the engine built, and jupyter-builder on PATH.
import { build } from 'esbuild';
import { execFileSync } from 'node:child_process';
import { globSync, rmSync } from 'node:fs';

const EXCLUDED = ['**/__tests__/**', '**/assembly/**', '**/*.d.ts'];

rmSync('lib', { recursive: true, force: true });
await build({
  entryPoints: globSync('src/**/*.{ts,tsx}', { exclude: EXCLUDED }),
  outbase: 'src',
  outdir: 'lib',
  format: 'esm',
  target: 'es2025',
  jsx: 'automatic',
});
execFileSync('jupyter-builder', ['build', ...process.argv.slice(2), '.'], { stdio: 'inherit' });
