import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { max, median } from 'simple-statistics';
import { startSandbox } from '../../src/sandbox/index';
import { missingForEditor, reaching, startEditor } from '../editor/support/editor';
import { ms } from './figures';

const WINDOWS = 5;
const OPERATIONS = 5;
const SUBSCRIPTIONS = 200;
const IDLE_SECONDS = 10;

/** Starts before Poolwatch would, so that it can time all of its activation and see which files that parses. */
const PROBE = {
  manifest: { publisher: 'bench', name: 'probe', activationEvents: ['*'] },
  source: `
    exports.activate = async () => {
      await new Promise((resolve) => setTimeout(resolve, 5000));
      const extension = require('vscode').extensions.getExtension('poolwatch.poolwatch');
      const early = extension.isActive;
      const start = performance.now();
      await extension.activate();
      const seconds = (performance.now() - start) / 1000;
      setTimeout(() => {
        const session = new (require('node:inspector').Session)();
        const urls = [];
        session.connect();
        session.on('Debugger.scriptParsed', ({ params }) => params.url.includes('poolwatch.poolwatch') && urls.push(params.url));
        session.post('Debugger.enable');
        session.disconnect();
        require('node:fs').writeFileSync(process.env.HOME + '/probe.json', JSON.stringify({ early, seconds, urls }));
      }, 1000);
    };`,
};

/** Text that only the SDKs, zod and the engine hold. */
const HEAVY = /azsdk-js|google-gax|KubeConfig|ZodError|is not a cluster reference/;

const spread = (seconds) => `median ${ms(median(seconds))}, max ${ms(max(seconds))}, n = ${seconds.length}`;

async function activation({ server }) {
  const path = join(server.home, 'probe.json');
  while (!existsSync(path)) await sleep(200);
  const { early, seconds, urls } = JSON.parse(readFileSync(path, 'utf8'));
  rmSync(path);
  if (early || urls.length === 0) throw new Error('The probe did not see the extension activate.');
  const code = urls.map((url) => readFileSync(url.startsWith('file:') ? new URL(url) : url, 'utf8')).join('');
  return { seconds, bytes: code.length, heavy: HEAVY.test(code) };
}

/** From the click on the activity bar until a subscription's row is in the page. */
async function secondsToRows(editor) {
  await editor.page.evaluate(() => {
    window.rowsShown = new Promise((resolve) => {
      let clicked;
      addEventListener('pointerdown', () => (clicked ??= performance.now()), true);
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

export async function run() {
  const reasons = missingForEditor().filter(Boolean);
  if (reasons.length > 0)
    return [
      {
        what: 'The editor',
        measured: `not measured: ${reasons.join('; ')}`,
        target: 'see the manual',
        met: false,
      },
    ];
  const clusters = Array.from({ length: SUBSCRIPTIONS }, (_, index) => ({
    cloud: 'aks',
    name: `cluster-${index}`,
    subscription: `00000000-0000-4000-8000-${String(index).padStart(12, '0')}`,
    subscriptionName: `Subscription ${String(index).padStart(3, '0')}`,
    pools: index === 0 ? [{ name: 'web', count: 1 }] : [],
  }));
  const sandbox = await startSandbox({ clusters });
  const editor = await startEditor({ ...reaching(sandbox), extensions: [PROBE] });
  try {
    const activations = [await activation(editor)];
    await sleep(IDLE_SECONDS * 1000);
    const idleRequests = sandbox.log.counts.requests;
    const uncached = await secondsToRows(editor);

    // Nothing answers from here on, so whatever is shown was cached.
    sandbox.control.inject({ type: 'hang', seconds: 3600 });
    const cached = [];
    while (cached.length < WINDOWS) {
      await editor.command('View: Show Explorer');
      await editor.reload();
      activations.push(await activation(editor));
      cached.push(await secondsToRows(editor));
    }
    sandbox.control.clearFaults();

    await editor.expand('Subscription 000', 'cluster-0');
    const delays = [];
    while (delays.length < OPERATIONS) delays.push(await stopDelays(editor, sandbox, 2 + delays.length));
    const read = new Set(
      sandbox.log.requests.flatMap(({ path }) => /^\/subscriptions\/([^/]+)/.exec(path)?.[1] ?? []),
    );

    const seconds = activations.map((each) => each.seconds);
    const heavy = activations.some((each) => each.heavy);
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
      {
        what: 'Activation',
        target: 'under 50 ms, no SDK, no request',
        measured: `${spread(seconds)}; ${Math.round(activations[0].bytes / 1000)} kB of code, ${heavy ? 'an' : 'no'} SDK; ${idleRequests} requests in ${IDLE_SECONDS} idle seconds`,
        met: median(seconds) < 0.05 && !heavy && idleRequests === 0,
      },
      { what: `${SUBSCRIPTIONS} subscriptions, first visit`, measured: ms(uncached) },
      {
        what: `${SUBSCRIPTIONS} subscriptions, from the click to cached rows`,
        target: 'no wait for the cloud; only what is opened is read',
        measured: `${spread(cached)}, with the cloud not answering; ${read.size} read for 1 opened`,
        met: read.size === 1,
      },
      delay('nodes', 'node', 0.25),
      delay('controlPlane', 'control plane', 2.5),
    ];
  } finally {
    await editor.stop();
    await sandbox.stop();
  }
}
