import { mkdirSync } from 'node:fs';

export const PATIENCE_MS = Number(process.env.POOLWATCH_PATIENCE_MS ?? 60_000);

const startingWith = (text) => new RegExp(`^${text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&')}(?![\\w-])`);

/** The editor as a user handles it: by roles and labels. */
export async function openWorkbench(browser, url, { width = 1440, height = 900, ...pageOptions } = {}) {
  const page = await browser.newPage({ viewport: { width, height }, ...pageOptions });
  page.setDefaultTimeout(PATIENCE_MS);
  const quickInput = page.locator('.quick-input-widget');
  const box = quickInput.locator('.quick-input-box input');
  const dialog = page.locator('.monaco-dialog-box');
  const menu = page.locator('.monaco-menu').first();
  const tree = (name) => page.getByRole('tree', { name });
  const ready = () => page.getByRole('tab', { name: /^Poolwatch/ }).waitFor({ timeout: 180_000 });
  const rowIn =
    (view) =>
    (label, text = '') =>
      tree(view)
        .getByRole('treeitem')
        .filter({ has: page.locator('.label-name', { hasText: startingWith(label) }), hasText: text })
        .first();
  const option = (label, has) =>
    quickInput
      .locator('.monaco-list-row')
      .filter({ has: page.locator('.label-name', { hasText: startingWith(label), has }) })
      .first();
  const asked = (prompt) =>
    quickInput.getByText(prompt).or(quickInput.getByPlaceholder(prompt)).first().waitFor();

  /** A list that is still loading is about to be redrawn. */
  const loaded = (part) =>
    part.locator('.monaco-progress-container.active').first().waitFor({ state: 'hidden' });

  /** A panel takes the focus as it loads, which closes a menu and swallows keys. */
  async function panelsLoaded() {
    await page.waitForFunction(() => {
      const drawn = (frame) =>
        frame.contentDocument?.querySelector('#active-frame')?.contentDocument?.body?.innerText.trim();
      return [...document.querySelectorAll('iframe.webview')]
        .filter((frame) => frame.checkVisibility({ visibilityProperty: true }))
        .every(drawn);
    });
  }

  async function setExpanded(row, expanded) {
    // Live counts redraw a row at any time, so the press and the release are one event.
    if ((await row.getAttribute('aria-expanded')) !== String(expanded))
      await row.locator('.monaco-tl-twistie').dispatchEvent('click');
    await row.and(page.locator(`[aria-expanded=${expanded}]`)).waitFor();
  }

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
      await panelsLoaded();
      await page.locator('.part.statusbar').click({ position: { x: 700, y: 10 } });
      await page.keyboard.press('F1');
      await box.fill(`>${title}`);
      // Until its title is marked as the match, a row is of the list from before the typing, and will move.
      const match = option(title, page.locator('.highlight', { hasText: title }));
      const index = Number(await match.getAttribute('data-index'));
      for (let step = 0; step < index; step++) await box.press('ArrowDown');
      await match.and(page.locator('.focused')).waitFor();
      await box.press('Enter');
    },
    async showViews() {
      const tab = page.getByRole('tab', { name: /^Poolwatch/ });
      // The bar is drawn again when an extension's views arrive, or its badge changes.
      await tab.evaluate((element) => element.ariaExpanded === 'true' || element.click());
      await tab.and(page.locator('[aria-expanded=true]')).waitFor();
    },
    async widenSideBar(pixels) {
      const { x, y, width } = await page.locator('.part.sidebar').boundingBox();
      await page.mouse.move(x + width, y + 15);
      await page.mouse.down();
      await page.mouse.move(x + pixels, y + 15, { steps: 2 });
      await page.mouse.up();
    },
    async expand(...labels) {
      for (const label of labels) await setExpanded(workbench.row(label), true);
    },
    collapse: (label) => setExpanded(workbench.row(label), false),
    /** Right-clicks a row, and returns its menu's entries. */
    async menuOf(row) {
      await row.waitFor();
      await panelsLoaded();
      const entries = menu.getByRole('menuitem');
      if (await entries.first().isVisible()) await page.keyboard.press('Escape');
      await menu.waitFor({ state: 'hidden' });
      await page.mouse.move(200, 5);
      await row.click({ button: 'right', position: { x: 100, y: 10 } });
      await entries.first().waitFor();
      return (await entries.allInnerTexts()).map((text) => text.trim()).filter(Boolean);
    },
    /** Opens the submenu of the menu that is open, and returns its entries. */
    async more() {
      await menu.getByRole('menuitem', { name: 'More', exact: true }).hover();
      const entries = menu.locator('.monaco-submenu').getByRole('menuitem');
      await entries.first().waitFor();
      return (await entries.allInnerTexts()).map((text) => text.trim()).filter(Boolean);
    },
    async rightClick(row, entry) {
      const entries = await workbench.menuOf(row);
      if (!entries.includes(entry) && entries.includes('More')) entries.push(...(await workbench.more()));
      if (!entries.includes(entry))
        throw new Error(`The menu has no "${entry}", only: ${entries.join(', ')}.`);
      const item = menu.getByRole('menuitem', { name: entry, exact: true });
      await item.hover();
      await item.and(page.locator(':focus')).waitFor();
      // A menu ignores clicks in its first moments, but never the keyboard.
      await page.keyboard.press('Enter');
    },
    /** A row's tooltip, once it says `text`, with its count of links and bold tags. A redraw of the row closes it, so this points again. */
    async hover(row, text) {
      await row.waitFor();
      await panelsLoaded();
      await loaded(page.locator('.part.sidebar'));
      const hover = page.locator('.workbench-hover').filter({ hasText: text });
      const read = (element) => ({
        text: element.innerText,
        markup: element.querySelectorAll('a, b').length,
      });
      const deadline = Date.now() + PATIENCE_MS;
      for (;;) {
        await page.mouse.move(200, 5);
        await row.hover({ position: { x: 100, y: 10 } });
        try {
          return await hover.evaluate(read, undefined, { timeout: 5000 });
        } catch (error) {
          if (Date.now() > deadline) throw error;
        }
      }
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
      await option(label).waitFor();
      await loaded(quickInput);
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
