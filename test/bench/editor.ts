import { setTimeout as sleep } from 'node:timers/promises';
import { max } from 'simple-statistics';
import { startSandbox } from '../../src/sandbox/index';
import { missingForEditor } from '../editor/support/editor';
import { activationFigure } from './activation';
import { ms } from './figures';
import { SETTLE_SECONDS, spread, startProbedEditor, unmeasured } from './probed-editor';

const WINDOWS = 5;
const OPERATIONS = 5;
const SUBSCRIPTIONS = 200;

/** Without loading the engine, which is part of what a first click costs. */
async function untilActive(editor) {
  const probe = await editor.nextProbe();
  await sleep(SETTLE_SECONDS * 1000);
  await probe.ask('activate');
}

/** From the click on the activity bar until a subscription's row is in the page. */
async function secondsToRows(editor) {
  await editor.page.evaluate(() => {
    window.rowsShown = new Promise((resolve) => {
      let clicked;
      addEventListener('click', () => (clicked ??= performance.now()), true);
      new MutationObserver(() => {
        const row = document.querySelector('.customview-tree [role=treeitem]');
        if (row?.textContent.includes('Subscription')) resolve((performance.now() - clicked) / 1000);
      }).observe(document.body, { childList: true, subtree: true });
    });
  });
  await editor.showViews();
  return editor.page.evaluate(() => window.rowsShown);
}

async function stopDelays(editor, sandbox, count) {
  await editor.rightClick(editor.row('web', 'Ready'), 'Scale Pool…');
  await editor.answer(/How many nodes/, String(count));
  await editor.confirm('Scale');
  await editor.panel().getByRole('timer').first().waitFor();
  const [controlPlane, nodes] = await editor
    .panel()
    .locator('body')
    .evaluate((body) =>
      Promise.all(
        [0, 1].map(
          (index) =>
            new Promise((resolve) => {
              const look = () =>
                body.querySelectorAll('[role=timer]')[index].dataset.state === 'done' &&
                resolve(Date.now() / 1000);
              new MutationObserver(look).observe(body, { attributeFilter: ['data-state'], subtree: true });
              look();
            }),
        ),
      ),
    );
  const { ended, nodesMet } = sandbox.truth.operations.at(-1);
  await editor.tidy();
  return { controlPlane: controlPlane - ended, nodes: nodes - nodesMet };
}

async function viewFigures() {
  const clusters = Array.from({ length: SUBSCRIPTIONS }, (_, index) => ({
    cloud: 'aks',
    name: `cluster-${index}`,
    subscription: `00000000-0000-4000-8000-${String(index).padStart(12, '0')}`,
    subscriptionName: `Subscription ${String(index).padStart(3, '0')}`,
    pools: index === 0 ? [{ name: 'web', count: 1 }] : [],
  }));
  const sandbox = await startSandbox({ clusters });
  const editor = await startProbedEditor(sandbox);
  try {
    await untilActive(editor);
    const uncached = await secondsToRows(editor);

    // Nothing answers from here on, so whatever is shown was cached.
    sandbox.control.inject({ type: 'hang', seconds: 3600 });
    const cached = [];
    while (cached.length < WINDOWS) {
      await editor.command('View: Show Explorer');
      await editor.reload();
      await untilActive(editor);
      cached.push(await secondsToRows(editor));
    }
    sandbox.control.clearFaults();

    await editor.expand('Subscription 000', 'cluster-0');
    const delays = [];
    while (delays.length < OPERATIONS) delays.push(await stopDelays(editor, sandbox, 2 + delays.length));
    const read = new Set(
      sandbox.log.requests.flatMap(({ path }) => /^\/subscriptions\/([^/]+)/.exec(path)?.[1] ?? []),
    );

    const delay = (clock, name, limit) => {
      const values = delays.map((each) => each[clock]);
      return {
        what: `Until the panel shows that the ${name} clock stopped`,
        target: `${limit} s`,
        measured: spread(values),
        met: max(values) <= limit,
      };
    };
    return [
      { what: `${SUBSCRIPTIONS} subscriptions, first visit`, measured: ms(uncached) },
      {
        what: `${SUBSCRIPTIONS} subscriptions, from the click to cached rows`,
        target: 'no wait for the cloud; only what is opened is read',
        measured: `${spread(cached)}, with the cloud not answering; ${read.size} read for 1 opened`,
        met: read.size === 1 && cached.every(Number.isFinite),
      },
      delay('nodes', 'node', 0.25),
      delay('controlPlane', 'control plane', 2.5),
    ];
  } finally {
    await editor.stop();
    await sandbox.stop();
  }
}

export async function run() {
  const lacking = unmeasured('The editor', missingForEditor());
  if (lacking) return [lacking];
  return [
    await activationFigure('editor'),
    await activationFigure('editor-oldest'),
    ...(await viewFigures()),
  ];
}
