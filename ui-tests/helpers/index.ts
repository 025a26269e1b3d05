import { expect, type IJupyterLabPageFixture, test as galata } from '@jupyterlab/galata';
import type { Page } from '@playwright/test';
import { Notebook } from './notebook';
import { Report } from './report';
import { Sidebar } from './sidebar';

export { expect };
export { findSeriousViolations } from './axe';
export { DEMO, findSharedFile, SMALL_DEMO } from './data';

/** Opens JupyterLab. Unlike Galata's `goto`, it allows more than 15 s for the start. */
export async function openLab(page: IJupyterLabPageFixture): Promise<void> {
  const navigation = page.waitForEvent('domcontentloaded');
  await page.evaluate(url => location.assign(url), `${page.baseURL}/lab`);
  await navigation;
  await waitForApplication(page);
}

export async function waitForApplication(page: Page): Promise<void> {
  // Reading `galata.app` also initializes Galata's in-page helpers.
  await page.waitForFunction(() => window.galata?.app?.restored.then(() => true));
  await page.locator('#jupyterlab-splash').waitFor({ state: 'detached' });
}

interface Fixtures {
  /** Whether `page` starts with JupyterLab open. */
  opensLab: boolean;
  notebook: Notebook;
  sidebar: Sidebar;
  report: Report;
  assertSameOrigin: void;
}

/** Galata's test, with a notebook and the sidebar. It fails if a request leaves the server. */
export const test = galata.extend<Fixtures>({
  // Galata's tracking of kernels breaks restarts and interrupts. Clearing the sessions ends them.
  kernels: null,
  autoGoto: false,
  opensLab: [true, { option: true }],
  page: async ({ page, opensLab }, use) => {
    if (opensLab) await openLab(page);
    await use(page);
  },
  notebook: ({ page, tmpPath }, use) => use(new Notebook(page, tmpPath)),
  sidebar: ({ page }, use) => use(new Sidebar(page)),
  report: ({ page }, use) => use(new Report(page)),
  assertSameOrigin: [
    async ({ context, baseURL }, use) => {
      const { host } = new URL(baseURL!);
      const isExternal = (url: URL) => /^(http|ws)s?:$/.test(url.protocol) && url.host !== host;
      const externalUrls: string[] = [];
      const recordUrl = (url: string) => isExternal(new URL(url)) && externalUrls.push(url);
      context.on('request', request => recordUrl(request.url()));
      context.on('page', page => page.on('websocket', socket => recordUrl(socket.url())));
      await context.route(isExternal, route => route.abort());
      await use();
      expect(externalUrls, 'requests that left the Jupyter server’s origin').toEqual([]);
    },
    { auto: true },
  ],
});
