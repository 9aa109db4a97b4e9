import { describe, expect, it } from 'vitest';
import { CONTROL_PLANE, expectTrue, PREVIOUS_MINOR, REF, regional } from './simulated';

const versionsOf = (sim, pool) =>
  sim.control.nodes('c', pool).map(({ status }) => status.nodeInfo.kubeletVersion);

describe('both clocks on GKE', () => {
  it.each([
    ['create', { action: 'create', pool: 'new', count: 6, size: 'n2-standard-4' }, 6],
    ['scale up', { action: 'scale', pool: 'web', count: 9 }, 9],
    ['scale down', { action: 'scale', pool: 'old', count: 3 }, 3],
    ['scale to zero', { action: 'scale', pool: 'web', count: 0 }, 0],
    ['delete', { action: 'delete', pool: 'web' }, 0],
    ['surge upgrade', { action: 'upgrade', pool: 'old' }, 6],
    ['upgrade with no surge', { action: 'upgrade', pool: 'old', maxSurge: '0', maxUnavailable: '50%' }, 6],
    ['blue-green upgrade', { action: 'upgrade', pool: 'old', strategy: 'blue-green' }, 6],
    ['image upgrade', { action: 'upgrade', pool: 'stale', image: true }, 3],
  ])('%s', async (_name, change, nodes) => {
    const sim = regional();
    const record = await sim.perform(REF, change);
    expect(record).toMatchObject({
      outcome: 'succeeded',
      controlPlane: { source: 'server' },
      nodes: { expected: nodes },
    });
    expectTrue(sim, record);
    const overrides = 'maxSurge' in change || 'strategy' in change;
    expect(
      sim.writes.filter(({ path, body }) => path.startsWith('/v1/') && (!overrides || body.nodeVersion)),
    ).toHaveLength(1);
    expect(versionsOf(sim, change.pool)).toHaveLength(nodes);
    if (change.action === 'upgrade')
      expect(new Set(versionsOf(sim, change.pool))).toEqual(new Set([`v${CONTROL_PLANE}`]));
  });

  it('names either clock as the bottleneck', async () => {
    const sim = regional();
    sim.control.behave('c', 'web-2', { delays: { settle: 120 } });
    expect((await sim.perform(REF, { action: 'scale', pool: 'web', count: 6 })).bottleneck).toBe('nodes');
    expect((await sim.perform(REF, { action: 'scale', pool: 'web-2', count: 6 })).bottleneck).toBe(
      'control-plane',
    );
  });

  it('times a label update that ends before the first poll, and keeps the other labels', async () => {
    const sim = regional({ labels: { team: 'games' } });
    const record = await sim.perform(REF, { action: 'update' });
    expect(record).toMatchObject({ outcome: 'succeeded', nodes: { state: 'not-applicable' } });
    expectTrue(sim, record, ['controlPlane']);
    expect((await sim.read()).resourceLabels).toEqual({ team: 'games', 'poolwatch-update': 'true' });
    await sim.perform(REF, { action: 'update' });
    expect((await sim.read()).resourceLabels).toEqual({ team: 'games' });
  });

  it('replaces per-zone autoscaling bounds by totals, and turns them off', async () => {
    const autoscaling = { enabled: true, minNodeCount: 1, maxNodeCount: 2, locationPolicy: 'ANY' };
    const sim = regional({ pools: [{ name: 'auto', count: 3, fields: { autoscaling } }] });
    const bounds = async () => (await sim.ask((gke, calls) => gke.pools(calls, REF)))[0].autoscale;
    expect(await bounds()).toEqual({ min: 3, max: 6 });
    expectTrue(
      sim,
      await sim.perform(REF, { action: 'autoscale', pool: 'auto', bounds: { min: 0, max: 10 } }),
      ['controlPlane'],
    );
    expect((await sim.read('/nodePools/auto')).autoscaling).toEqual({
      enabled: true,
      totalMaxNodeCount: 10,
      locationPolicy: 'ANY',
    });
    expect(await bounds()).toEqual({ min: 0, max: 10 });
    await sim.perform(REF, { action: 'autoscale', pool: 'auto', bounds: null });
    expect(await bounds()).toBeNull();
  });

  it('scales in steps', async () => {
    const sim = regional();
    const { steps } = await sim.perform(REF, { action: 'scale', pool: 'web', count: 12 }, { step: 6 });
    expect(sim.writes.map(({ body }) => body.nodeCount)).toEqual([3, 4]);
    expect(steps).toHaveLength(2);
    for (const step of steps) expectTrue(sim, step);
  });

  it('creates at the initial version and upgrades, with no version named', async () => {
    const sim = regional();
    await sim.perform(REF, { action: 'create', pool: 'bench', count: 1, zones: ['b'], version: 'initial' });
    expect(versionsOf(sim, 'bench')).toEqual([`v${PREVIOUS_MINOR}`]);
    await sim.perform(REF, { action: 'upgrade', pool: 'bench' });
    expect(versionsOf(sim, 'bench')).toEqual([`v${CONTROL_PLANE}`]);
  });

  it('names the budget that blocks an upgrade', async () => {
    const sim = regional({
      pods: [{ app: 'db', count: 6, pool: 'old' }],
      budgets: [{ name: 'db-budget', app: 'db', maxUnavailable: 0 }],
    });
    const record = await sim.perform(
      REF,
      { action: 'upgrade', pool: 'old' },
      { timeoutSeconds: 400, force: true },
    );
    expect(record.controlPlane.error.message).toContain('0 of 6 nodes done');
    expect(record.nodes.error.message).toContain('db-budget');
  });

  it('reports DONE with an error as a failure, with its time', async () => {
    const sim = regional();
    sim.control.behave('c', 'web', {
      failure: { code: 'GCE_STOCKOUT', message: 'The zone is out of e2-medium.' },
    });
    const record = await sim.perform(REF, { action: 'scale', pool: 'web', count: 6 });
    expect(record).toMatchObject({
      outcome: 'failed',
      controlPlane: { state: 'failed', error: { code: 'GCE_STOCKOUT' } },
    });
    expectTrue(sim, record, ['controlPlane']);
  });
});

describe('cancelling on GKE', () => {
  it.each(['surge', 'blue-green'])('stops a %s upgrade, which can then be finished', async (strategy) => {
    const sim = regional();
    const { id, done } = await sim.start({ action: 'upgrade', pool: 'old', strategy });
    await sim.advance(150);
    await sim.run(sim.engine.operations.cancel(id));
    const record = await sim.run(done);
    expect(record.outcome).toBe('cancelled');
    expectTrue(sim, record, ['controlPlane']);
    await sim.advance(150);
    expect((await sim.perform(REF, { action: 'upgrade', pool: 'old' })).outcome).toBe('succeeded');
    expect(versionsOf(sim, 'old')).toEqual(Array(6).fill(`v${CONTROL_PLANE}`));
  });

  it('says that a scale cannot be cancelled, sends nothing, and goes on timing it', async () => {
    const sim = regional();
    const { id, done } = await sim.start({ action: 'scale', pool: 'web', count: 6 });
    await sim.advance(10);
    await expect(sim.run(sim.engine.operations.cancel(id))).rejects.toThrow(
      "GKE can cancel only a pool's upgrade",
    );
    expect((await sim.run(done)).outcome).toBe('succeeded');
    expect(sim.writes).toHaveLength(1);
  });
});
