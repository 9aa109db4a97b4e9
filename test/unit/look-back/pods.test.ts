import { describe, expect, it } from 'vitest';
import { readinessRules } from '../../../src/core/pools/readiness';
import { explanations, startupHeadline } from '../../../src/present/startup/sentences';
import { at, claim, DAY, event, HOUR, known, lastNight, lookAt, node, pod, ZERO } from './objects';

describe('a scale-up', () => {
  const result = lookAt(lastNight());

  it('is dated from the first pod that waited to the first that served', () => {
    expect(known(result, 'work-3817-0')).toEqual({
      pending: 0,
      requested: 12,
      registered: 318,
      ready: 342,
      schedulable: 343,
      serving: 473,
    });
  });

  it('ranks its pool first, and says where the time went', () => {
    expect(result.pools.map(({ name, slowest }) => [name, slowest])).toEqual([
      ['work', { from: 'requested', to: 'registered' }],
      ['system', { from: 'registered', to: 'ready' }],
    ]);
    expect(startupHeadline(result)).toMatch(
      /^In work, the slowest pool, most of the time goes to allocating and booting the machine: 5 min 24 s of 8 min 13 s\. Try /,
    );
    expect(explanations(result.pools[0])).toEqual([
      'Waiting for the network plugin: held by the DaemonSet kube-system/cilium on 6 of 6 nodes.',
      'Pulling images and starting the first pod: held by the pull of shop/web:41 (2 min 3 s) on 6 of 6 nodes.',
    ]);
  });

  it('follows each pod, and keeps the reasons of the one that no node takes', () => {
    expect(result.pods.find(({ name }) => name === 'shop/web-0')).toMatchObject({
      unschedulable: at(0),
      decided: at(12),
      scheduled: at(343),
      ready: at(473),
      seconds: 473,
      pull: { image: 'shop/web:41', seconds: 120 },
    });
    expect(result.waiting).toEqual([
      {
        kind: 'pod',
        name: 'shop/train-0',
        seconds: 412,
        reason: '0/8 nodes are available: 8 Insufficient memory.',
        autoscaler: "pod didn't trigger scale-up: 1 max node group size reached",
      },
    ]);
    expect(result.podsWaited).toBe(7);
  });

  it('is narrowed by time and by pool', () => {
    const narrowed = lookAt(lastNight(), { since: ZERO - HOUR, until: ZERO + 325 });
    expect(narrowed.nodes.map(({ name }) => name)).toEqual(['work-3817-0']);
    expect(narrowed.leftOut.outsidePeriod).toBe(7);
    expect(lookAt(lastNight(), { pool: 'System' }).nodes).toHaveLength(2);
    expect(lookAt(lastNight(), { pool: 'wrok' }).warnings[0]).toContain('The pools are system and work.');
  });
});

describe('a request', () => {
  const status = {
    kind: 'ConfigMap',
    metadata: { name: 'cluster-autoscaler-status', namespace: 'kube-system' },
  };
  const grown = (seconds, from, to) =>
    event(
      status,
      'ScaledUpGroup',
      seconds,
      `Scale-up: group https://compute/zones/a/instanceGroups/c-work-1f-grp size set to ${to} instead of ${from} (max: 9)`,
    );
  const nodes = [100, 110, 130].map((created, index) => node(`c-work-1f-${index}`, { created }));
  const requested = (events) =>
    nodes.map(({ metadata }) => known(lookAt([...nodes, ...events]), metadata.name).requested);

  it('goes to as many nodes as it asked for, in turn', () => {
    expect(requested([grown(0, 2, 3), grown(30, 3, 4)])).toEqual([0, 30, undefined]);
  });

  it('is void once it is made again', () => {
    expect(requested([grown(-300, 2, 5), grown(10, 2, 5)])).toEqual([10, 10, 10]);
  });

  it('is told again on its own pods, but one that came later has a request of its own', () => {
    const toldOn = (name, pending, decided) => {
      const waiter = pod(name, { created: pending });
      return [
        event(waiter, 'FailedScheduling', pending, '0/2 nodes are available: 2 Insufficient cpu.'),
        event(waiter, 'TriggeredScaleUp', decided, 'pod triggered scale-up: [{c-work-1f-grp 2->5 (max: 9)}]'),
      ];
    };
    expect(requested([grown(0, 2, 5), ...toldOn('a', -5, 40)])).toEqual([0, 0, 0]);
    expect(requested([...toldOn('a', -5, 0), ...toldOn('b', 35, 40), ...toldOn('c', 75, 80)])).toEqual([
      80, 80, 80,
    ]);
  });

  it("is not taken from another group's scale-up", () => {
    const web = pod('web', { on: 'other', created: -10, scheduled: 125, started: 130 });
    const trigger = event(
      web,
      'TriggeredScaleUp',
      0,
      'Pod triggered scale-up: [{c-work-1f-grp 2->3 (max: 9)}]',
    );
    expect(
      known(lookAt([...nodes, node('other', { pool: 'b', created: 100 }), web, trigger]), 'other').requested,
    ).toBeUndefined();
  });

  it('comes from a NodeClaim, and one with no Node is waiting', () => {
    const problem = { reason: 'InsufficientCapacity', message: 'none left' };
    const claims = [
      claim('c', { on: 'n', created: -50, launched: -47, initialized: 44 }),
      claim('d', { created: 20, problem }),
    ];
    const result = lookAt([node('n'), ...claims]);
    expect(known(result)).toEqual({
      requested: -50,
      launched: -47,
      registered: 0,
      ready: 20,
      schedulable: 44,
    });
    expect(result.waiting).toMatchObject([
      { name: 'd', seconds: 60, reason: expect.stringContaining('none left') },
    ]);
  });
});

