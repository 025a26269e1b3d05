import config from '../../ui-tests/playwright.config.mjs';

export default {
  ...config,
  testDir: '.',
  outputDir: '../../ui-tests/test-results',
  timeout: 30 * 60_000,
  use: { ...config.use, actionTimeout: 20_000 },
  webServer: { ...config.webServer, cwd: '../../ui-tests' },
};
