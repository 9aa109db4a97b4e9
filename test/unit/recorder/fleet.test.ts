import { describe, expect, it, vi } from 'vitest';
import { address, wholeDays } from '../../../src/app/input';
import { RecorderMetrics } from '../../../src/app/recorder/metrics';
import { readStartup } from '../../../src/app/startup';
import { PoolwatchError } from '../../../src/core/errors';
import { readHistory } from '../../../src/core/operation/history';
import { DEFAULT_READINESS } from '../../../src/core/pools/readiness';
import { verdictOf } from '../../../src/present/verdict';
import { SUBSCRIPTION } from '../../../src/sandbox/index';
import { samplesOf, startFleet } from '../../support/fleet';
import { simulate } from '../../support/simulation';

const REFS = {
  aks: `aks:${SUBSCRIPTION}/rg/aks`,
  gke: 'gke:p/us-central1-a/gke',
  plain: 'kube:plain',
  karpenter: 'kube:karpenter',
};
const CLOUDS = Object.keys(REFS);
const seedOf = (cloud) => ({
  ...{ cloud, name: cloud, group: 'rg', project: 'p', location: 'us-central1-a' },
  pools: [{ name: 'work', count: 2, nodes: 2, nodeLimit: 20, autoscale: { min: 2, max: 20 } }],
});
const world = (...clouds) => simulate({ clusters: clouds.map(seedOf) }, { versionProbes: false });
const history = async (sim) => (await readHistory(sim.engine.operations)).operations;
const nodesOf = (sim, cloud) => sim.sandbox.world.cluster(REFS[cloud]).store.list('nodes');
const namesOf = (sim, cloud) => nodesOf(sim, cloud).map(({ metadata }) => metadata.name);
const grow = (sim, cloud, by) => sim.control.addLoad(REFS[cloud], 'work', by);
const recordedNames = async (sim) =>
  (await history(sim)).flatMap(({ nodeTimings }) => nodeTimings.map(({ name }) => name)).sort();

