import { expect, test, vi } from 'vitest';
import { previewOf } from '../../../src/app/changes';
import { forecasterFor } from '../../../src/app/forecast';
import { drawQuestion } from '../../../src/cli/terminal/confirm';
import { progressOf } from '../../../src/cli/views/operation';
import { batchesOf } from '../../../src/core/pools/rollout';
import { describePlan } from '../../../src/present/plan';
import { behindNotice, remainingText } from '../../../src/present/remaining';
import { simulate } from '../../support/simulation';

const OLD = { aks: '1.32.9', gke: '1.32.9-gke.1130000' };

function clusterOf(cloud, counts, { pool = {}, ...seed } = {}) {
  const pools = counts.map((count, index) => ({ name: `pool${index}`, count, version: OLD[cloud], ...pool }));
  const sim = simulate({ seed: 3, clusters: [{ cloud, name: 'shop', pools, ...seed }] });
  const ref = sim.control.pools()[0].cluster;
  const plan = (change, options = {}) =>
    sim.run(sim.engine.plan(ref, change, { forecaster: forecasterFor(sim.engine), ...options }));
  const start = (planned) => sim.run(sim.engine.operations.start(planned));
  const view = ({ id }) => sim.run(sim.engine.operations.view(id));
  return { ...sim, ref, plan, start, view };
}

const upgrade = (pool, maxSurge = '1') => ({ action: 'upgrade', pool: `pool${pool}`, maxSurge });
const scale = (count) => ({ action: 'scale', pool: 'pool0', count });
const secondsOf = ({ controlPlane, nodes }) => Math.max(controlPlane.seconds, nodes.seconds);

async function withThreeUpgrades(cloud, count, seed = {}) {
  const sim = clusterOf(cloud, [3, 3, 3, count], seed);
  for (const pool of [0, 1, 2]) await sim.perform(sim.ref, upgrade(pool));
  return sim;
}

test.each([
  ['aks', { pool: { properties: { upgradeSettings: { nodeSoakDurationInMinutes: 2 } } } }, [2, 2, 2, 2, 1]],
  ['gke', { location: 'europe-west1' }, [2, 1, 2, 1, 2, 1]],
])(
  'on %s an upgrade is forecast by its batches, and the time left follows it',
  async (cloud, seed, batches) => {
    const sim = await withThreeUpgrades(cloud, 9, seed);
    const plan = await sim.plan(upgrade(3, '2'));
    expect(batchesOf(plan.rollout)).toEqual(batches);
    expect(previewOf(plan).forecast).toMatchObject({ basis: 'operations', n: 3 });
    const running = await sim.start(plan);
    const ends = [];
    for (let look = 0; look < 8; look++) {
      await sim.advance(plan.forecast.seconds / 10);
      const view = await sim.view(running);
      expect(behindNotice(view)).toBeNull();
      ends.push(view.elapsed + view.outlook.remaining);
    }
    const truth = secondsOf(await sim.run(running.done));
    for (const end of [plan.forecast.seconds, ...ends]) expect(Math.abs(end / truth - 1)).toBeLessThan(0.1);
    expect((await sim.view(running)).outlook).toBeUndefined();
  },
);

test('the choices trade extra nodes for time, as far as the quota goes', async () => {
  const sim = await withThreeUpgrades('aks', 10, { pool: { size: 'Standard_D2s_v5' }, vcpuQuota: 54 });
  const plan = await sim.plan(upgrade(3, '2'));
  expect(plan.choices.map(({ maxSurge, extraNodes, batches }) => [maxSurge, extraNodes, batches])).toEqual([
    ['1', 1, 10],
    [null, 2, 5],
    ['33%', 4, 3],
    ['50%', 5, 2],
    ['100%', 10, 1],
  ]);
  // 19 nodes and the system pool's take 2 vCPUs each.
  expect(plan.choices.map(({ quotaAllows }) => quotaAllows)).toEqual([true, true, true, true, false]);
  const times = plan.choices.map(({ forecast }) => forecast.seconds);
  expect(times).toEqual(times.toSorted((a, b) => b - a));
  expect(plan.choices[1].forecast).toEqual(plan.forecast);
  expect(JSON.stringify(drawQuestion(describePlan(plan))(100))).toMatch(
    /from 3 like operations.*EXTRA NODES.*as planned/,
  );
});

test('an upgrade that a budget stalls is behind before its interval ends, and names the budget', async () => {
  const sim = await withThreeUpgrades('aks', 12);
  const running = await sim.start(await sim.plan(upgrade(3)));
  sim.control.addPods(sim.ref, { app: 'web', count: 12, pool: 'pool3' });
  sim.control.addBudget(sim.ref, { name: 'web', app: 'web', maxUnavailable: 0 });
  await sim.advance(430);
  const view = await sim.view(running);
  expect(view.elapsed).toBeLessThan(view.outlook.forecast.low);
  expect(behindNotice(view)).toMatch(/^Behind the forecast of .* waits for the disruption budget .*web/);
  expect(remainingText(view.outlook)).toMatch(/^late, about \d+ min left$/);
  expect(progressOf(view)).toMatchObject({ once: ['behind'], facts: { behind: behindNotice(view) } });
});

