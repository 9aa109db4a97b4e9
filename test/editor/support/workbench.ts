import { mkdirSync } from 'node:fs';

export const PATIENCE_MS = Number(process.env.POOLWATCH_PATIENCE_MS ?? 60_000);

const startingWith = (text) => new RegExp(`^${text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&')}(?![\\w-])`);

/** The editor closes a menu or the palette when the focus moves, as it does while a panel is opening. */
async function untilItStaysOpen(open) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await open({ timeout: PATIENCE_MS / 6 });
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** The editor as a user handles it: by roles and labels. */
export async function openWorkbench(browser, url, { width = 1440, height = 900, ...pageOptions } = {}) {
  const page = await browser.newPage({ viewport: { width, height }, ...pageOptions });
  page.setDefaultTimeout(PATIENCE_MS);
  const quickInput = page.locator('.quick-input-widget');
  const box = quickInput.locator('.quick-input-box input');
  const dialog = page.locator('.monaco-dialog-box');
  const tree = (name) => page.getByRole('tree', { name });
  const ready = () => page.getByRole('tab', { name: /^Poolwatch/ }).waitFor({ timeout: 180_000 });
  const rowIn =
    (view) =>
    (label, text = '') =>
      tree(view)
        .getByRole('treeitem')
        .filter({ has: page.locator('.label-name', { hasText: startingWith(label) }), hasText: text })
        .first();
  const option = (label) =>
    quickInput
      .locator('.monaco-list-row')
      .filter({ has: page.locator('.label-name', { hasText: startingWith(label) }) })
      .first();
  const asked = (prompt) =>
    quickInput.getByText(prompt).or(quickInput.getByPlaceholder(prompt)).first().waitFor();

  const workbench = {
    page,
    dialog,
    quickInput,
    option,
    asked,
    row: rowIn('Clusters'),
    operation: rowIn('Operations'),
    notification: (text) => page.locator('.notification-list-item').filter({ hasText: text }).first(),
    editorText: (text) => page.locator('.editor-instance .view-lines').getByText(text).first(),

    /** The panel that is in front. */
    panel: () =>
      page.locator('iframe.webview:visible').last().contentFrame().locator('#active-frame').contentFrame(),

    command: (title) =>
      untilItStaysOpen(async (briefly) => {
        await page.locator('.part.statusbar').click({ position: { x: 700, y: 10 } });
        await page.keyboard.press('F1');
        await box.fill(`>${title}`, briefly);
        await option(title).hover(briefly);
        await page.mouse.down();
        await page.mouse.up();
      }),
    async showViews() {
      const tab = page.getByRole('tab', { name: /^Poolwatch/ });
      if ((await tab.getAttribute('aria-expanded')) !== 'true') await tab.click();
    },
    async widenSideBar(pixels) {
      const { x, y, width } = await page.locator('.part.sidebar').boundingBox();
      await page.mouse.move(x + width, y + 15);
      await page.mouse.down();
      await page.mouse.move(x + pixels, y + 15, { steps: 2 });
      await page.mouse.up();
    },
    async expand(...labels) {
      for (const label of labels) {
        const row = workbench.row(label);
        if ((await row.getAttribute('aria-expanded')) !== 'true')
          await row.locator('.monaco-tl-twistie').click();
      }
    },
    async collapse(label) {
      const row = workbench.row(label);
      if ((await row.getAttribute('aria-expanded')) === 'true')
        await row.locator('.monaco-tl-twistie').click();
    },
    /** Right-clicks a row, and returns its menu's entries. */
    async menuOf(row, then = async () => {}) {
      await row.waitFor();
      return untilItStaysOpen(async (briefly) => {
        const entries = page.locator('.monaco-menu').getByRole('menuitem');
        if (await entries.first().isVisible()) await page.keyboard.press('Escape');
        await page.mouse.move(200, 5);
        await row.click({ button: 'right', position: { x: 100, y: 10 }, ...briefly });
        await entries.first().waitFor(briefly);
        const labels = (await entries.allInnerTexts()).map((text) => text.trim()).filter(Boolean);
        await then(briefly);
        return labels;
      });
    },
    async rightClick(row, entry) {
      await workbench.menuOf(row, (briefly) =>
        page.locator('.monaco-menu').getByRole('menuitem', { name: entry, exact: true }).hover(briefly),
      );
      // A menu ignores clicks in its first moments, but never the keyboard.
      await page.keyboard.press('Enter');
    },
    async hover(row) {
      await row.hover({ position: { x: 100, y: 10 } });
      const hover = page.locator('.workbench-hover').filter({ hasNotText: /^Loading/ });
      await hover.waitFor();
      return hover;
    },
    async type(prompt, text) {
      await asked(prompt);
      await box.fill(text);
    },
    async answer(prompt, text) {
      await workbench.type(prompt, text);
      await box.press('Enter');
    },
    async choose(label) {
      await option(label).click();
    },
    /** Returns what the dialog said. */
    async confirm(button) {
      const target = dialog.getByRole('button', { name: button, exact: true });
      await target.waitFor();
      const text = await dialog.innerText();
      await target.click();
      return text;
    },
    async reload() {
      const reloaded = page.waitForEvent('domcontentloaded', { timeout: 180_000 });
      await workbench.command('Developer: Reload Window');
      await reloaded;
      await ready();
    },
    /** Leaves nothing open for the next test. */
    async tidy() {
      await page.keyboard.press('Escape');
      await workbench.command('View: Close All Editors');
      await workbench.command('Notifications: Clear All Notifications');
    },
    async screenshot(name) {
      mkdirSync('test-results', { recursive: true });
      await page.screenshot({ path: `test-results/${name.replace(/\W+/g, '-')}.png` });
    },
  };
  await page.goto(url, { waitUntil: 'commit' });
  await ready();
  return workbench;
}
