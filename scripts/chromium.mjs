import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** The path of a Chromium on PATH, or undefined, which leaves Playwright to use its own. */
export function findChromium() {
  const directories = (process.env.PATH ?? '').split(delimiter);
  return ['chromium', 'chromium-browser']
    .flatMap(name => directories.map(directory => join(directory, name)))
    .find(file => existsSync(file));
}
