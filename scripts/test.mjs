// Sets up the checkout, then runs every check. To run only some stages: npm test -- lint jest
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { findChromium } from './chromium.mjs';
import { getScriptsDirectory, runCommand, setUpCheckout } from './setup.mjs';

/** Installs Debian's Chromium where that is possible. It needs no npm package. */
async function installSystemChromium() {
  if (findChromium() || process.getuid?.() !== 0 || !existsSync('/etc/debian_version')) return;
  await runCommand('apt-get', ['update', '-qq']);
  await runCommand('apt-get', ['install', '-y', '-qq', '--no-install-recommends', 'chromium']);
}

/** Tests the wheel with only its declared dependencies, and without Node on PATH. */
async function testWheel(wheel) {
  const environment = '.venv-wheel';
  const env = { ...process.env, VIRTUAL_ENV: resolve(environment) };
  const scriptsDirectory = getScriptsDirectory(environment);
  await runCommand('uv', ['venv', '--quiet', '--clear', environment]);
  await runCommand('uv', ['pip', 'install', '--quiet', wheel], { env });
  await runCommand(join(scriptsDirectory, 'python'), ['-I', 'tests/check_installation.py'], {
    env: { ...env, PATH: scriptsDirectory },
  });
}

const STAGES = {
  async lint() {
    await runCommand('npm', ['run', '--silent', 'lint']);
    await runCommand('ruff', ['check']);
    await runCommand('ruff', ['format', '--check']);
  },
  async types() {
    await runCommand('npm', ['run', '--silent', 'typecheck']);
    await runCommand('mypy');
  },
  jest: () => runCommand('npx', ['jest', '--runInBand']),
  wheel: testWheel,
  pytest: () => runCommand('pytest', ['-q', '-n', '2', '--dist', 'loadfile']),
  async galata() {
    if (!findChromium()) await runCommand('npx', ['playwright', 'install', 'chromium']);
    await runCommand('npm', ['run', '--silent', 'test:ui']);
  },
};

/** Runs `stages` in order, and returns a line for each with its outcome. */
async function runStages(stages, wheel) {
  const outcomes = [];
  for (const stage of stages) {
    const start = performance.now();
    try {
      await STAGES[stage](wheel);
      outcomes.push(`${stage} passed in ${Math.round((performance.now() - start) / 1000)} s`);
    } catch (error) {
      outcomes.push(`${stage} FAILED: ${error.message}`);
      process.exitCode = 1;
    }
  }
  return outcomes;
}

const stages = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(STAGES);
if (!stages.every(stage => stage in STAGES)) {
  console.error(`Unknown stage. Expected any of: ${Object.keys(STAGES).join(', ')}`);
  process.exit(2);
}
const [wheel] = await Promise.all([
  setUpCheckout('dev'),
  stages.includes('galata') && installSystemChromium(),
]);
// The stages already fill the cores, and idle BLAS threads spin.
process.env.OMP_NUM_THREADS = process.env.OPENBLAS_NUM_THREADS = '1';
// The browser tests often wait, so they run concurrently with the other stages.
const queues = Map.groupBy(stages, stage => stage === 'galata').values();
const outcomes = await Promise.all(queues.map(queue => runStages(queue, wheel)));
console.log(`\n${outcomes.flat().join('\n')}`);