describe.for(CLOUDS)('on %s', (cloud) => {
  const cluster = REFS[cloud];
  async function begun(options = {}) {
    const sim = world(cloud);
    const old = namesOf(sim, cloud);
    const first = await startFleet(sim, [cluster], options);
    await sim.advance(100);
    const added = () =>
      namesOf(sim, cloud)
        .filter((name) => !old.includes(name))
        .sort();
    return { sim, first, added };
  }

  it('counts a scale-up, its phases and what waits meanwhile, at the pace of 50 clusters', async () => {
    const { sim, first, added } = await begun({ pollSeconds: 125 });
    expect(await first.value('pool_registration_healthy', { pool: 'work' })).toBe(1);
    grow(sim, cloud, 3);
    const most = { nodes_waiting: 0, pods_waiting: 0 };
    for (let step = 0; step < 100; step++, await sim.advance(4))
      for (const name in most)
        most[name] = Math.max(
          most[name],
          await first.value(name, name === 'nodes_waiting' ? { pool: 'work' } : {}),
        );
    expect(most.nodes_waiting).toBeGreaterThan(0);
    expect(most.pods_waiting).toBeGreaterThanOrEqual(3);
    for (const name in most)
      expect(await first.value(name, name === 'nodes_waiting' ? { pool: 'work' } : {})).toBe(0);
    expect(
      await first.value('node_phase_seconds_count', { pool: 'work', from: 'registered', to: 'ready' }),
    ).toBe(3);
    expect(await first.value('node_phase_seconds_count', { to: 'serving' })).toBe(3);
    expect(await first.value('operations_total', { pool: 'work', outcome: 'succeeded' })).toBe(
      (await history(sim)).length,
    );
    expect(await recordedNames(sim)).toEqual(added());
    expect(first.said).toEqual([]);
    expect(sim.sandbox.log.writes).toEqual([]);
  });

  it.for([35, 45, 55])('has each node once if a scale-up follows another by %d s', async (seconds) => {
    const { sim, first, added } = await begun();
    for (const wait of [seconds, 400]) {
      grow(sim, cloud, 1);
      await sim.advance(wait);
    }
    expect(added()).toHaveLength(2);
    expect(await recordedNames(sim)).toEqual(added());
    expect(
      await first.value('node_phase_seconds_count', { pool: 'work', from: 'registered', to: 'ready' }),
    ).toBe(2);
  });

  it.for([5, 25, 45])('ends a scale-up that begins %d s into a scale-down', async (seconds) => {
    const { sim } = await begun();
    const endLoad = grow(sim, cloud, 3);
    await sim.advance(300);
    endLoad();
    while (!nodesOf(sim, cloud).some(({ spec }) => spec.unschedulable)) await sim.advance(5);
    await sim.advance(seconds);
    for (const wait of [24, 300]) {
      grow(sim, cloud, 1);
      await sim.advance(wait);
    }
    expect(await sim.journal.unfinished()).toEqual([]);
    const timings = (await history(sim)).flatMap(({ nodeTimings }) => nodeTimings);
    expect(timings.filter(({ registered }) => registered !== null)).toHaveLength(3 + 2);
  });

  it('stores the nodes that came while it was stopped, with their true times, and only once', async () => {
    const { sim, first, added } = await begun();
    await first.stop();
    grow(sim, cloud, 3);
    await sim.advance(900);
    const second = await startFleet(sim, [cluster]);
    await sim.advance(200);
    expect(
      await second.value('node_phase_seconds_count', { pool: 'work', from: 'registered', to: 'ready' }),
    ).toBe(3);
    await second.stop();
    await startFleet(sim, [cluster]);
    await sim.advance(200);

    const [record, ...others] = await history(sim);
    expect(others).toEqual([]);
    expect(await recordedNames(sim)).toEqual(added());
    expect(record).toMatchObject({
      ...{
        cluster,
        pool: 'work',
        origin: 'noticed',
        zero: 'unknown',
        madeBy: 'unknown',
        outcome: 'succeeded',
      },
      ...{ from: null, to: null, controlPlane: { state: 'not-applicable' } },
      nodes: { state: 'done', source: 'recovered', high: null, ready: 3 },
    });
    expect(verdictOf(record)).toMatch(/Ready after at least/);
    const { machines } = sim.sandbox.world.cluster(cluster).pool('work');
    const zero = Date.parse(record.startedAt) / 1000;
    for (const { name, registered, ready } of record.nodeTimings) {
      const { truth } = machines.find((machine) => machine.name === name);
      expect(Math.abs(zero + registered - truth.registered)).toBeLessThan(2);
      expect(Math.abs(zero + ready - truth.ready)).toBeLessThan(2);
    }

    const [lost] = added();
    sim.control.evict(cluster, lost);
    await sim.advance(120);
    const { nodes } = await sim.run(readStartup(sim.engine, { cluster }));
    expect(nodes.filter(({ name }) => name === lost)).toMatchObject([{ gone: true }]);
  });

  it.for([
    ['is stopped', 30, 20],
    ['is stopped', 70, 600],
    ['is killed', 60, 10],
    ['is cut off', 0, 900],
    ['is cut off', 40, 45],
  ])('has each node once if it %s %d s into a scale-up, for %d s', async ([how, after, seconds]) => {
    const { sim, first, added } = await begun();
    grow(sim, cloud, 3);
    await sim.advance(after);
    if (how === 'is stopped') await first.stop();
    else if (how === 'is cut off')
      sim.control.inject({ type: 'unreachable', seconds }, { type: 'watch-reset' });
    else {
      first.engine.clock.kill();
      sim.journal.killWriters();
    }
    await sim.advance(seconds);
    if (how !== 'is cut off') await startFleet(sim, [cluster]);
    await sim.advance(400);
    expect(added()).toHaveLength(3);
    expect(await recordedNames(sim)).toEqual(added());
    expect(await sim.journal.unfinished()).toEqual([]);
    for (const { startedAt, nodeTimings } of await history(sim)) {
      for (const { name, registered } of nodeTimings) {
        const { truth } = sim.sandbox.world
          .cluster(cluster)
          .pool('work')
          .machines.find((one) => one.name === name);
        expect(Math.abs(Date.parse(startedAt) / 1000 + registered - truth.registered)).toBeLessThan(3);
      }
    }
  });
});

