import axe from 'axe-core';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { missingBrowser } from '../../../support/browser';
import { describeWith } from '../../../support/needs';
import { startStage } from './stage';
import { THEMES } from './themes';

/** A suite whose tests open panels. Any error or policy violation in a page fails its test. */
export function describePanel(name, suite) {
  describeWith(missingBrowser, name, () => {
    let stage;
    beforeAll(async () => void (stage = await startStage()));
    afterEach(async () => expect(await stage.clear()).toEqual([]));
    afterAll(() => stage?.stop());
    suite((...call) => stage.open(...call));
  });
}

export const eventually = (read) => expect.poll(read, { timeout: 30_000, interval: 25 });
export const timer = (page, name) => page.getByRole('timer', { name });
export const verdict = (page) => page.getByTestId('verdict').textContent();
export const textOf = async (locator) => (await locator.innerText()).replace(/\s+/g, ' ');
export const section = (page, name) =>
  page.locator('section', { has: page.getByRole('heading', { name, exact: true }) });

/** What axe finds serious in each theme, and whether the page spills sideways at 320 px. */
export async function flawsOf({ page, wear }) {
  const flaws = [];
  await page.emulateMedia({ reducedMotion: 'reduce' });
  await page.evaluate(axe.source);
  for (const theme of THEMES) {
    await wear(theme);
    // The toolkit takes up a theme on the next frame.
    await page.evaluate(
      () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
    );
    const { violations } = await page.evaluate(() =>
      window.axe.run({ resultTypes: ['violations'], preload: false }),
    );
    for (const { id, nodes } of violations.filter(({ impact }) => impact !== 'minor'))
      flaws.push(`${theme}: ${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
  }
  await page.setViewportSize({ width: 320, height: 800 });
  const width = await page.evaluate(() => document.documentElement.scrollWidth);
  return width > 320 ? [...flaws, `${width} px wide`] : flaws;
}
