import { describe, expect, it } from 'vitest';
import { painter } from '../../../src/cli/terminal/text';
import { drawStartup } from '../../../src/cli/views/startup';
import { startupHtml } from '../../../src/formats/startup/html';
import { startupMarkdown } from '../../../src/formats/startup/markdown';
import { startupHeadline } from '../../../src/present/startup/sentences';
import { inGroups, startupView } from '../../../src/present/startup/view';
import { claim, DAY, event, HOUR, known, lastNight, lookAt, node, pod, route, ZERO } from './objects';

const clockAt = (seconds) => ({
  date: new Date((ZERO + seconds) * 1000).toUTCString(),
  wall: ZERO + seconds + 0.5,
});
const waited = (name, on, created) => pod(name, { on, created, scheduled: 11, started: 18 });

function terminal(result) {
  return drawStartup(startupView(result, 5), 140).map(painter(false)).join('\n');
}

const everyForm = (result) => [
  terminal(result),
  ...[startupMarkdown, startupHtml].map((write) => write(startupView(result, 5))),
];

describe('a start that has not finished', () => {
  const never = (name, seen) => node(name, { pool: 'broken', status: 'False', ready: 0, seen });

  it('takes at least its age, and leads', () => {
    const result = lookAt([node('a', { ready: 600 }), never('b1', 2 * HOUR), never('b2', 2 * HOUR)]);
    expect(result.pools).toMatchObject([
      {
        name: 'broken',
        timed: 0,
        seconds: 7200,
        atLeast: true,
        slowest: { from: 'registered', to: 'ready' },
      },
      { name: 'work', timed: 1, seconds: 600, atLeast: false, unfinished: null },
    ]);
    expect(startupHeadline(result)).toMatch(
      /^In broken, 2 nodes have not finished starting: the longest takes at least 2 h\./,
    );
    expect(startupHeadline(result)).not.toContain('work');
    for (const form of everyForm(result)) {
      expect(form).toContain('broken: 2 still starting, at least 2 h');
      expect(form).toContain('1 of 3 nodes timed. 2 still starting.');
    }
  });

  it('is one that still has its start-up taint', () => {
    const taints = [{ key: 'node.cilium.io/agent-not-ready', effect: 'NoSchedule' }];
    expect(lookAt([node('n', { taints, seen: 600 })]).nodes).toMatchObject([
      { seconds: 600, unfinished: { from: 'ready', to: 'schedulable', seconds: 580 } },
    ]);
    expect(lookAt([node('n', { taints, seen: 90 * DAY })]).pools).toMatchObject([
      { seconds: 20, unfinished: null },
    ]);
  });

  it('is not a node that went down later', () => {
    expect(lookAt([node('n', { ready: 5 * DAY, status: 'Unknown' })]).pools[0].unfinished).toBeNull();
  });

  it('leaves the typical time and the sentence alone while it is on time', () => {
    const result = lookAt([node('a', { pool: 'broken', created: -HOUR, seen: 5 }), never('b', 5)]);
    expect(result.pools).toMatchObject([
      { seconds: 20, atLeast: false, unfinished: { n: 1, overdue: false } },
    ]);
    expect(startupHeadline(result)).toMatch(/^In broken, new nodes spend 20 s/);
  });

  it('is a NodeClaim with no Node', () => {
    const result = lookAt([claim('c', { created: 0 })], { pool: 'work', facts: { clock: clockAt(600) } });
    expect(result.pools).toMatchObject([{ name: 'work', nodes: 0, seconds: 600, atLeast: true }]);
    expect(result.warnings).toEqual([]);
  });
});

it.for([
  ['is not measured', { measured: false }, -45],
  ['puts it before the request', {}, -135],
])("has no boot time where the kubelet's clock %s", ([, options, booted]) => {
  const clock = clockAt(600);
  const machine = {
    name: 'n',
    providerId: 'cloud:///n',
    requested: ZERO - 80,
    launched: null,
    booted: ZERO + booted,
  };
  const facts = { clock, machines: [{ pool: 'work', clock, machines: [machine] }] };
  expect(known(lookAt([node('n', options)], { facts }))).toEqual({
    requested: -80,
    registered: 0,
    ready: 20,
  });
});