it('times every phase when ten clusters of one subscription grow at once', async () => {
  const names = Array.from({ length: 10 }, (_, index) => `aks${index}`);
  const sim = simulate(
    { clusters: names.map((name) => ({ ...seedOf('aks'), name })) },
    { versionProbes: false },
  );
  const { scrape } = await startFleet(
    sim,
    names.map((name) => `aks:${SUBSCRIPTION}/rg/${name}`),
  );
  await sim.advance(100);
  for (const name of names) sim.control.addLoad(name, 'work', 2);
  await sim.advance(400);
  const counts = await scrape('node_phase_seconds_count', { from: 'requested', to: 'booted' });
  expect(counts.map(({ value }) => value)).toEqual(names.map(() => 2));
});

it('stores a node that came in a gap and never turned Ready as a failure', async () => {
  const sim = world('plain');
  const first = await startFleet(sim, [REFS.plain]);
  await sim.advance(10);
  await first.stop();
  sim.control.behave('plain', 'work', { nodes: 'never-ready' });
  sim.control.autoscale('plain', 'work', 3);
  await sim.advance(2400);
  const second = await startFleet(sim, [REFS.plain]);
  await sim.advance(100);
  expect(await history(sim)).toMatchObject([{ outcome: 'failed', nodeTimings: [{ ready: null }] }]);
  expect(await second.value('nodes_waiting', { pool: 'work' })).toBe(1);
});

it.for([
  ['an outage from the start', { type: 'unreachable', path: '/gke' }, true],
  ['an outage of Kubernetes', { type: 'unreachable', service: 'kubernetes', path: 'gke' }, false],
  ["the cloud's refusal of its sign-in", { type: 'token-expired', service: 'google' }, false],
])('shows %s, touches no other cluster and mends', async ([, fault, fromTheStart]) => {
  const sim = world('aks', 'gke');
  const strike = () => sim.control.inject({ ...fault, seconds: 3600 });
  if (fromTheStart) strike();
  const { scrape, value, said } = await startFleet(sim, [REFS.gke, REFS.aks]);
  if (!fromTheStart) strike();
  grow(sim, 'aks', 1);
  await sim.advance(300);
  expect((await scrape('cluster_up')).map(({ value }) => value)).toEqual([0, 1]);
  expect(await scrape('nodes_waiting', { cluster: REFS.gke })).toEqual([]);
  expect(await value('operations_total', { cluster: REFS.aks, pool: 'work', outcome: 'succeeded' })).toBe(1);

  sim.control.clearFaults();
  await sim.advance(100);
  grow(sim, 'gke', 1);
  await sim.advance(300);
  expect(await value('cluster_up', { cluster: REFS.gke })).toBe(1);
  expect(await value('pods_waiting', { cluster: REFS.gke })).toBe(0);
  expect(await value('operations_total', { cluster: REFS.gke, pool: 'work', outcome: 'succeeded' })).toBe(1);
  expect(said).toEqual([expect.stringContaining(`${REFS.gke} is down`), `${REFS.gke} is up again.`]);
});

it('records a cluster once under two spellings, and refuses one that does not exist', async () => {
  const sim = world('plain');
  const { scrape, said } = await startFleet(sim, ['plain', REFS.plain]);
  expect(await scrape('cluster_up')).toHaveLength(1);
  expect(said).toEqual(['"plain" is taken for kube:plain, which is recorded once.']);
  await expect(startFleet(sim, [REFS.plain, 'plane'])).rejects.toThrow('Did you mean "plain"?');
});

it('warns of two references that lead to one cluster', async () => {
  const { said } = await startFleet(world('aks', 'plain'), [REFS.aks, REFS.plain, 'kube:aks']);
  expect(said).toEqual([expect.stringContaining(`${REFS.aks} and kube:aks are one cluster`)]);
});

