import { expect, it } from 'vitest';
import { AKS, aksWith, cloudWrites, scale, start, summary, until } from './support';

/** A stepped scale in whose first pause `meanwhile` happens. */
async function stepped(from, to, meanwhile) {
  const sim = aksWith([{ name: 'work', count: from, spot: true }]);
  const { id, done } = await start(sim, AKS, scale(to), { step: 1, pauseSeconds: 240 });
  await until(sim, id, ({ phase }) => phase === 'pausing');
  meanwhile(sim);
  const record = await sim.run(done);
  await sim.advance(300);
  return { sim, record, nodes: sim.control.nodes('c', 'work').length };
}

const evicting =
  (...places) =>
  (sim) => {
    const nodes = sim.control.nodes('c', 'work');
    for (const place of places) sim.control.evict('c', nodes.at(place).metadata.name, { lingers: 30 });
  };

it('goes on with a stepped scale-up after an eviction', async () => {
  const { record, nodes } = await stepped(2, 4, evicting(0));
  expect(record.steps.map(summary)).toEqual(['scale 2>3 succeeded', 'scale 2>4 succeeded']);
  expect([record.outcome, nodes]).toEqual(['succeeded', 4]);
  expect(record.warnings).toContain('The count fell from 3 to 2 with no operation, as by an eviction.');
});

it.each([0, -1])(
  'leaves out the step of a scale-down that the eviction of node %i has made',
  async (place) => {
    const { record, nodes } = await stepped(5, 2, evicting(place));
    expect(record.steps.map(summary)).toEqual(['scale 5>4 succeeded', 'scale 3>2 succeeded']);
    expect(record).toMatchObject({ outcome: 'succeeded', plannedSteps: [4, 2], nodes: { state: 'done' } });
    expect(nodes).toBe(2);
  },
);

it('sends nothing more when evictions have finished a scale-down', async () => {
  const { sim, record, nodes } = await stepped(4, 2, evicting(0));
  expect(record).toMatchObject({ outcome: 'succeeded', plannedSteps: [3], controlPlane: { state: 'done' } });
  expect([cloudWrites(sim).length, nodes]).toEqual([1, 2]);
});

it('still stops when someone has lowered the count', async () => {
  const { record, nodes } = await stepped(2, 4, (sim) => sim.control.scale('c', 'work', 1));
  expect([record.outcome, record.controlPlane.error.code, nodes]).toEqual(['failed', 'PoolChanged', 1]);
});
