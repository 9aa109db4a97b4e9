import { describe, expect, it } from 'vitest';
import { asAnotherTool, CLOUDS, expectBounded, recorded, scale, start, summary } from './support';

describe.each(CLOUDS)('a recording of %s, after an earlier operation', (_, ref, world) => {
  const autoscaled = () => world({ autoscale: { min: 1, max: 9 } });
  const upgrade = { action: 'upgrade', pool: 'old' };
  const createOld = (sim) =>
    sim.perform(ref, { action: 'create', pool: 'old', like: 'work', count: 2, version: 'initial' });

  it('times a scale whose counts are those of the last one in the journal', async () => {
    const sim = autoscaled();
    await recorded(sim, ref, () => sim.control.autoscale('c', 'work', 4));
    sim.control.autoscale('c', 'work', 2);
    await sim.advance(600);
    let truth;
    const records = await recorded(sim, ref, () => void (truth = sim.control.autoscale('c', 'work', 4)));
    expect(records.map(summary)).toEqual(['scale 2>4 succeeded']);
    expectBounded(records[0].nodes, truth.nodesMet - truth.started);
  });

  it("times each of an autoscaler's changes when one follows another at once", async () => {
    const sim = autoscaled();
    const truths = [];
    const records = await recorded(sim, ref, async () => {
      for (const count of [3, 2, 4, 3]) {
        truths.push(sim.control.autoscale('c', 'work', count));
        while (truths.at(-1).nodesMet === null) await sim.advance(0.2);
      }
    });
    expect(records.map(({ from, to }) => `${from}>${to}`)).toEqual(['2>3', '3>2', '2>4', '4>3']);
    for (const [index, { nodes }] of records.entries()) {
      expect(nodes.state).toBe('done');
      expect(nodes.high - nodes.low).toBeLessThan(25);
      expectBounded(nodes, truths[index].nodesMet - truths[index].started);
    }
  });

  it("leaves alone the nodes of Poolwatch's own scale that nobody watches any more", async () => {
    const sim = world();
    const records = await recorded(sim, ref, async () => {
      const { id } = await start(sim, ref, scale(4));
      await sim.advance(15);
      await sim.run(sim.engine.operations.stop(id));
      await sim.advance(100);
    });
    expect(records.map(summary)).toEqual([]);
  });

  it("leaves alone the nodes that come after Poolwatch's own scale has timed out", async () => {
    const sim = world({ behaviour: { delays: { register: 200 } } });
    const records = await recorded(sim, ref, async () => {
      await sim.perform(ref, scale(4), { timeoutSeconds: 100 });
      await sim.advance(200);
    });
    expect(records.map(summary)).toEqual([]);
  });

  it.each([[[4]], [[4, 6]]])(
    "leaves alone Poolwatch's own scales to %j that it slept through",
    async (counts) => {
      const sim = world();
      const records = await recorded(sim, ref, async ({ clock }) => {
        const { done } = await start(sim, ref, scale(counts[0]));
        if (counts.length === 1) await sim.advance(15);
        clock.suspend(300);
        await sim.run(done);
        for (const count of counts.slice(1)) await sim.perform(ref, scale(count));
        await sim.advance(300);
      });
      expect(records.map(summary)).toEqual([]);
    },
  );

  it("leaves alone the surge of Poolwatch's own cancelled upgrade", async () => {
    const sim = world();
    await createOld(sim);
    const records = await recorded(sim, ref, async () => {
      const { id, done } = await start(sim, ref, upgrade);
      await sim.advance(12);
      await sim.run(sim.engine.operations.cancel(id));
      await sim.run(done);
      await sim.advance(60);
    });
    expect(records.map(summary)).toEqual([]);
  });

  it("does not take the surge of another tool's upgrade for the pool's count", async () => {
    const sim = world();
    asAnotherTool(sim);
    await createOld(sim);
    const records = await recorded(sim, ref, () => sim.perform(ref, upgrade), { timeoutSeconds: 900 });
    expect(records.map(summary)).toEqual(['upgrade 2>2 succeeded']);
  });
});