it('records the others while one is not set up right, and ends only if none is', async () => {
  const sim = world('plain');
  const { scrape, said } = await startFleet(sim, ['kube:gone', REFS.plain]);
  expect((await scrape('cluster_up')).map(({ value }) => value)).toEqual([0, 1]);
  expect(said).toEqual([expect.stringMatching(/^kube:gone is down.*no context named "gone"/)]);
  await expect(startFleet(sim, ['kube:gone', 'kube:lost'])).rejects.toThrow('no context named "gone"');
});

it('waits for a bare name whose cloud refuses the sign-in', async () => {
  const sim = world('gke', 'plain');
  // Or else the name would find its context.
  sim.sandbox.world.cluster(REFS.gke).context = 'other';
  sim.control.inject({ type: 'token-expired', service: 'google', seconds: 3600 });
  const { scrape, value } = await startFleet(sim, ['gke', REFS.plain]);
  expect((await scrape('cluster_up')).map(({ value }) => value)).toEqual([0, 1]);
  sim.control.clearFaults();
  await sim.advance(100);
  expect(await value('cluster_up', { cluster: REFS.gke })).toBe(1);
});

it('is down while the journal cannot be written, before any node comes', async () => {
  const sim = world('plain');
  const put = vi.spyOn(sim.documents, 'put').mockRejectedValue(new PoolwatchError('storage', 'It is full.'));
  const { value, said } = await startFleet(sim, [REFS.plain]);
  await sim.advance(10);
  expect(await value('cluster_up', {})).toBe(0);
  put.mockRestore();
  await sim.advance(100);
  expect(said).toEqual([
    `${REFS.plain} is down, and will be tried again. It is full.`,
    `${REFS.plain} is up again.`,
  ]);
});

it("deletes only its own clusters' history, and only with a retention", async () => {
  const sim = world('plain', 'gke');
  const both = await startFleet(sim, [REFS.plain, REFS.gke]);
  for (const cloud of ['plain', 'gke']) grow(sim, cloud, 1);
  await sim.advance(400);
  await both.stop();
  sim.time.wallOffset += 2 * 86_400;
  const left = [];
  for (const days of [undefined, 3, 1]) {
    const recorder = await startFleet(sim, [REFS.plain], { retainSeconds: days && days * 86_400 });
    await sim.advance(100);
    await recorder.stop();
    left.push((await history(sim)).map(({ cluster }) => cluster).sort());
  }
  expect(left).toEqual([[REFS.gke, REFS.plain], [REFS.gke, REFS.plain], [REFS.gke]]);
});

it('keeps the number of series bounded as pools come and go', async () => {
  let [mono, name] = [0, 'first'];
  const pools = () => [{ pool: { name, taints: [], desired: 0 }, health: 'True', nodes: [] }];
  const cluster = { name: 'c', problem: () => null, recording: { pools, podsWaiting: () => 0 } };
  const metrics = new RecorderMetrics({ now: () => ({ mono }) }, DEFAULT_READINESS, () => [cluster]);
  const labelled = async () => new Set(samplesOf(await metrics.text()).flatMap(({ pool }) => pool ?? []));
  for (; mono < 100; mono++) {
    name = `pool${mono}`;
    const nodeTimings = [{ name: 'n', requested: 0, registered: 40, ready: 50 }];
    metrics.countOperation('c', { pool: name, kind: 'create', outcome: 'succeeded', nodeTimings });
    expect((await labelled()).size).toBe(Math.min(mono + 1, 21));
  }
  mono += 3600;
  expect([...(await labelled())]).toEqual(['pool99']);
});

it('reads an address and a retention, and refuses what could be misread', () => {
  expect(['9464', '0.0.0.0:80', '[::1]:9'].map((text) => address(text))).toEqual([
    { host: '127.0.0.1', port: 9464 },
    { host: '0.0.0.0', port: 80 },
    { host: '::1', port: 9 },
  ]);
  for (const text of ['', ':9464', '70000', 'host', 'http://a:1'])
    expect(() => address(text)).toThrow('HOST:PORT');
  expect(wholeDays('90d')).toBe(7_776_000);
  for (const text of ['90', '6m', '0d']) expect(() => wholeDays(text)).toThrow('such as 90d');
});
