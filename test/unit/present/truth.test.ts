import { describe, expect, it } from 'vitest';
import { readPools } from '../../../src/app/pools';
import { painter, spansOf } from '../../../src/cli/terminal/text';
import { drawOperation } from '../../../src/cli/views/operation';
import { drawDetails } from '../../../src/cli/views/operation-details';
import { drawPools } from '../../../src/cli/views/pools';
import { drawResults } from '../../../src/cli/views/run';
import { endedView } from '../../../src/cli/watching';
import { toCsv } from '../../../src/formats/exports/csv';
import { toJunit } from '../../../src/formats/exports/junit';
import { toMarkdown } from '../../../src/formats/exports/markdown';
import { toOpenMetrics } from '../../../src/formats/exports/openmetrics';
import { toPkb } from '../../../src/formats/exports/pkb';
import { toTelescope } from '../../../src/formats/exports/telescope';
import { nodeTimelines } from '../../../src/present/timeline';
import { verdictOf } from '../../../src/present/verdict';
import { clockFace } from '../../../webview/timing/clock-face';
import {
  accepted,
  AKS,
  aksWith,
  karpenterWith,
  KARPENTER,
  recorded,
  recordOf,
  resume,
  scale,
  SETS,
  setsWith,
  start,
  until,
  work,
} from '../operations/support';
import { AKS as DEMO_AKS, recordOf as madeRecord, simulateRuns } from '../scenarios/fixtures';

const text = (lines) => lines.map(painter(false)).join('\n');
const drawn = (record, width = Infinity) => [
  ...drawOperation(endedView(record), width),
  ...drawDetails(record, width),
];
const inRed = (lines) => lines.flatMap(spansOf).filter(({ tone }) => tone === 'bad');
const names = (sim, cluster = 'c') => sim.control.nodes(cluster, 'work').map(({ metadata }) => metadata.name);

describe('a node that stays', () => {
  it('does not wait for its removal after the cloud has failed', async () => {
    const failure = { code: 'InternalError', message: 'It broke.', machines: 1 };
    const sim = setsWith([{ name: 'work', count: 3, behaviour: { failure } }]);
    const record = await sim.perform(SETS, scale(1));
    expect([record.outcome, names(sim, 'k').length]).toEqual(['failed', 2]);
    expect(text(drawn(record))).not.toContain('its removal');
    const gone = nodeTimelines(record).filter(({ end }) => end?.as === 'gone');
    expect(gone).toHaveLength(1);
  });

  it('is not taken for one that leaves because it was cordoned before', async () => {
    const sim = aksWith([{ name: 'work', count: 3 }]);
    const [kept] = names(sim);
    sim.control.cordon('c', kept);
    const { id, done } = await start(sim, AKS, scale(2));
    await until(sim, id, accepted);
    const records = [await recordOf(sim, id), await sim.run(done)];
    expect(names(sim)).toContain(kept);
    for (const record of records) expect(text(drawn(record))).not.toContain(kept);
  });

  it('is not said to be cordoned once someone else has uncordoned it', async () => {
    const sim = setsWith([{ name: 'work', count: 3 }], {
      pods: [
        { app: 'ledger', count: 3, pool: 'work' },
        { app: 'ledger', cpus: 999 },
      ],
      budgets: [{ name: 'keep', app: 'ledger', minAvailable: 3 }],
    });
    const { id, done } = await start(sim, SETS, scale(1));
    await until(sim, id, ({ progress }) => progress !== null);
    sim.control.inject({ type: 'forbidden', service: 'kubernetes', method: 'PATCH', seconds: 9999 });
    await sim.run(sim.engine.operations.stop(id));
    const [first, second] = sim.control.cordoned('k');
    const stuck = ({ warnings }) =>
      warnings.flatMap((line) => /^Could not uncordon (.*?)\. /.exec(line)?.[1] ?? []);
    expect(stuck(await done)).toEqual([expect.stringContaining(first)]);
    sim.control.cordon('k', first, false);
    expect(stuck(await resume(sim, id))).toEqual([second]);
    sim.control.cordon('k', second, false);
    expect(stuck(await resume(sim, id))).toEqual([]);
  });
});

it("does not wait for a cloud that has finished a stepped scale's step", async () => {
  const sim = work({ delays: { register: 200 } });
  const { id, done } = await start(sim, AKS, scale(4), { step: 1 });
  await until(sim, id, ({ steps }) => steps?.[0]?.controlPlane.state === 'done');
  const view = await sim.engine.operations.view(id);
  expect(verdictOf(view.record)).toBe('Azure has finished; waiting for the nodes to be Ready.');
  expect(text(drawOperation(view, Infinity))).toMatch(/^Control plane .* step 1 done$/m);
  await sim.run(sim.engine.operations.stop(id));
  expect(verdictOf(await done)).toBe(
    'Azure had finished, but Poolwatch stopped watching before the nodes were Ready.',
  );
});

