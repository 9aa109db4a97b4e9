import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { fold } from '../../../src/core/measure/fold';
import { openOperationJournal } from '../../../src/store/operation-journal';
import {
  accepted,
  AKS,
  cloudWrites,
  expectBounded,
  GKE,
  gkeWith,
  kill,
  recordOf,
  resume,
  scale,
  SETS,
  setsWith,
  start,
  until,
  work,
} from './support';

async function killedOnceAccepted(sim, change) {
  const { id } = await start(sim, AKS, change);
  await until(sim, id, accepted);
  kill(sim);
  return id;
}

it("does not take a later operation's failure for its own once its handle has expired", async () => {
  const sim = work();
  const id = await killedOnceAccepted(sim, scale(4));
  await sim.advance(300);
  sim.control.behave('c', 'work', { failure: { code: 'QuotaExceeded', message: 'No quota.' } });
  sim.control.scale('c', 'work', 40);
  await sim.advance(3600);
  sim.control.inject({ type: 'polling-expired', seconds: 9999 });
  expect((await resume(sim, id)).controlPlane.state).not.toBe('failed');
});

it('does not call itself unfinished when its handle has expired and the pool has moved on', async () => {
  const sim = work();
  const id = await killedOnceAccepted(sim, scale(4));
  await sim.advance(300);
  sim.control.scale('c', 'work', 6);
  await sim.advance(3600);
  sim.control.inject({ type: 'polling-expired', seconds: 9999 });
  const record = await resume(sim, id);
  expectBounded(record.controlPlane, sim.truthOf(record).controlPlane);
});

it('finds a lost answer though the cloud is unreachable at first', async () => {
  const sim = work();
  sim.control.inject({ type: 'answer-lost', service: 'azure' });
  const { id, done } = await start(sim, AKS, scale(4));
  await until(sim, id, () => cloudWrites(sim).length > 0);
  sim.control.inject({ type: 'unreachable', service: 'azure', seconds: 90 });
  const first = await sim.run(done);
  await sim.advance(100);
  const record = first.outcome === 'interrupted' ? await resume(sim, id) : first;
  expect(record.outcome).toBe('succeeded');
  expect(cloudWrites(sim)).toHaveLength(1);
  for (const clock of ['controlPlane', 'nodes']) expectBounded(record[clock], sim.truthOf(record)[clock]);
});

it('folds the same from disk as in memory, however an operation went', async () => {
  const sim = work({ nodes: 'never-ready', affected: 1 });
  sim.control.inject(
    { type: 'throttled', service: 'azure', method: 'write' },
    { type: 'watch-reset', service: 'kubernetes', after: 20 },
  );
  await sim.perform(AKS, scale(4), { timeoutSeconds: 100 });
  sim.control.inject({ type: 'answer-lost', service: 'azure' });
  await sim.perform(AKS, scale(2), { step: 1, pauseSeconds: 1 });
  const overtaken = await start(sim, AKS, scale(5), { timeoutSeconds: 200 });
  await until(sim, overtaken.id, ({ controlPlane }) => controlPlane.state === 'done');
  await sim.run(sim.control.scale('c', 'work', 2).done);
  await sim.run(overtaken.done);
  await sim.perform(AKS, { action: 'autoscale', pool: 'work', bounds: { min: 1, max: 3 } });
  await sim.perform(AKS, { action: 'upgrade', pool: 'work', image: true }, { timeoutSeconds: 20 });

  const home = await mkdtemp(join(tmpdir(), 'poolwatch-'));
  onTestFinished(() => rm(home, { recursive: true }));
  const disk = openOperationJournal(home, expect.unreachable);
  expect(sim.journal.logs.size).toBe(7);
  for (const { header, events } of sim.journal.logs.values()) {
    const writer = await disk.create(header);
    for (const event of events) writer.append(event);
    await writer.close('finished');
    const read = await disk.read(header.id);
    expect(fold(read.header, read.events)).toEqual(fold(header, events));
  }
});

it("knows a scale set's lost operation by its result, once it has finished unseen", async () => {
  const sim = setsWith([{ name: 'work', count: 2 }]);
  sim.control.inject({ type: 'answer-lost', service: 'azure' });
  const { id } = await start(sim, SETS, scale(4));
  await until(sim, id, ({ warnings }) => warnings.length > 0);
  kill(sim);
  await sim.advance(300);
  const record = await resume(sim, id);
  expect(record.outcome).toBe('succeeded');
  expect(cloudWrites(sim)).toHaveLength(1);
  for (const clock of ['controlPlane', 'nodes']) expectBounded(record[clock], sim.truthOf(record)[clock]);
});

it('does not time out because the wall clock was stepped while it was down', async () => {
  const sim = work();
  const id = await killedOnceAccepted(sim, scale(4));
  sim.time.wallOffset += 3600;
  expect((await resume(sim, id)).outcome).toBe('succeeded');
});

it.each([0, 0.2, 0.4, 0.6, 0.8])(
  'adopts a lost operation by its age alone, looking %d s past a whole second',
  async (fraction) => {
    const sim = work();
    await sim.advance(10.5);
    sim.control.inject({ type: 'server-error', path: 'operations/latest' }, { type: 'answer-lost' });
    const { id, done } = await start(sim, AKS, scale(4));
    await until(sim, id, ({ warnings }) => warnings.length > 0);
    await sim.run(sim.engine.operations.stop(id, 'suspended'));
    await done;
    const { events } = sim.journal.logs.get(id);
    expect(events.find(({ type }) => type === 'sending').known).toBeNull();
    events.splice(events.findIndex(({ type }) => type === 'answer-lost') + 1);
    await sim.advance(20 + fraction - sim.time.time);
    expect((await resume(sim, id)).outcome).toBe('succeeded');
  },
);

it('does not read a long log again to show the operation that has just ended', async () => {
  const sim = work();
  const record = await sim.perform(AKS, scale(100));
  const read = vi.spyOn(sim.journal, 'read');
  expect(await recordOf(sim, record.id)).toEqual(record);
  expect(read).not.toHaveBeenCalled();
  expect(await recordOf(sim, record.id, sim.newEngine())).toEqual(record);
});

it("does not time out on a new pool's own taint after sleeping past the deadline", async () => {
  const sim = gkeWith([{ name: 'work', count: 1 }]);
  const change = { action: 'create', pool: 'batch', count: 1, taints: ['dedicated=batch:NoSchedule'] };
  const { id, done } = await start(sim, GKE, change);
  await until(sim, id, accepted);
  sim.clock.suspend(7200);
  expect(await sim.run(done)).toMatchObject({ outcome: 'succeeded', nodes: { state: 'done', ready: 1 } });
});
