import { expect, it } from 'vitest';
import {
  accepted,
  AKS,
  cloudWrites,
  expectBounded,
  GKE,
  gkeWith,
  health,
  kill,
  recordOf,
  resume,
  scale,
  start,
  until,
  work,
} from './support';

it('times out both clocks on a short timeout, promptly, and sends the change once', async () => {
  const sim = work();
  const record = await sim.perform(AKS, scale(4), { timeoutSeconds: 3 });
  expect(record).toMatchObject({
    outcome: 'failed',
    bottleneck: 'unknown',
    controlPlane: { state: 'timed-out' },
    nodes: { state: 'timed-out' },
  });
  expect(sim.time.time).toBeLessThan(10);
  expect(cloudWrites(sim)).toHaveLength(1);
});

it('watches the nodes for two more minutes at most after the control plane fails', async () => {
  const sim = work({ failure: { code: 'QuotaExceeded', message: 'No quota.' } });
  const record = await sim.perform(AKS, scale(4));
  expect(record).toMatchObject({ outcome: 'failed', controlPlane: { error: { code: 'QuotaExceeded' } } });
  expect(sim.time.time - record.controlPlane.seconds).toBeLessThan(130);
  expect(await health(sim)).toMatchObject({ status: 'False', reason: 'QuotaExceeded' });
});

it('makes the node clock unavailable when Kubernetes goes away for good, and keeps the other', async () => {
  const sim = work();
  sim.control.inject({ type: 'unreachable', service: 'kubernetes', after: 10, seconds: 9999 });
  const record = await sim.perform(AKS, scale(4), { timeoutSeconds: 120 });
  expect(record).toMatchObject({
    outcome: 'succeeded',
    bottleneck: 'unknown',
    controlPlane: { state: 'done' },
    nodes: { state: 'unavailable' },
  });
  expect((await health(sim)).status).toBe('Unknown');
});

it('claims no more than it saw of a control plane that could not be polled until the deadline', async () => {
  const sim = work();
  sim.control.inject({ type: 'unreachable', service: 'azure', after: 10, seconds: 9999 });
  const record = await sim.perform(AKS, scale(4), { timeoutSeconds: 200 });
  expectBounded(record.controlPlane, sim.truthOf(record).controlPlane);
  expect(record.controlPlane.error?.message ?? '').not.toMatch(/had not finished/);
});

it('keeps its deadline when a poll is told to come back in an hour', async () => {
  const sim = work();
  sim.control.inject({ type: 'throttled', service: 'azure', after: 10, retryAfterSeconds: 3600 });
  await sim.perform(AKS, scale(4), { timeoutSeconds: 120 });
  expect(sim.time.time).toBeLessThan(300);
});

it('does not make a second change wait unawares behind an hour of throttling', async () => {
  const sim = work();
  sim.control.inject({ type: 'throttled', service: 'azure', method: 'write', retryAfterSeconds: 3600 });
  expect((await sim.perform(AKS, scale(4), { timeoutSeconds: 120 })).outcome).toBe('failed');
  await sim.perform(AKS, scale(4), { timeoutSeconds: 120 });
  expect(sim.time.time).toBeLessThan(400);
});

it('stays resumable when it is resumed after its deadline with an expired sign-in', async () => {
  const sim = work();
  const { id } = await start(sim, AKS, scale(4), { timeoutSeconds: 300 });
  await until(sim, id, accepted);
  kill(sim);
  await sim.advance(3600);
  sim.control.inject({ type: 'token-expired', seconds: 600 });
  const engine = sim.newEngine();
  await resume(sim, id, engine);
  expect((await recordOf(sim, id, engine)).outcome).toBe('interrupted');
  sim.control.clearFaults();
  expect((await resume(sim, id)).outcome).toBe('succeeded');
});

it('ends a resumed operation whose nodes are done without waiting long for Kubernetes', async () => {
  const sim = work({ delays: { settle: 90 } });
  const { id } = await start(sim, AKS, scale(4));
  await until(sim, id, ({ nodes }) => nodes.state === 'done');
  kill(sim);
  sim.control.inject({ type: 'unreachable', service: 'kubernetes', seconds: 9999 });
  expect((await resume(sim, id)).outcome).toBe('succeeded');
  expect(sim.time.time).toBeLessThan(300);
});

it('does not blame registration when the pool was scaled back before the resume', async () => {
  const sim = work();
  const { id } = await start(sim, AKS, scale(4));
  await until(sim, id, accepted);
  kill(sim);
  await sim.advance(600);
  sim.control.scale('c', 'work', 2);
  await sim.advance(3600);
  const record = await resume(sim, id);
  expect.soft((await health(sim)).status).not.toBe('False');
  expect.soft(record.nodes.error?.message ?? '').not.toMatch(/never registered/);
  expectBounded(record.nodes, sim.truthOf(record).nodes);
});

it("does not adopt someone else's scale, an hour later, for a request that never arrived", async () => {
  const sim = work();
  sim.control.inject({ type: 'reset', service: 'azure', method: 'write' });
  const { id } = await start(sim, AKS, scale(4));
  await until(sim, id, ({ warnings }) => warnings.length > 0);
  kill(sim);
  await sim.advance(3600);
  sim.control.scale('c', 'work', 7);
  await sim.advance(200);
  expect(await resume(sim, id)).toMatchObject({ outcome: 'interrupted', operationId: null });
});

it('lets the changes that wait on one busy cluster take turns asking', async () => {
  const pools = Array.from({ length: 30 }, (_, index) => ({ name: `pool-${index}`, count: 1 }));
  const sim = gkeWith(pools);
  const scaleUp = async ({ name }) => {
    const plan = await sim.engine.plan(GKE, { action: 'scale', pool: name, count: 2 });
    return (await sim.engine.operations.start(plan)).done;
  };
  const records = await sim.run(Promise.all(pools.map(scaleUp)));
  expect(records.map(({ outcome }) => outcome)).toEqual(pools.map(() => 'succeeded'));
  expect(cloudWrites(sim).length).toBeLessThanOrEqual(pools.length + 10 + sim.time.time / 4);
});
