import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { LiveCluster } from '../../../src/app/live/live-cluster';
import { membersOf } from '../../../src/app/live/members';
import { SUBSCRIPTION } from '../../../src/sandbox/azure/seeds';
import { simulate } from '../../support/simulation';

describe('a cluster in the tree', () => {
  let sim, live, errors;

  /** Moves the editor's timers and the simulated clouds together. */
  async function pass(seconds) {
    for (let second = 0; second < seconds; second++) {
      await vi.advanceTimersByTimeAsync(1000);
      await sim.advance(1);
    }
  }
  const web = () =>
    live.overview(
      live.reading,
      live.reading.pools.find(({ name }) => name === 'web'),
    );

  beforeEach(async () => {
    errors = [];
    sim = simulate({
      clusters: [{ cloud: 'aks', name: 'c', group: 'rg', pools: [{ name: 'web', count: 2 }] }],
    });
    live = new LiveCluster(
      sim.engine,
      `aks:${SUBSCRIPTION}/rg/c`,
      () => {},
      (error) => errors.push(error),
    );
    await sim.run(sim.engine.plan(live.ref, { action: 'scale', pool: 'web', count: 9 }));
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
    live.setInSight(true);
    await pass(5);
  });

  afterEach(() => {
    live.setInSight(false);
    vi.useRealTimers();
    expect(errors).toEqual([]);
  });

  it("follows another tool's change", async () => {
    expect(web()).toMatchObject({ desired: 2, ready: 2 });
    sim.control.scale('c', 'web', 4);
    await pass(200);
    expect(web()).toMatchObject({ desired: 4, ready: 4 });
  });

  it("counts a pool again when one of its nodes changes, and not for another pool's", async () => {
    const nameIn = (pool) => sim.control.nodes('c', pool)[0].metadata.name;
    const before = web();
    sim.control.cordon('c', nameIn('system'));
    await pass(2);
    expect(web()).toBe(before);
    sim.control.cordon('c', nameIn('web'));
    await pass(2);
    expect(web().ready).toBe(1);
  });

  it('reads the cloud about once a minute, and makes no request once it is out of sight', async () => {
    const poolLists = () => sim.sandbox.log.requests.filter(({ path }) => /agentPools$/i.test(path)).length;
    const before = poolLists();
    await pass(300);
    expect(poolLists() - before).toBeGreaterThanOrEqual(4);
    expect(poolLists() - before).toBeLessThanOrEqual(5);

    live.setInSight(false);
    await pass(30);
    const { requests } = sim.sandbox.log.counts;
    await pass(600);
    expect(sim.sandbox.log.counts.requests).toBe(requests);
  });

  it('never makes an operation wait, however much it reads', async () => {
    for (let reading = 0; reading < 100; reading++) {
      void live.detailsOf(live.reading, { ...live.reading.pools[0], name: `pool${reading}` });
    }
    await pass(10);
    const { clock } = sim.engine.services;
    const asked = clock.now().mono;
    await sim.run(sim.engine.plan(live.ref, { action: 'scale', pool: 'web', count: 9 }));
    expect(clock.now().mono - asked).toBeLessThan(1);
  });

  it("gives a pool's rows without waiting for machines that are slow to be listed", async () => {
    const { reading } = live;
    vi.spyOn(reading.provider, 'machines').mockReturnValue(new Promise(() => {}));
    const pool = reading.pools.find(({ name }) => name === 'web');
    const members = membersOf(live, reading, pool);
    await pass(3);
    expect((await members).members).toHaveLength(2);
  });

  it('shows the machines before they are dated, and dates them seldom', async () => {
    const { reading } = live;
    const pool = reading.pools.find(({ name }) => name === 'web');
    const stray = { id: 'x', name: 'stray', providerId: null, condition: 'running', size: null };
    vi.spyOn(reading.provider, 'machines').mockResolvedValue([stray]);
    let answer;
    const dating = vi
      .spyOn(reading.provider, 'dateMachines')
      .mockReturnValue(new Promise((resolve) => (answer = resolve)));
    expect((await live.detailsOf(reading, pool)).machines).toEqual([stray]);
    await pass(1);
    const clock = { date: 'Mon, 05 Jan 2026 11:00:00 GMT' };
    answer([{ clock, machines: [{ ...stray, requested: Date.parse(clock.date) / 1000 - 3600 }] }]);
    await pass(1);
    expect(web().health.reason).toBe('RegistrationOverdue');
    await live.detailsOf(reading, { ...pool });
    await pass(1);
    expect(dating).toHaveBeenCalledOnce();
  });

  it('keeps its rows through a failed read, and recovers', async () => {
    sim.control.inject({ type: 'forbidden', path: 'agentPools', seconds: 70 });
    await pass(65);
    expect(live.problem.kind).toBe('forbidden');
    expect(web().ready).toBe(2);
    await pass(65);
    expect(live.problem).toBeUndefined();
  });
});
