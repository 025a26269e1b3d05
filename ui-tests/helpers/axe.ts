import type { Page } from '@playwright/test';
import { source } from 'axe-core';

/** The axe-core violations of serious or critical impact within `selector`. */
export async function findSeriousViolations(page: Page, selector: string): Promise<string[]> {
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(source);
  return page.evaluate(async selector => {
    const { violations } = await (window as any).axe.run(selector, { resultTypes: ['violations'] });
    return violations
      .filter(({ impact }: any) => impact === 'serious' || impact === 'critical')
      .flatMap(({ id, nodes }: any) =>
        nodes.map((node: any) => `${id}: ${node.html} ${node.failureSummary}`),
      );
  }, selector);
}