it('shows a cancelled upgrade as no error, with no node waiting for its turn', async () => {
  const sim = aksWith([{ name: 'work', count: 3 }]);
  const { id, done } = await start(sim, AKS, { action: 'upgrade', pool: 'work', image: true });
  await until(sim, id, accepted);
  await sim.advance(10);
  await sim.run(sim.engine.operations.cancel(id));
  const record = await sim.run(done);
  expect(record.outcome).toBe('cancelled');
  expect(text(drawn(record))).toContain(record.controlPlane.error.message);
  expect(inRed(drawn(record, 100))).toEqual([]);
  expect(text(drawn(record))).not.toContain('its turn to be upgraded');
});

describe('a run', () => {
  const scenario = `cluster: ${DEMO_AKS}\nsteps: [create, scale: {count: 3}, delete]`;
  const creating = async (sim) => {
    const running = await sim.start(scenario);
    await sim.advance(20);
    return running;
  };

  it.each([
    ['suspended', (sim, id) => sim.run(sim.runs.suspend(id)).then(() => sim.runs)],
    ['killed', (sim) => (sim.kill(), sim.newProcess())],
  ])('that was %s leaves the idle hours out of its duration and its timeline', async (_, interrupt) => {
    const whole = await simulateRuns().complete(scenario);
    const sim = simulateRuns();
    const { id } = await creating(sim);
    const runs = await interrupt(sim, id);
    await sim.advance(4 * 3600);
    const view = await sim.run(runs.resume(id).then(({ done }) => done));
    expect(view.status).toBe('succeeded');
    expect(Math.abs(view.elapsed - whole.elapsed)).toBeLessThan(60);
    const [create, grow] = view.rows;
    expect(grow.startAt).toBeGreaterThanOrEqual(create.startAt + create.controlPlane.seconds);
    expect(grow.startAt).toBeLessThan(view.elapsed);
  });

  it('that the user stopped is no error', async () => {
    const sim = simulateRuns();
    const { id, done } = await creating(sim);
    await sim.run(sim.runs.stop(id));
    const lines = drawResults(await done, { id, operations: [] }, 100);
    expect(text(lines)).toContain('The run was stopped');
    expect(inRed(lines)).toEqual([]);
  });
});

describe('what an outage hid', () => {
  it('is never the middle of its bounds, in a view or an export', () => {
    const hidden = { state: 'done', seconds: 304, low: 0, high: 608, source: 'recovered' };
    const made = madeRecord();
    const record = { ...made, nodes: { ...made.nodes, ...hidden }, bottleneck: 'too-close' };
    const results = { id: record.id, operations: [record] };
    const exports = [toCsv, toJunit, toMarkdown, toOpenMetrics, toPkb, toTelescope].map((write) =>
      write(results),
    );
    for (const form of [text(drawn(record, 100)), ...exports]) expect(form).not.toMatch(/\b304\b|5 min 4/);
    expect(toOpenMetrics(results)).toMatch(/duration_high_seconds{.*"nodes"} 608$/m);
    expect(text(drawn(record, 100))).toMatch(/at most 10 min 8 s +╌+/);
    expect(clockFace(endedView(record), 'nodes')).toMatchObject({ qualifier: 'at most', seconds: 608 });
  });

  it('dates no removal, and counts the nodes where they were found', async () => {
    const sim = aksWith([{ name: 'work', count: 3 }]);
    const [record] = await recorded(sim, AKS, async () => {
      sim.control.scale('c', 'work', 2);
      await sim.advance(8);
      sim.control.inject({ type: 'unreachable', service: 'kubernetes', seconds: 200 });
      await sim.advance(260);
    });
    expect(record.nodes).toMatchObject({ state: 'done', source: 'recovered' });
    expect(record.nodeTimings.map(({ stage, removed }) => [stage, removed])).toEqual([
      ['removed', undefined],
    ]);
    expect(record.readyOverTime.map(({ seconds }) => seconds)).not.toContain(record.nodes.seconds);
    expect(nodeTimelines(record)).toMatchObject([{ stage: 'Removed', end: null }]);
  });
});

it.each([
  ['AKS', AKS, aksWith],
  ['Karpenter', KARPENTER, (pools) => karpenterWith(pools.map((pool) => ({ ...pool, replicas: 1 })))],
])('does not call a pool on %s fine whose nodes register but are never Ready', async (_, cluster, world) => {
  const sim = world([
    { name: 'work', count: 1, behaviour: { nodes: 'never-ready' } },
    { name: 'good', count: 1 },
  ]);
  await sim.perform(cluster, scale(2), { timeoutSeconds: 300 });
  const user = { wait: (_title, read) => read(new AbortController().signal), warn: () => {} };
  const { pools } = await sim.run(readPools(sim.engine, { cluster, options: {} }, user));
  const health = Object.fromEntries(pools.map((pool) => [pool.name, pool.health]));
  expect(health).toMatchObject({ work: { status: 'True', reason: 'NodesNotReady' } });
  const shown = text(drawPools(pools, Infinity));
  expect(shown).toMatch(/^work .* 1\/2 +nodes not Ready/m);
  expect(shown).toMatch(/work has nodes that registered but are not Ready: [^]*- Network plugin: /);
  expect(shown).toMatch(/^good .* 1\/1 +ok/m);
  expect(shown).not.toMatch(/True|Succeeded|AUTOSCALE/);
});
