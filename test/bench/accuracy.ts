import { setTimeout as delay } from 'node:timers/promises';
import { stockClients } from './baselines';
import { accuracyOf, sampleOf } from './figures';
import { startSeparateSandbox } from './separate-sandbox';

const CLUSTERS = 10;
const POOLS = 20;
const COUNT = 2;
/** The operations of one cluster start this far apart, so that their ends are spread over the polls. */
const SPACING_MS = 2000;

function clustersFor(method) {
  return Array.from({ length: CLUSTERS }, (_, index) => {
    const subscription = `00000000-0000-4000-8000-0000000001${String(index).padStart(2, '0')}`;
    const name = `${method}-${index}`;
    const pools = Array.from({ length: POOLS }, (_, pool) => ({ name: `pool${pool}`, count: 1 }));
    // The control plane ends from well before the nodes to well after them.
    const behaviour = { delays: { settle: [2, 45] } };
    return {
      cloud: 'aks',
      subscription,
      group: 'bench',
      name,
      pools,
      behaviour,
      ref: `aks:${subscription}/bench/${name}`,
    };
  });
}

function forEachPool(clusters, time) {
  const all = clusters.flatMap((cluster, offset) =>
    cluster.pools.map(async ({ name }, index) => {
      await delay((index + offset / CLUSTERS) * SPACING_MS);
      return { ref: cluster.ref, pool: name, ...(await time(cluster, name)) };
    }),
  );
  return Promise.all(all);
}

async function byPoolwatch(sandbox, clusters) {
  const engine = sandbox.newEngine();
  return forEachPool(clusters, async ({ ref }, pool) => {
    const record = await (
      await engine.operations.start(await engine.plan(ref, { action: 'scale', pool, count: COUNT }))
    ).done;
    return { zero: Date.parse(record.startedAt) / 1000, ...sampleOf(record, null) };
  });
}

async function byBaseline(sandbox, clusters, method) {
  const clients = new Map();
  for (const cluster of clusters) clients.set(cluster, await stockClients(sandbox.address, cluster));
  const timed = await forEachPool(clusters, (cluster, pool) => clients.get(cluster)[method](pool, COUNT));
  for (const client of clients.values()) await client.stop();
  return timed;
}

/** 200 AKS scale-ups for each method, at life speed over HTTPS, with the cloud's clock minutes off. */
export async function run() {
  const [ours, stock, polled] = ['poolwatch', 'stock', 'polled'].map(clustersFor);
  // The stock poller would be throttled at this rate, which is not the error being measured.
  const options = { speed: 1, latency: [0.01, 0.05], cloudSkewSeconds: 190, buckets: false };
  const sandbox = await startSeparateSandbox({ ...options, clusters: [...ours, ...stock, ...polled] });
  try {
    const timed = [
      await byPoolwatch(sandbox, ours),
      ...(await Promise.all([
        byBaseline(sandbox, stock, 'byStockClients'),
        byBaseline(sandbox, polled, 'byPolling'),
      ])),
    ];
    const truth = await sandbox.truth();
    const [poolwatch, sdk, polling] = timed.map((samples) =>
      accuracyOf(
        samples.map((one) => ({ ...one, truth: truth(one.ref, one.pool, one.zero) })),
        0.025,
      ),
    );
    return [
      {
        what: 'Error of each clock: Poolwatch',
        target: 'p99 at most 25 ms, no wrong verdict',
        ...poolwatch,
      },
      { what: 'Error of each clock: stock SDK poller and informer', measured: sdk.measured },
      { what: 'Error of each clock: polling at 30 s and 10 s', measured: polling.measured },
    ];
  } finally {
    sandbox.stop();
  }
}