test('the time left takes up a pace that differs from the history', async () => {
  const sim = await withThreeUpgrades('aks', 12);
  sim.control.behave(sim.ref, 'pool3', { delays: { reimage: 70 } });
  const plan = await sim.plan(upgrade(3));
  const running = await sim.start(plan);
  await sim.advance(plan.forecast.seconds);
  const { elapsed, outlook } = await sim.view(running);
  const truth = secondsOf(await sim.run(running.done));
  expect(truth / plan.forecast.seconds).toBeGreaterThan(1.6);
  expect(Math.abs((elapsed + outlook.remaining) / truth - 1)).toBeLessThan(0.15);
});

test.each([
  ['both clocks have stopped', {}],
  ['the cloud has failed', { failure: { code: 'InternalError', message: 'It broke.' } }],
])('no time is left once %s', async (_, behaviour) => {
  const sim = clusterOf('aks', [0]);
  await sim.perform(sim.ref, scale(2));
  sim.control.behave(sim.ref, 'pool0', behaviour);
  const running = await sim.start(await sim.plan(scale(4)));
  const views = [];
  do {
    await sim.advance(0.1);
    views.push(await sim.view(running));
  } while (views.at(-1).record.outcome === 'running');
  const over = ({ record: { controlPlane, nodes } }) =>
    controlPlane.state === 'failed' || (controlPlane.state === 'done' && nodes.state === 'done');
  const timing = views.filter(({ record }) => record.outcome === 'running' && record.phase === 'timing');
  expect(new Set(timing.map((view) => `${over(view)} ${'outlook' in view}`))).toEqual(
    new Set(['false true', 'true false']),
  );
});

test('the evidence is the look-back, then nodes in the journal, then like operations', async () => {
  const sim = clusterOf('aks', [0]);
  sim.control.scale(sim.ref, 'pool0', 3);
  await sim.advance(300);
  const first = await sim.plan(scale(5));
  expect(first.forecast).toMatchObject({ basis: 'look-back', n: 3 });
  const truth = secondsOf(await sim.run((await sim.start(first)).done));
  expect(truth).toBeGreaterThan(first.forecast.low);
  expect(truth).toBeLessThan(first.forecast.high);
  expect((await sim.plan(upgrade(0))).forecast).toMatchObject({ basis: 'nodes', n: 2 });
  expect((await sim.plan(scale(7))).forecast).toMatchObject({ basis: 'operations', n: 1 });
  expect((await sim.plan(scale(2))).forecast).toBeNull();
  expect((await sim.plan({ action: 'delete', pool: 'pool0' })).forecast).toBeNull();
});

test('real, failed and roughly timed operations are no evidence in the sandbox', async () => {
  const sim = clusterOf('aks', [3]);
  const { id } = await sim.perform(sim.ref, scale(4));
  sim.journal.logs.get(id).header.sandbox = null;
  const running = await sim.start(await sim.plan(scale(5)));
  await sim.advance(5);
  await sim.run(sim.engine.operations.stop(running.id, 'suspended'));
  await sim.advance(600);
  const resumed = await sim.run((await sim.run(sim.engine.operations.resume(running.id))).done);
  expect(resumed).toMatchObject({ outcome: 'succeeded', nodes: { source: 'recovered' } });
  sim.control.behave(sim.ref, 'pool0', { failure: { code: 'AllocationFailed', message: 'None left.' } });
  expect((await sim.perform(sim.ref, scale(6))).outcome).toBe('failed');
  expect((await sim.plan(scale(8))).forecast.basis).toBe('look-back');
});

test('a long journal is read in part, and not at all for a plan without a forecaster', async () => {
  const sim = clusterOf('aks', [3]);
  const log = sim.journal.logs.get((await sim.perform(sim.ref, scale(4))).id);
  for (let copy = 0; copy < 2000; copy++)
    sim.journal.logs.set(`0${copy}`, { ...log, header: { ...log.header, id: `0${copy}` } });
  const read = vi.spyOn(sim.journal, 'read');
  expect((await sim.plan(scale(5), { forecaster: undefined })).forecast).toBeNull();
  expect(read).not.toHaveBeenCalled();
  expect((await sim.plan(scale(5))).forecast.n).toBe(10);
  expect(read).toHaveBeenCalledTimes(10);
});

test('a progressive scale counts down across its steps and pauses', async () => {
  const sim = clusterOf('aks', [1]);
  await sim.perform(sim.ref, scale(2));
  const plan = await sim.plan(scale(5), { step: 1, pauseSeconds: 100 });
  const running = await sim.start(plan);
  await sim.advance(250);
  const { outlook } = await sim.view(running);
  expect(outlook.remaining).toBeCloseTo(plan.forecast.seconds - 250, -1);
  expect(plan.forecast.seconds).toBeGreaterThan(320);
});