describe('the first pods', () => {
  const waited = (more) => pod('web', { on: 'n', created: -60, scheduled: 21, started: 30, ...more });

  it.for([
    ["a DaemonSet's", pod('d', { on: 'n', created: -1, scheduled: 5, started: 30, daemonSet: 'logs' })],
    ['one that came later', pod('web', { on: 'n', created: 200, started: 210 })],
    ['one that it took hours later', waited({ scheduled: 3 * HOUR, started: 3 * HOUR + 5 })],
  ])('do not include %s', ([, other]) => {
    expect(known(lookAt([node('n'), other]))).toEqual({ registered: 0, ready: 20 });
  });

  it.for([[{ restarts: 1, started: 400 }], [{ ready: 2 * DAY }]])(
    'give no time that is overwritten: %j',
    ([more]) => {
      expect(known(lookAt([node('n'), waited(more)]))).toEqual({
        pending: -60,
        registered: 0,
        ready: 20,
        schedulable: 21,
      });
    },
  );

  it('give no time where one that has finished was there earlier', () => {
    const job = pod('job', {
      on: 'n',
      created: -60,
      scheduled: 21,
      started: 25,
      ready: null,
      phase: 'Succeeded',
    });
    expect(known(lookAt([node('n'), job, waited({ scheduled: 500, started: 505 })])).serving).toBeUndefined();
  });

  it('date a late binding only with a sign of what was awaited, and name it', () => {
    const web = waited({ scheduled: 200, started: 205 });
    expect(known(lookAt([node('n'), web])).schedulable).toBeUndefined();
    const plugin = pod('gpu', { on: 'n', created: 20, started: 196, daemonSet: 'nvidia-device-plugin' });
    const refusal = event(web, 'FailedScheduling', 21, '1 node(s) had untolerated taint {gpu/installing: }.');
    const result = lookAt([node('n'), web, plugin, refusal]);
    expect(known(result).schedulable).toBe(200);
    expect(result.nodes[0].heldBy.map(({ kind, name }) => `${kind} ${name}`)).toEqual([
      'taint gpu/installing',
      'device-plugin kube-system/nvidia-device-plugin',
    ]);
  });

  it('do not make a node schedulable that still has a start-up taint', () => {
    const taints = [{ key: 'node.cilium.io/agent-not-ready', effect: 'NoSchedule' }];
    expect(known(lookAt([node('n', { taints }), waited()])).schedulable).toBeUndefined();
  });

  it('wait for the DaemonSet that --ready-when names', () => {
    const rules = readinessRules(['daemonset:kube-system/logs'], []);
    const logs = pod('d', { on: 'n', created: 0, started: 50, ready: 55, daemonSet: 'logs' });
    expect(known(lookAt([node('n'), logs], { rules })).schedulable).toBe(55);
  });

  it('include one that was deleted with no node, with its reason', () => {
    const gone = pod('job', { created: 0 });
    const objects = [node('n'), waited(), event(gone, 'FailedScheduling', 0, 'Insufficient cpu.', 540)];
    expect(lookAt(objects).pods[0]).toMatchObject({
      name: 'shop/job',
      outcome: 'gone',
      seconds: 540,
      reason: 'Insufficient cpu.',
    });
  });
});

it('lists the nodes that are not usable, but not those that are out of use by intent', () => {
  const seen = 300;
  const { waiting, leftOut } = lookAt([
    node('new', { status: 'False', ready: 0, seen }),
    pod('cni', { on: 'new', created: 0, daemonSet: 'cilium' }),
    node('tainted', {
      created: 100,
      seen,
      taints: [{ key: 'node.cilium.io/agent-not-ready', effect: 'NoSchedule' }],
    }),
    node('cordoned', { seen, spec: { unschedulable: true } }),
    node('full', {
      created: -DAY,
      seen,
      taints: [{ key: 'node.kubernetes.io/disk-pressure', effect: 'NoSchedule' }],
    }),
  ]);
  expect(waiting).toMatchObject([
    {
      name: 'new',
      seconds: 300,
      reason: expect.stringMatching(/cni plugin not initialized.*kube-system\/cilium/),
    },
    {
      name: 'tainted',
      seconds: 200,
      reason: 'It waits for the taint node.cilium.io/agent-not-ready to be removed.',
    },
  ]);
  expect(leftOut.readyUnknown).toBe(0);
});

describe('what sets the slow nodes apart', () => {
  const zoned = (zone, times, created = 0) =>
    times.map((ready, index) =>
      node(`${zone}${index}`, { created, ready, labels: { 'topology.kubernetes.io/zone': zone } }),
    );
  const quick = zoned('a', [20, 22, 19, 25, 21]);
  const pool = (others) => lookAt([...quick, ...others]).pools[0];

  it('is named where the samples bear it', () => {
    expect(explanations(pool(zoned('b', [80, 95, 70, 88, 90])))).toEqual([
      'Waiting for the network plugin: 88 s on the 5 nodes in zone b, against 21 s on the other 5.',
    ]);
  });

  it.for([[[80, 95]], [[26, 27, 28, 29, 30]], [[5, 90, 8, 100, 60]]])('is not named from %j', ([times]) => {
    expect(pool(zoned('b', times)).differences).toEqual([]);
  });

  it('may be the day on which they started', () => {
    const { step, points, shift } = pool(zoned('b', [80, 95, 70, 88, 90], 3 * DAY)).trend;
    expect([step, ...points.map((point) => point.at)]).toEqual([
      'day',
      '2026-01-05T00:00:00Z',
      '2026-01-08T00:00:00Z',
    ]);
    expect(shift).toEqual({ from: 'registered', to: 'ready', at: at(3 * DAY), before: 21, after: 88 });
  });
});
