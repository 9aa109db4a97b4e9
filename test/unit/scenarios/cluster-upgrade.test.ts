import { describe, expect, it } from 'vitest';
import { prepareUpgrade, startUpgrade } from '../../../src/app/cluster-upgrade';
import { readPools } from '../../../src/app/pools';
import { runsOf } from '../../../src/app/runs';
import { leftBehind, versionText } from '../../../src/present/pools';
import { verdictOf } from '../../../src/present/verdict';
import { simulate } from '../../support/simulation';
import { MemoryLogStore } from '../../support/memory-store';
import { AKS, aksWith, CLOUDS, kill, start, until } from '../operations/support';

function person() {
  const asked = [];
  return {
    asked,
    confirm: async ({ title }) => void asked.push(title),
    force: async () => void asked.push('force'),
    wait: (_, work) => work(new AbortController().signal),
    warn() {},
  };
}

async function behind(sim, ref, pools = ['b', 'a']) {
  for (const pool of pools)
    await sim.perform(ref, {
      action: 'create',
      pool,
      like: 'work',
      count: 1,
      version: 'initial',
      system: pool === 'z' || undefined,
    });
  const store = new MemoryLogStore();
  const user = person();
  const runs = runsOf(sim.engine, store);
  const prepare = (options = {}) =>
    sim.run(prepareUpgrade(sim.engine, { cluster: ref, request: {}, options }, user));
  return { store, user, runs, prepare, begin: async () => sim.run(startUpgrade(await prepare(), user)) };
}

const outcomes = (records) => records.map(({ pool, outcome }) => `${pool} ${outcome}`);
const upgrades = (sim) => sim.sandbox.truth.operations.filter(({ kind }) => kind === 'upgrade');

describe.each(CLOUDS)('upgrading all pools on %s', (_, ref, world) => {
  it('takes those that are behind in turn, after one confirmation', async () => {
    const sim = world();
    const { user, begin } = await behind(sim, ref);
    const { run, results } = await sim.run((await begin()).done);
    expect([run.status, ...outcomes(results.operations)]).toEqual([
      'succeeded',
      'a succeeded',
      'b succeeded',
    ]);
    expect(user.asked).toEqual(['Upgrade 2 pools in c']);
    expect(upgrades(sim)[1].started).toBeGreaterThan(upgrades(sim)[0].ended);
  });

  it('stops at the first failure, and the pool then shows what its nodes run', async () => {
    const sim = world();
    const { user, begin } = await behind(sim, ref);
    sim.control.behave('c', 'a', { failure: { code: 'UpgradeFailed', message: 'No.' } });
    const { run, results } = await sim.run((await begin()).done);
    expect([run.status, ...outcomes(results.operations)]).toEqual(['failed', 'a failed']);
    const { pools } = await sim.run(readPools(sim.engine, { cluster: ref, pool: 'a', options: {} }, user));
    expect(versionText(pools[0])).toContain(
      results.operations[0].request.to === pools[0].version ? '→' : pools[0].nodeVersions[0],
    );
  });

  it('checks each pool again before its turn', async () => {
    const sim = world();
    const { done } = await (await behind(sim, ref)).begin();
    await sim.advance(10);
    sim.control.addPods('c', { app: 'db', count: 1, pool: 'b' });
    sim.control.addBudget('c', { name: 'db', app: 'db', maxUnavailable: 0 });
    const { results } = await sim.run(done);
    expect(results.operations.map(({ controlPlane }) => controlPlane.error?.code)).toEqual([
      undefined,
      'BudgetBlocks',
    ]);
    expect(upgrades(sim)).toHaveLength(1);
  });

  it('goes on after a crash, and upgrades no pool twice', async () => {
    const sim = world();
    const { store, begin } = await behind(sim, ref);
    const { id } = await begin();
    await sim.advance(30);
    kill(sim);
    store.killWriters();
    const runs = runsOf(sim.newEngine(), store);
    expect((await sim.run(runs.resume(id).then(({ done }) => done))).status).toBe('succeeded');
    expect(upgrades(sim).map(({ pool }) => pool)).toEqual(['a', 'b']);
  });
});

it('takes system pools first, and when stopped finishes the present pool and deletes none', async () => {
  const sim = aksWith([{ name: 'work', count: 1 }]);
  const { begin, prepare } = await behind(sim, AKS, ['a', 'z']);
  const { page } = await prepare({ dryRun: true });
  expect(page).toMatch(/\| 1 \| z \|.*\n\| 2 \| a \|/);
  expect(page).toMatch(/## Left alone\n\n- system.* already run /);
  const run = await begin();
  await sim.advance(30);
  void run.stop();
  const { run: view, results } = await sim.run(run.done);
  expect([view.status, ...outcomes(results.operations)]).toEqual(['cancelled', 'z succeeded']);
  expect(sim.control.pools('c')).toHaveLength(4);
});

it('shows the old and cordoned nodes that a cancelled upgrade leaves', async () => {
  const sim = aksWith([{ name: 'work', count: 1 }]);
  await sim.perform(AKS, { action: 'create', pool: 'old', like: 'work', count: 2, version: 'initial' });
  const { id, done } = await start(sim, AKS, { action: 'upgrade', pool: 'old' });
  await until(sim, id, ({ nodeTimings }) => nodeTimings.some(({ cordoned }) => cordoned));
  await sim.run(sim.engine.operations.cancel(id).then(() => done));
  await sim.advance(120);
  const { pools } = await sim.run(
    readPools(sim.engine, { cluster: AKS, pool: 'old', options: {} }, person()),
  );
  expect(leftBehind(pools[0])).toEqual([expect.stringMatching(/^[12] outdated$/), '1 cordoned']);
  expect(versionText(pools[0])).toMatch(/^1\.\d+\.\d+ → 1\.\d+\.\d+$/);
});

it('sends nothing to a pool that someone else is upgrading at its turn', async () => {
  const sim = aksWith([{ name: 'work', count: 1 }]);
  const { begin } = await behind(sim, AKS);
  sim.control.behave('c', 'b', { delays: { reimage: 300 } });
  const { done } = await begin();
  await sim.advance(10);
  await start({ ...sim, engine: sim.newEngine() }, AKS, { action: 'upgrade', pool: 'b' });
  const { run, results } = await sim.run(done);
  expect([run.status, results.operations[1].controlPlane.error.code]).toEqual(['succeeded', 'UpToDate']);
  expect(sim.sandbox.truth.operations.filter(({ pool }) => pool === 'b').map(({ kind }) => kind)).toEqual([
    'create',
    'upgrade',
  ]);
});

it('blames nobody for the surge nodes that EKS removes, and takes no queue for a drain', async () => {
  const sim = simulate();
  const ref = [...sim.sandbox.world.clusters.keys()].find((one) => one.startsWith('eks:'));
  const record = await sim.perform(ref, { action: 'upgrade', pool: 'web', image: true });
  expect(record.outcome).toBe('succeeded');
  expect(record.warnings.join()).not.toMatch(/not by this change/);
  expect(verdictOf(record)).not.toMatch(/draining/);
});
