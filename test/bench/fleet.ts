import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readHistory } from '../../src/core/operation/history';
import { createEngine } from '../../src/app/engine';
import { SUBSCRIPTION } from '../../src/sandbox/azure/seeds';
import { missingForEditor } from '../editor/support/editor';
import { missingApiserver, startApiserver } from '../support/apiserver';
import { megabytes, ms } from './figures';
import { SETTLE_SECONDS, startProbedEditor, unmeasured } from './probed-editor';
import { startSeparateSandbox } from './separate-sandbox';

const WHAT = '5,000 nodes, a 1,000-node scale-up';
const SCALE_UP_MS = 300_000;

function clustersOn({ server, caPem, token }) {
  const standing = Array.from({ length: 4 }, (_, index) => ({
    name: `old${index}`,
    count: 1000,
    mode: index === 0 ? 'System' : 'User',
  }));
  const pools = [{ name: 'grow', count: 0, behaviour: { delays: { provision: [5, 60] } } }, ...standing];
  const quick = { name: 'quick', count: 1, behaviour: { delays: { provision: 1 } } };
  return [
    { cloud: 'aks', group: 'rg', name: 'fleet', pools, apiserver: { server, caPem, token } },
    { cloud: 'aks', group: 'rg', name: 'small', pools: [quick] },
  ];
}

/** Opens a cluster and its pool in the tree, and scales the pool with the timing panel showing. */
async function scaleUp(editor, cluster, pool, count) {
  await editor.expand(cluster, pool);
  await editor.rightClick(editor.row(pool, 'Ready'), 'Scale Pool…');
  await editor.answer(/How many nodes/, String(count));
  await editor.confirm('Scale');
  const verdict = editor.panel().getByTestId('verdict');
  await verdict.filter({ hasText: /finished last|too close/i }).waitFor({ timeout: SCALE_UP_MS });
  await editor.row(pool, `${count}/${count} Ready`).waitFor();
}

async function stallsDuring(probe, name, work) {
  return probe.profiled(name, async () => {
    await probe.ask('watchStalls');
    await work();
    return probe.ask('stalls');
  });
}

const stallText = ({ wall, unqueued, work }) =>
  `${ms(wall)}; less its wait for a core, ${ms(unqueued)}; the host's own work, ${ms(work)} at a stretch`;

async function measure(editor, sandbox) {
  const probe = await editor.nextProbe();
  await probe.ask('activate');
  // The editor's own extensions start now, on the same thread.
  await sleep(SETTLE_SECONDS * 1000);
  const idle = await probe.ask('heap');
  const firstUse = await stallsDuring(probe, 'first-use', async () => {
    await editor.showViews();
    await scaleUp(editor, 'small', 'quick', 2);
  });
  await editor.collapse('small');
  await editor.tidy();

  const loaded = await probe.ask('heap');
  const stalls = await stallsDuring(probe, 'fleet', () => scaleUp(editor, 'fleet', 'grow', 1000));
  // The cluster is still open in the tree, so its nodes are held here.
  const added = (await probe.ask('heap')) - loaded;

  const ref = `aks:${SUBSCRIPTION}/rg/fleet`;
  const { operations } = createEngine({ env: { POOLWATCH_HOME: join(editor.server.home, 'journal') } });
  const [record] = (await readHistory(operations, { cluster: ref }, { limit: 1 })).operations;
  const truth = (await sandbox.truth())(ref, 'grow', Date.parse(record.startedAt) / 1000);
  return [
    {
      what: `${WHAT}: the extension host's longest stall`,
      target: 'at most 50 ms',
      measured: `${stallText(stalls)}; ${record.nodes.ready} nodes Ready, node clock off by ${ms(Math.abs(record.nodes.seconds - truth.nodes))}`,
      met: stalls.wall <= 0.05 && record.outcome === 'succeeded',
    },
    { what: `${WHAT}: added heap`, target: 'under 60 MB', measured: megabytes(added), met: added < 60e6 },
    {
      what: 'Before that, a first scale-up in a small cluster, which loads the SDKs: longest stall and added heap',
      target: 'at most 50 ms',
      measured: `${stallText(firstUse)}; ${megabytes(loaded - idle)}`,
      met: firstUse.wall <= 0.05,
    },
  ];
}

/** In a real editor, a pool grows by 1,000 nodes in a cluster that ends with 5,000, all in a real kube-apiserver. */
export async function run() {
  const lacking = unmeasured(WHAT, [...missingForEditor(), missingApiserver]);
  if (lacking) return [lacking];
  const apiserver = await startApiserver();
  let sandbox, editor;
  try {
    sandbox = await startSeparateSandbox({ speed: 1, clusters: clustersOn(apiserver) });
    editor = await startProbedEditor(sandbox.address);
    return await measure(editor, sandbox);
  } catch (error) {
    await editor?.screenshot('fleet');
    throw error;
  } finally {
    await editor?.stop();
    sandbox?.stop();
    await apiserver.stop();
  }
}
