// Sets up a checkout with only Node and Python installed. It must import no npm package.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, globSync, readFileSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';

const IS_WINDOWS = process.platform === 'win32';

/** The directory that holds a virtual environment's executables. */
export function getScriptsDirectory(environment) {
  return resolve(environment, IS_WINDOWS ? 'Scripts' : 'bin');
}

/** Runs a command with inherited output, and rejects if it fails. */
export async function runCommand(command, args = [], options = {}) {
  const commandLine = [command, ...args].join(' ');
  console.log(`\n> ${commandLine}`);
  // On Windows, npm and npx are batch files, which need a shell.
  const shell = IS_WINDOWS && /^np[mx]$/.test(command);
  const [status] = await once(
    spawn(command, args, { stdio: 'inherit', shell, ...options }),
    'exit',
  );
  if (status !== 0) throw new Error(`\`${commandLine}\` failed with exit code ${status}.`);
}

function prependToPath(directory) {
  process.env.PATH = directory + delimiter + process.env.PATH;
}

async function installNodePackages() {
  const installed = 'node_modules/.package-lock.json';
  if (existsSync(installed) && statSync(installed).mtimeMs >= statSync('package-lock.json').mtimeMs)
    return;
  await runCommand('npm', ['ci', '--loglevel=error']);
}

/** Installs uv in its own environment, made with any Python, unless uv is already on PATH. */
async function installUv() {
  const scriptsDirectory = getScriptsDirectory('.venv-uv');
  prependToPath(scriptsDirectory);
  if (spawnSync('uv', ['--version']).status === 0) return;
  // Inside the checkout, pyenv would fail if it lacks the version that .python-version names.
  const options = { cwd: tmpdir() };
  await runCommand(IS_WINDOWS ? 'python' : 'python3', ['-m', 'venv', resolve('.venv-uv')], options);
  await runCommand(join(scriptsDirectory, 'python'), ['-m', 'pip', 'install', '--quiet', 'uv']);
}

/** Activates .venv. If it has another Python than .python-version names, uv finds or downloads that. */
async function activateEnvironment() {
  const version = readFileSync('.python-version', 'utf8').trim();
  const python = join(getScriptsDirectory('.venv'), 'python');
  const { stdout } = spawnSync(python, ['--version'], { encoding: 'utf8' });
  if (!stdout?.startsWith(`Python ${version}.`))
    await runCommand('uv', ['venv', '--quiet', '--clear']);
  process.env.VIRTUAL_ENV = resolve('.venv');
  // uv installs no bytecode, so every kernel would compile its imports again.
  delete process.env.PYTHONDONTWRITEBYTECODE;
  prependToPath(getScriptsDirectory('.venv'));
}

async function installPythonPackages(dependencyGroup) {
  await installUv();
  await activateEnvironment();
  await runCommand('uv', ['pip', 'install', '--quiet', '--group', dependencyGroup]);
}

/** Installs a dependency group, builds the wheel and installs it in .venv. Returns the wheel's path. */
export async function setUpCheckout(dependencyGroup) {
  await Promise.all([installNodePackages(), installPythonPackages(dependencyGroup)]);
  await runCommand('npm', ['run', '--silent', 'build']);
  await runCommand('uv', ['build', '--quiet', '--wheel', '--clear']);
  const wheel = resolve(globSync('dist/*.whl')[0]);
  await runCommand('uv', [
    'pip',
    'install',
    '--quiet',
    '--reinstall-package',
    'metacell-lab',
    wheel,
  ]);
  return wheel;
}