describe('pools that know different spans', () => {
  const result = lookAt([
    node('a', { pool: 'slowcni', ready: 70 }),
    node('b', { pool: 'quick', ready: 10 }),
    waited('p', 'b', -55),
  ]);

  it('are compared on the one that they share, and say so', () => {
    expect(result.pools.map(({ name, seconds, sharedSeconds }) => [name, seconds, sharedSeconds])).toEqual([
      ['slowcni', 70, 70],
      ['quick', 73, 10],
    ]);
    expect(startupHeadline(result)).toMatch(
      /^In slowcni, the slowest pool, new nodes spend 70 s .* Check the network/,
    );
    for (const form of everyForm(result))
      expect(form).toMatch(
        /pending → serving[^]*slowcni is the slowest by its time from registered to ready/,
      );
  });

  it('stand apart, so that no total is listed above a larger one of its own span', () => {
    const mixed = lookAt([
      node('a', { pool: 'slow', ready: 10 }),
      waited('p', 'a', -600),
      node('b', { pool: 'system', ready: 40 }),
      node('c', { pool: 'quick', ready: 10 }),
      waited('q', 'c', -55),
    ]);
    const { pools, overview, ranking } = startupView(mixed, 5);
    expect(inGroups(pools).map(([group, own]) => [group, own.map(({ bar }) => bar.seconds)])).toEqual([
      ['From a pending pod to a Ready pod', [618, 73]],
      ["From the node's registration to a Ready node", [40]],
    ]);
    expect(overview.rows.map(([name]) => name)).toEqual(['slow', 'quick', 'system']);
    expect([pools[0].longest, ranking]).toEqual([
      'Waiting for a machine to be requested and to join: 10 min',
      null,
    ]);
  });

  it('keep the order of their totals where two know the same', () => {
    const { pools } = lookAt([
      node('a', { pool: 'bare', ready: 5 }),
      node('b', { pool: 'longer', ready: 8 }),
      waited('p', 'b', -100),
      node('c', { pool: 'shorter', ready: 10 }),
      waited('q', 'c', -50),
    ]);
    expect(pools.map(({ name }) => name)).toEqual(['longer', 'shorter', 'bare']);
  });

  it('get a line each in the terminal, and one table of phases', () => {
    expect(terminal(result)).toMatch(
      /^slowcni +1 +70 s +registered → ready.*\nquick +1 +73 s +pending → serving/m,
    );
    expect(terminal(result).match(/MILESTONES/g)).toHaveLength(1);
  });
});

it("keeps a pod's wait of days out of its node's start", () => {
  const result = lookAt([node('n', { ready: 10 }), waited('p', 'n', -3 * DAY)]);
  expect(result.nodes).toMatchObject([{ seconds: 18, milestones: { pending: null } }]);
  expect(result.pods).toMatchObject([{ name: 'shop/p', seconds: 3 * DAY + 18 }]);
});

it('lists only phases that add up, and names the rest apart', () => {
  const nodes = ['a', 'b', 'c'].flatMap((name) => [node(name, { ready: 10 }), waited(name, name, -55)]);
  const [pool] = startupView(lookAt([...nodes, claim('c', { on: 'c', created: -40 })]), 5).pools;
  expect(pool.phases.rows.map((row) => row[3])).toEqual(['55 s', '10 s', '1 s', '7 s']);
  expect(pool.caption).toBe('3 nodes, typically 73 s');
  expect(pool.explanations[0]).toContain('pending → requested (1 node, 15 s)');
});

it('does not shorten a point of the trend whose nodes know finer phases', () => {
  const earlier = ['a', 'b'].flatMap((name) => [
    node(name, { created: -DAY, ready: 10 }),
    pod(name, { on: name, created: -DAY - 55, scheduled: 11 - DAY, started: 18 - DAY }),
  ]);
  const latest = [node('c', { ready: 10 }), waited('c', 'c', -55), claim('c', { on: 'c', created: -40 })];
  const [{ trend }] = startupView(lookAt([...earlier, ...latest]), 5).pools;
  expect(trend.map(({ seconds }) => seconds)).toEqual([73, 73]);
});

it('gives no advice on an ordinary time', () => {
  expect(startupHeadline(lookAt([node('n')]))).toBe(
    'In work, new nodes spend 20 s waiting for the network plugin. The time before they registered is not known.',
  );
});

it('names no culprit while a source is being read', () => {
  expect(startupHeadline(lookAt(lastNight(), { facts: { reading: ['machines'] } }))).toBe(
    'Found 8 nodes in 2 pools, typically ready 24 s after they registered.',
  );
});

it('takes a restart once from the journal, in place of the start that it overwrote', () => {
  const restart = (seconds) => ({
    name: 'n',
    pool: 'work',
    times: { requested: ZERO + seconds, registered: null, ready: ZERO + seconds + 60 },
  });
  const facts = { clock: clockAt(900), recorded: [restart(200), restart(201)] };
  const result = lookAt([node('n', { ready: 260 })], { facts, since: ZERO + 100 });
  expect(result.nodes).toMatchObject([{ gone: false, seconds: 60 }]);
  expect(known(result)).toEqual({ requested: 200, ready: 260 });
  expect(result.leftOut).toEqual({ outsidePeriod: 0, readyUnknown: 0 });
});

describe('a clock that is assumed', () => {
  const web = waited('p', 'n', -55);

  it.for([
    [[], [node('n')]],
    [['kubelet'], [node('n', { measured: false })]],
    [['scheduler'], [node('n', { ready: 10 }), web, event(web, 'FailedScheduling', -55, 'No room.')]],
    [['autoscaler'], [node('n'), claim('c', { on: 'n', created: -50, launched: -47 })]],
    [['route-controller'], [node('n', { ready: 3, conditions: [route(69)] })]],
    [['local'], [node('n')], { clock: { date: null, wall: ZERO + 600 } }],
  ])('is named: %j', ([clocks, objects, facts]) => {
    const { assumedClocks, warnings } = lookAt(objects, { facts });
    expect(assumedClocks).toEqual(clocks);
    expect(warnings).toEqual(clocks.map(() => expect.stringContaining("assumed to match the API server's")));
  });
});
