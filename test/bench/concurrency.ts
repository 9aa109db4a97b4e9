import { quantile } from 'simple-statistics';
import { SUBSCRIPTION } from '../../src/sandbox/azure/seeds';
import { simulate } from '../support/simulation';
import { accuracyOf, ms, sampleOf } from './figures';

const STATUS_BUCKET = { size: 200, refillPerSecond: 2 };

/** 100 scale-ups at once in one subscription, in simulated time under AKS's documented buckets. */
export async function run() {
  const pools = Array.from({ length: 100 }, (_, index) => ({
    name: `pool${index}`,
    count: 1,
    mode: index === 0 ? 'System' : 'User',
  }));
  // Long enough for all of them to be running together, well after the burst is spent.
  const behaviour = { delays: { provision: [500, 700], settle: [2, 45] } };
  const sim = simulate({
    latency: [0.01, 0.05],
    keep: 100_000,
    clusters: [{ cloud: 'aks', group: 'rg', name: 'fleet', pools, behaviour }],
  });
  const scale = async ({ name }) => {
    const plan = await sim.engine.plan(`aks:${SUBSCRIPTION}/rg/fleet`, {
      action: 'scale',
      pool: name,
      count: 2,
    });
    return (await sim.engine.operations.start(plan)).done;
  };
  const records = await sim.run(Promise.all(pools.map(scale)));

  const { log, truth } = sim.sandbox;
  const polls = log.requests.filter(({ path }) => /\/locations\/[^/]+\/operations\//.test(path));
  const afterBurst = (polls.length - STATUS_BUCKET.size / 2) / (polls.at(-1).at - polls[0].at);
  const peak = Math.max(
    ...truth.operations.map(
      ({ started }) =>
        truth.operations.filter((other) => other.started <= started && other.ended > started).length,
    ),
  );
  const accuracy = accuracyOf(records.map((record) => sampleOf(record, sim.truthOf(record))));
  const late = await Promise.all(
    records.map(async (record) => {
      const { events } = await sim.journal.read(record.id);
      const known = events.findLast(({ type }) => type === 'polled').at.wall;
      return known - Date.parse(record.startedAt) / 1000 - sim.truthOf(record).controlPlane;
    }),
  );
  return [
    {
      what: '100 concurrent AKS operations: until an end is known',
      target: 'p95 at most 5 s',
      measured: `p95 ${ms(quantile(late, 0.95))}, max ${ms(Math.max(...late))}; ${log.charged['aks-get-cluster']} reads of the cluster`,
      met: quantile(late, 0.95) <= 5,
    },
    {
      what: '100 concurrent AKS operations: pacing',
      target: "no 429; at most half the status bucket's refill (1 poll a second)",
      measured: `${log.counts.throttled} throttled; ${afterBurst.toFixed(2)} polls a second beyond the burst; ${peak} running at the peak`,
      met: log.counts.throttled === 0 && afterBurst <= STATUS_BUCKET.refillPerSecond / 2 + 0.001,
    },
    {
      what: '100 concurrent AKS operations: error',
      target: 'p99 at most 100 ms, no wrong verdict',
      ...accuracy,
    },
  ];
}
