import { readFileSync } from 'node:fs';
import { SUBSCRIPTION } from '../../src/sandbox/azure/seeds';
import { startApiserver } from '../support/apiserver';
import { heapUsed, megabytes, ms } from './figures';
import { startSeparateSandbox } from './separate-sandbox';

const PANEL_UPDATES_PER_SECOND = 4;

/** Linux counts how long the main thread has run, which tells its own work from its wait for a core. */
function threadSeconds() {
  return process.platform === 'linux'
    ? Number(readFileSync('/proc/self/schedstat', 'utf8').split(' ')[0]) / 1e9
    : NaN;
}

/** Returns what stops the watching and gives the event loop's longest stall, and its longest run of work. */
function watchStalls() {
  const longest = { wall: 0, work: 0 };
  const read = () => ({ wall: performance.now() / 1000, work: threadSeconds() });
  let last = read();
  const ticker = setInterval(() => {
    const now = read();
    for (const key of ['wall', 'work']) longest[key] = Math.max(longest[key], now[key] - last[key]);
    last = now;
  }, 1);
  return () => (clearInterval(ticker), longest);
}

/** A pool grows by 1,000 nodes in a cluster that ends with 5,000, all in a real kube-apiserver. */
export async function run() {
  const apiserver = await startApiserver();
  const { server, caPem, token } = apiserver;
  const standing = Array.from({ length: 4 }, (_, index) => ({
    name: `old${index}`,
    count: 1000,
    mode: index === 0 ? 'System' : 'User',
  }));
  const pools = [...standing, { name: 'grow', count: 0, behaviour: { delays: { provision: [5, 60] } } }];
  const clusters = [
    { cloud: 'aks', group: 'rg', name: 'fleet', pools, apiserver: { server, caPem, token } },
    { cloud: 'aks', group: 'rg', name: 'small' },
  ];
  const sandbox = await startSeparateSandbox({ speed: 1, clusters });
  try {
    const engine = sandbox.newEngine();
    // Loading the SDKs is not part of what is measured.
    await engine.plan(`aks:${SUBSCRIPTION}/rg/small`, { action: 'scale', pool: 'system', count: 9 });
    const before = heapUsed();
    const stopWatching = watchStalls();

    const ref = `aks:${SUBSCRIPTION}/rg/fleet`;
    const { id, done } = await engine.operations.start(
      await engine.plan(ref, { action: 'scale', pool: 'grow', count: 1000 }),
    );
    const drawing = setInterval(
      () => engine.operations.view(id).then(JSON.stringify),
      1000 / PANEL_UPDATES_PER_SECOND,
    );
    const record = await done;
    clearInterval(drawing);
    const longest = stopWatching();
    // The watch lingers after its last operation, so the cluster's nodes are still held here.
    const added = heapUsed() - before;
    const truth = (await sandbox.truth())(ref, 'grow', Date.parse(record.startedAt) / 1000);

    return [
      {
        what: '5,000 nodes, a 1,000-node scale-up: longest stall',
        target: 'at most 50 ms',
        measured: `${ms(longest.wall)}, and at most ${ms(longest.work)} of its own work; ${record.nodes.ready} nodes Ready, node clock off by ${ms(Math.abs(record.nodes.seconds - truth.nodes))}`,
        met: longest.wall <= 0.05 && record.outcome === 'succeeded',
      },
      {
        what: '5,000 nodes, a 1,000-node scale-up: added heap',
        target: 'under 60 MB',
        measured: megabytes(added),
        met: added < 60e6,
      },
    ];
  } finally {
    sandbox.stop();
    await apiserver.stop();
  }
}
