import { defineConfig } from '@playwright/test';
import { findChromium } from '../scripts/chromium.mjs';

const port = Number(process.env.METACELL_LAB_PORT ?? 8899);
const url = `http://127.0.0.1:${port}`;
// Galata takes the server's address from here.
process.env.TARGET_URL = url;

export default defineConfig({
  testDir: 'tests',
  outputDir: 'test-results',
  // The other test stages share the cores.
  timeout: 240_000,
  expect: { timeout: 60_000 },
  workers: 1,
  reporter: 'list',
  use: {
    baseURL: url,
    viewport: { width: 1400, height: 900 },
    actionTimeout: 60_000,
    video: 'off',
    screenshot: 'only-on-failure',
    launchOptions: {
      executablePath: findChromium(),
      args: ['--disable-background-networking', '--disable-component-update', '--disable-quic'],
    },
  },
  webServer: {
    command: `jupyter lab --config jupyter_server_test_config.py --port ${port}`,
    url: `${url}/lab`,
    timeout: 120_000,
    reuseExistingServer: !process.env.CI,
    stderr: 'ignore',
  },
});
