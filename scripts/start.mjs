// Sets up the checkout, runs the example notebook, prints its summaries, and opens it in JupyterLab.
// Arguments go to JupyterLab: npm start -- --no-browser --port 9999
import { readFileSync } from 'node:fs';
import { runCommand, setUpCheckout } from './setup.mjs';

// The example runs as a copy, so that its outputs and your edits stay out of the repository.
const OUTPUT_DIRECTORY = 'build/examples';
const NOTEBOOK = 'quickstart.ipynb';

await setUpCheckout('run');
const convert = [
  '--to',
  'notebook',
  '--execute',
  '--log-level',
  'WARN',
  '--output-dir',
  OUTPUT_DIRECTORY,
];
await runCommand('jupyter', ['nbconvert', ...convert, `examples/${NOTEBOOK}`]);

const { cells } = JSON.parse(readFileSync(`${OUTPUT_DIRECTORY}/${NOTEBOOK}`, 'utf8'));
for (const { data = {} } of cells.flatMap(cell => cell.outputs ?? [])) {
  const isResult = Object.keys(data).some(type => type.includes('metacell-lab'));
  if (isResult) console.log(`\n${[data['text/plain']].flat().join('')}`);
}

const asRoot = process.getuid?.() === 0 ? ['--allow-root'] : [];
await runCommand('jupyter', ['lab', NOTEBOOK, ...asRoot, ...process.argv.slice(2)], {
  cwd: OUTPUT_DIRECTORY,
});
