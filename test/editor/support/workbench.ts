import { mkdirSync } from 'node:fs';

export const PATIENCE_MS = Number(process.env.POOLWATCH_PATIENCE_MS ?? 60_000);

const startingWith = (text) => new RegExp(`^${text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&')}(?![\\w-])`);

/** Repeats a gesture that the editor has undone or missed. Each must be harmless when it fails. */
async function untilItTakes(gesture) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await gesture({ timeout: PATIENCE_MS / 6 });
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/**
 * Throws unless the event that `act` causes reaches the element. A panel that is loading takes the focus, which
 * closes a menu, and a list that is redrawn between the press and the release of a button gets no click.
 */
async function deliver(type, target, briefly, act) {
  const witness = await target.evaluateHandle(
    (element, name) => {
      const seen = { reached: false };
      const note = (event) => (seen.reached = event.composedPath().includes(element));
      addEventListener(name, note, { capture: true, once: true });
      return seen;
    },
    type,
    briefly,
  );
  await act();
  // Only a command that reloads the window takes the witness away.
  if (!(await witness.evaluate(({ reached }) => reached).catch(() => true)))
    throw new Error(`No ${type} reached ${target}.`);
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
  const option = (label, has) =>
    quickInput
      .locator('.monaco-list-row')
      .filter({ has: page.locator('.label-name', { hasText: startingWith(label), has }) })
      .first();
  const asked = (prompt) =>
    quickInput.getByText(prompt).or(quickInput.getByPlaceholder(prompt)).first().waitFor();

  /** A locator's own click may time out after the click has gone, and so cannot be tried again. */
  async function clickOnce(target, briefly) {
    await target.hover(briefly);
    await page.mouse.down();
    await page.mouse.up();
  }

  async function setExpanded(row, expanded) {
    await row.waitFor();
    await untilItTakes(async (briefly) => {
      if ((await row.getAttribute('aria-expanded', briefly)) !== String(expanded))
        await row.locator('.monaco-tl-twistie').click(briefly);
      await row.and(page.locator(`[aria-expanded=${expanded}]`)).waitFor(briefly);
    });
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

    command: (title) =>
      untilItTakes(async (briefly) => {
        await page.locator('.part.statusbar').click({ position: { x: 700, y: 10 } });
        await page.keyboard.press('F1');
        await box.fill(`>${title}`, briefly);
        // Until its title is marked as the match, a row is of the list from before the typing, and will move.
        const match = option(title, page.locator('.highlight', { hasText: title }));
        await deliver('click', match, briefly, () => clickOnce(match, briefly));
      }),
    showViews: () =>
      untilItTakes(async (briefly) => {
        const tab = page.getByRole('tab', { name: /^Poolwatch/ });
        if ((await tab.getAttribute('aria-expanded')) !== 'true') await tab.click(briefly);
        await tab.and(page.locator('[aria-expanded=true]')).waitFor(briefly);
      }),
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
    async menuOf(row, then = async () => {}) {
      await row.waitFor();
      return untilItTakes(async (briefly) => {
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
    rightClick: (row, entry) =>
      workbench.menuOf(row, async (briefly) => {
        const item = page.locator('.monaco-menu').getByRole('menuitem', { name: entry, exact: true });
        await item.hover(briefly);
        // A menu ignores clicks in its first moments, but never the keyboard.
        await deliver('keydown', item, briefly, () => page.keyboard.press('Enter'));
      }),
    /** A row's tooltip, once it says `text`, with its count of links and bold tags. A redraw of the row closes it. */
    async hover(row, text) {
      await row.waitFor();
      return untilItTakes(async (briefly) => {
        await page.mouse.move(200, 5);
        await row.hover({ position: { x: 100, y: 10 }, ...briefly });
        const hover = page.locator('.workbench-hover').filter({ hasText: text });
        return hover.evaluate(
          (element) => ({ text: element.innerText, markup: element.querySelectorAll('a, b').length }),
          null,
          briefly,
        );
      });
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
      await untilItTakes((briefly) =>
        deliver('click', option(label), briefly, () => clickOnce(option(label), briefly)),
      );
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
