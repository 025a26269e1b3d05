// Builds what both hosts run: the WebAssembly kernels, the engine bundle and the Deno programs.
import asc from 'assemblyscript/asc';
import { build } from 'esbuild';
import {
  copyFileSync,
  existsSync,
  globSync,
  mkdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from 'node:fs';

const ASSEMBLY = 'src/engine/core/kernels/assembly';
const FONTS = 'node_modules/@expo-google-fonts/arimo';
const BUNDLES = 'metacell_lab/bundles';
/** Some bundles run as the body of a function, which is not strict as a module is. */
const STRICT = { js: '"use strict";' };

function isUpToDate(output, sources) {
  const builtTime = existsSync(output) ? statSync(output).mtimeMs : 0;
  return sources.every(file => statSync(file).mtimeMs < builtTime);
}

/** Rejects duplicate kernel names, of which the compiler would silently export only one. */
function checkNames(sources) {
  const names = sources.flatMap(
    file => readFileSync(file, 'utf8').match(/(?<=^export function )\w+/gm) ?? [],
  );
  const repeated = names.filter((name, i) => names.indexOf(name) !== i);
  if (repeated.length > 0) throw new Error(`Kernels share a name: ${repeated.join(', ')}`);
}

/** Writes build/kernels.js, the module as base64, and the type declarations of its exports. */
async function buildKernels() {
  const sources = globSync(`${ASSEMBLY}/**/*.ts`);
  if (isUpToDate('build/kernels.js', sources)) return;
  checkNames(sources);
  const flags = '-O3 --noAssert --runtime stub --enable simd --use abort= --bindings esm';
  const { error, stderr } = await asc.main([
    `${ASSEMBLY}/index.ts`,
    ...['--outFile', 'build/assembly.wasm', ...flags.split(' ')],
  ]);
  if (error) throw new Error(stderr.toString());
  const base64 = readFileSync('build/assembly.wasm').toBase64();
  writeFileSync('build/kernels.js', `export const base64 = '${base64}';\n`);
  writeFileSync(
    'build/kernels.d.ts',
    "export const base64: string;\nexport type Exports = typeof import('./assembly');\n",
  );
}

function bundle(options) {
  return build({ bundle: true, format: 'esm', target: 'es2025', minify: true, ...options });
}

/** Avoids Deno's import analysis of a large program, as src/runtime/bundle.ts does for the engine. */
function wrapInString(file) {
  const source = JSON.stringify(readFileSync(file, 'utf8'));
  writeFileSync(file, `await (async () => {}).constructor(${source})();\n`);
}

/** Writes each job's spec, with its schema, as JSON for Python. */
async function writeSpecs() {
  const contents = "export * from './specs'; export * from './schemas';";
  const { outputFiles } = await bundle({
    stdin: { contents, resolveDir: 'src/jobs' },
    write: false,
  });
  const source = outputFiles[0].contents.toBase64();
  const { specs, schemas } = await import(`data:text/javascript;base64,${source}`);
  const jobs = Object.entries(specs).map(([job, spec]) => [job, { ...spec, schema: schemas[job] }]);
  writeFileSync(`${BUNDLES}/jobs.json`, JSON.stringify(Object.fromEntries(jobs)));
}

/** Writes build/fonts.js, and the large Deno program that converts SVG to PNG and PDF. */
async function buildConverter() {
  const entry = 'src/runtime/entries/converter.ts';
  const outfile = `${BUNDLES}/converter.js`;
  const sources = globSync([
    entry,
    'src/{figures/{export,static},runtime}/*.ts',
    'package-lock.json',
  ]);
  if (isUpToDate(outfile, sources) && existsSync('build/fonts.js')) return;
  const readFont = style => readFileSync(`${FONTS}/${style}/Arimo_${style}.ttf`).toBase64();
  const fonts = `regular = '${readFont('400Regular')}', bold = '${readFont('700Bold')}'`;
  writeFileSync('build/fonts.js', `export const ${fonts};\n`);
  writeFileSync('build/fonts.d.ts', 'export const regular: string, bold: string;\n');
  copyFileSync(`${FONTS}/LICENSE_FONT`, `${BUNDLES}/Arimo-LICENSE.txt`);
  await bundle({ entryPoints: [entry], outfile, loader: { '.wasm': 'base64' } });
}

mkdirSync(BUNDLES, { recursive: true });
await buildKernels();
await bundle({
  entryPoints: ['src/runtime/entries/worker.ts'],
  outfile: 'build/engine.txt',
  banner: STRICT,
});
const hosts = globSync('src/runtime/entries/*-host.ts');
await bundle({ entryPoints: hosts, outdir: BUNDLES, external: ['node:v8'], banner: STRICT });
wrapInString(`${BUNDLES}/figure-host.js`);
await buildConverter();
await writeSpecs();
const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
writeFileSync(`${BUNDLES}/version.txt`, version);
