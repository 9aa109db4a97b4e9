import { mkdirSync } from 'node:fs';

const PATIENCE_MS = 60_000;

const startingWith = (text) => new RegExp(`^${text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&')}(?![\\w-])`);

/** The editor as a user handles it: by roles and labels. */
export async function openWorkbench(browser, url, { width = 1440, height = 900, ...pageOptions } = {}) {
  const page = await browser.newPage({ viewport: { width, height }, ...pageOptions });
  page.setDefaultTimeout(PATIENCE_MS);
  const quickInput = page.locator('.quick-input-widget');
  const box = quickInput.locator('.quick-input-box input');
  const dialog = page.locator('.monaco-dialog-box');
  const tree = (name) => page.getByRole('tree', { name });
  const ready = () => page.getByRole('tab', { name: /^Poolwatch/ }).waitFor({ timeout: 3 * PATIENCE_MS });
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

    async command(title) {
      await page.locator('.part.statusbar').click({ position: { x: 700, y: 10 } });
      await page.keyboard.press('F1');
      await box.fill(`>${title}`);
      await option(title).click();
    },
    async showViews() {
      const tab = page.getByRole('tab', { name: /^Poolwatch/ });
      if ((await tab.getAttribute('aria-expanded')) !== 'true') await tab.click();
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
    async menuOf(row) {
      await row.click({ button: 'right', position: { x: 100, y: 10 } });
      const entries = page.locator('.monaco-menu').getByRole('menuitem');
      await entries.first().waitFor();
      return (await entries.allInnerTexts()).map((text) => text.trim()).filter(Boolean);
    },
    async rightClick(row, entry) {
      await workbench.menuOf(row);
      // A menu ignores clicks in its first moments, but never the keyboard.
      await page.locator('.monaco-menu').getByRole('menuitem', { name: entry, exact: true }).hover();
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
      await page.reload();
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
  await page.goto(url);
  await ready();
  return workbench;
}
