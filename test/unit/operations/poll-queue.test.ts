import { expect, it } from 'vitest';
import { SUBSCRIPTION } from '../../../src/sandbox/azure/seeds';
import { simulate } from '../../support/simulation';

const REF = `aks:${SUBSCRIPTION}/rg/fleet`;

function crowd(count) {
  const pools = Array.from({ length: count }, (_, index) => ({
    name: `pool${index}`,
    count: 1,
    mode: index === 0 ? 'System' : 'User',
  }));
  const behaviour = { delays: { provision: [150, 200], settle: [2, 10] } };
  const clusters = [{ cloud: 'aks', group: 'rg', name: 'fleet', pools, behaviour }];
  const sim = simulate({ keep: 10_000, clusters }, { versionProbes: false });
  const start = async ({ name }) =>
    sim.engine.operations.start(await sim.engine.plan(REF, { action: 'scale', pool: name, count: 2 }));
  const starting = sim.run(Promise.all(pools.map(start)));
  const polls = () => sim.sandbox.log.charged['aks-status'];
  return {
    sim,
    starting,
    polls,
    ended: async () => sim.run(Promise.all((await starting).map(({ done }) => done))),
  };
}

async function lateness(sim, record) {
  const { events } = await sim.journal.read(record.id);
  const known = events.findLast(({ type }) => type === 'polled').at.wall;
  return known - Date.parse(record.startedAt) / 1000 - sim.truthOf(record).controlPlane;
}

it('knows within 5 s that each of many operations has ended, with few polls', async () => {
  const { sim, ended, polls } = crowd(20);
  for (const record of await ended()) {
    expect(await lateness(sim, record)).toBeLessThan(5);
    expect(record.controlPlane.seconds).toBeCloseTo(sim.truthOf(record).controlPlane, 1);
  }
  expect(polls()).toBeLessThan(150);
  expect(sim.sandbox.log.counts.throttled).toBe(0);
});

it('polls each in its turn while the cluster cannot be read', async () => {
  const { sim, starting, ended } = crowd(5);
  await starting;
  await sim.advance(30);
  const provider = await sim.run(sim.engine.services.provider(REF));
  provider.changingPools = () => Promise.reject(new Error('No answer.'));
  for (const record of await ended()) {
    expect(record.outcome).toBe('succeeded');
    expect(await lateness(sim, record)).toBeLessThan(10);
  }
});
