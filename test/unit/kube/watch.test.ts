import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { WatchRig } from './watch-rig';

async function watching(options = {}, { precise = true, settle = 2.5 } = {}) {
  const rig = new WatchRig(options);
  rig.put('old');
  const client = await rig.client();
  const heard = await rig.subscribe(client, { precise });
  await rig.time.advance(settle);
  return { rig, client, ...heard };
}

const names = (nodes) => nodes.map(({ name }) => name).sort();
const width = ({ at, since, allowance }) => at.wall - since.wall + allowance;

function expectTruthWithin(rig, batches) {
  for (const { changed, seen } of batches) {
    for (const { name } of changed) {
      expect(rig.createdAt.get(name), name).toBeGreaterThanOrEqual(seen.since.wall - seen.allowance - 1e-6);
      expect(rig.createdAt.get(name), name).toBeLessThanOrEqual(seen.at.wall);
    }
  }
}

/** Adds a node every so often, which meets each phase of the heartbeat. */
async function trickle(rig, count, seconds) {
  for (let index = 0; index < count; index++) {
    rig.put(`n${rig.events.length}`);
    await rig.time.advance(seconds);
  }
}

describe('a healthy watch', () => {
  it('has a baseline, and stamps a live event at its arrival', async () => {
    const { rig, watch, batches } = await watching();
    expect(names(watch.items())).toEqual(['old']);
    rig.put('new');
    await rig.time.advance(1);
    const [{ changed, seen }] = batches;
    expect(names(changed)).toEqual(['new']);
    expect(seen).toMatchObject({ live: true, allowance: 0.1 });
    expect(width(seen)).toBeLessThan(0.4);
    expect(seen.at.wall - rig.createdAt.get('new')).toBeCloseTo(0.02, 4);
    expect(rig.requests[0].url).toBe('https://kube.invalid/prefix/api/v1/nodes?limit=100');
  });

  it('stays live across heartbeats without listing again', async () => {
    const { rig, batches, outages, marks } = await watching();
    await trickle(rig, 300, 0.07);
    expect(batches.map(({ seen }) => seen.live)).toEqual(Array(300).fill(true));
    expectTruthWithin(rig, batches);
    expect(Math.max(...batches.map(({ seen }) => width(seen)))).toBeLessThan(0.42);
    expect([rig.lists.length, outages.length, marks.length]).toEqual([1, 0, 12]);
  });

  it('brings each event once, and none late for falling between two requests', async () => {
    const { rig, batches } = await watching();
    for (let step = 0; step < 700; step++, await rig.time.advance(0.01))
      rig.put('old', { unschedulable: step % 2 === 0 });
    await rig.time.advance(1);
    expect(batches).toHaveLength(700);
    const gaps = batches.slice(1).map(({ seen }, index) => seen.at.mono - batches[index].seen.at.mono);
    expect(Math.max(...gaps)).toBeCloseTo(0.01, 4);
  });

  it('allows for a slow round trip', async () => {
    const { rig, batches } = await watching({ latency: 0.3 });
    await trickle(rig, 30, 0.45);
    expectTruthWithin(rig, batches);
    expect(batches.filter(({ seen }) => seen.live).length).toBeGreaterThan(15);
    expect(rig.lists).toHaveLength(1);
  });

  it('says nothing of a change to a field that it does not keep', async () => {
    const { rig, batches } = await watching();
    rig.put('old', { podCIDR: '10.0.0.0/24' });
    rig.put('old', { unschedulable: true });
    rig.remove('old');
    await rig.time.advance(1);
    expect(batches).toMatchObject([{ changed: [{ cordoned: true }] }, { removed: [{ name: 'old' }] }]);
  });

  it('pages a list, and dates what happened during it from its start', async () => {
    const rig = new WatchRig({ latency: 0.1 });
    for (let index = 0; index < 1000; index++) rig.put(`n${index}`);
    void rig.time.sleep(0.3).then(() => rig.put('meanwhile'));
    const { watch, batches } = await rig.subscribe(await rig.client());
    expect(watch.items()).toHaveLength(1000);
    await rig.time.advance(1);
    expect(batches).toMatchObject([{ changed: [{ name: 'meanwhile' }], seen: { live: false } }]);
    expectTruthWithin(rig, batches);
  });

  it.each([
    ['timeoutSeconds', {}, 0.42],
    ['resource versions too', { keepsVersions: false }, 31],
  ])('counts events at their arrival on a server that ignores %s', async (_what, more, widest) => {
    const { rig, batches, outages } = await watching({ obeysTimeout: false, ...more });
    await trickle(rig, 400, 0.07);
    expect(batches.map(({ seen }) => seen.live)).toEqual(Array(400).fill(true));
    expectTruthWithin(rig, batches);
    expect(Math.max(...batches.map(({ seen }) => width(seen)))).toBeLessThan(widest);
    expect([rig.lists.length, outages.length]).toEqual([1, 0]);
  });
});

describe('hold-ups', () => {
  it.each([
    ['hold', 'current'],
    ['holdNetwork', 'current'],
    ['hold', 'stale'],
    ['holdNetwork', 'refused'],
  ])('keeps the truth within bounds at any length and phase: %s, probes %s', async (hold, probeAnswer) => {
    for (const settle of [0.1, 0.7, 1.9, 2.3, 3.5]) {
      for (const seconds of [0.15, 0.3, 0.7, 1.4, 2.2, 3, 6]) {
        const { rig, batches } = await watching({ probeAnswer }, { settle });
        rig[hold](seconds);
        await trickle(rig, 10, seconds / 8);
        await rig.time.advance(8);
        expect(batches.flatMap(({ changed }) => changed)).toHaveLength(10);
        expectTruthWithin(rig, batches);
        if (probeAnswer === 'current' && seconds > 1) expect(batches[0].seen.live).toBe(false);
      }
    }
  });

  it('counts events at their arrival where probes are refused, and asks no sooner than it is told', async () => {
    const { rig, batches, outages } = await watching({ probeAnswer: 'refused' });
    await trickle(rig, 50, 0.3);
    expect(batches.map(({ seen }) => seen.live)).toEqual(Array(50).fill(true));
    expect(Math.max(...batches.map(({ seen }) => width(seen)))).toBeLessThan(2.3);
    expect([rig.probes.length, outages.length]).toEqual([2, 0]);
  });

  it('probes neither for a lazy watch nor in a cluster at rest, until something changes', async () => {
    expect((await watching({}, { precise: false })).rig.probes).toEqual([]);
    const { rig, batches } = await watching({}, { settle: 601 });
    const sent = rig.probes.length;
    await rig.time.advance(60);
    expect(rig.probes).toHaveLength(sent);
    await trickle(rig, 2, 1);
    expectTruthWithin(rig, batches);
    expect(batches.map(({ seen }) => seen.live)).toEqual([true, true]);
    expect(width(batches[1].seen)).toBeLessThan(0.42);
  });
});

describe('sharing', () => {
  it('serves all from one watch, which stops soon after the last has left', async () => {
    const { rig, client, watch } = await watching();
    watch.close();
    const next = await rig.subscribe(client);
    expect([rig.lists.length, rig.wires.size]).toEqual([1, 1]);
    next.watch.close();
    await rig.time.advance(0.3);
    const sent = rig.requests.length;
    await rig.time.advance(120);
    expect([rig.requests.length, rig.wires.size, rig.time.timers.length]).toEqual([sent, 0, 0]);
  });

  it('proves a lazy watch current before a precise subscriber gets its baseline', async () => {
    const { rig, client, batches } = await watching({}, { precise: false });
    rig.hold();
    rig.put('missed');
    await rig.time.advance(20);
    expect(names((await rig.subscribe(client)).watch.items())).toEqual(['missed', 'old']);
    expect(batches).toMatchObject([{ seen: { live: false } }]);
    expectTruthWithin(rig, batches);
  });

  it('sends one list for all who ask together', async () => {
    const { rig, watch } = await watching();
    await rig.time.run(Promise.all(Array.from({ length: 100 }, () => watch.relist())));
    expect(rig.lists).toHaveLength(2);
  });

  it('keeps delivering when another listener throws', async () => {
    const { rig, client } = await watching();
    await rig.time.run(client.watchNodes({ changes: () => JSON.parse('') }, { precise: true }));
    const { batches } = await rig.subscribe(client);
    await trickle(rig, 2, 0.1);
    expect(batches).toHaveLength(2);
  });

  it('rejects if the first list fails, and starts afresh later', async () => {
    const rig = new WatchRig({ unreachable: true });
    const client = await rig.client();
    await expect(rig.subscribe(client)).rejects.toMatchObject({ kind: 'unreachable' });
    await rig.time.advance(60);
    expect(rig.requests).toHaveLength(1);
    rig.unreachable = false;
    expect((await rig.subscribe(client)).watch.items()).toEqual([]);
  });
});

describe('gaps', () => {
  const gaps = {
    'a reset': (rig) => rig.reset(),
    silence: (rig) => rig.hold(),
    'a stall': (rig) => rig.clock.freeze(3),
    sleep: (rig) => rig.clock.suspend(8),
    'an expired version': (rig) => {
      rig.wires.forEach((wire) => wire.put({ event: { type: 'ERROR', object: { code: 410 } } }));
      rig.wires.clear();
    },
  };

  it.each(Object.keys(gaps))('delivers what %s hid as one batch that is not live', async (gap) => {
    const { rig, batches } = await watching();
    gaps[gap](rig);
    rig.put('a');
    rig.put('b');
    rig.remove('old');
    await rig.time.advance(10);
    expect(batches).toMatchObject([
      { changed: [{ name: 'a' }, { name: 'b' }], removed: [{ name: 'old' }], seen: { live: false } },
    ]);
    expectTruthWithin(rig, batches);
    await trickle(rig, 1, 0.2);
    expect(batches[1].seen.live).toBe(true);
  });

  it('notices a watch that goes quiet without an error within 5 s, and takes a new connection', async () => {
    const { rig, outages } = await watching({}, { settle: 2.1 });
    const start = rig.time.time;
    rig.hold();
    await rig.time.advance(10);
    expect(outages).toMatchObject([{ code: 'WatchSilent' }]);
    expect(outages[0].time - start).toBeLessThan(5);
    expect(rig.lists[1].newConnection).toBe(true);
  });

  it('finds what a watch missed that died before its first heartbeat', async () => {
    const { rig, batches } = await watching({}, { settle: 0.5 });
    rig.hold();
    rig.put('a');
    await rig.time.advance(4.5);
    expect(batches).toMatchObject([{ changed: [{ name: 'a' }], seen: { live: false } }]);
    expectTruthWithin(rig, batches);
  });

  it('widens the bounds for a short stall, without a list', async () => {
    const { rig, batches } = await watching();
    rig.clock.freeze(0.4);
    await trickle(rig, 1, 1);
    expectTruthWithin(rig, batches);
    expect(width(batches[0].seen)).toBeLessThan(0.8);
    expect(rig.lists).toHaveLength(1);
  });

  it('outlasts a load balancer that cuts it and then refuses it, reporting once and backing off', async () => {
    const { rig, batches, outages } = await watching();
    const before = rig.requests.length;
    rig.unreachable = true;
    rig.reset();
    await trickle(rig, 1, 300);
    expect(rig.requests.length - before).toBeLessThan(85);
    rig.unreachable = false;
    await rig.time.advance(5);
    expect([batches.length, outages.length]).toEqual([1, 1]);
    expectTruthWithin(rig, batches);
  });

  it('does not spin on a server that closes each watch at once', async () => {
    const { rig, watch } = await watching({ closesAtOnce: true }, { settle: 60 });
    expect(rig.requests.length).toBeLessThan(50);
    await trickle(rig, 1, 5);
    expect(watch.items()).toHaveLength(2);
  });

  it('holds the truth within every sighting, whatever befalls it', async () => {
    const faults = {
      none: () => {},
      reset: (rig) => rig.reset(),
      silence: (rig) => rig.hold(),
      holdUp: (rig, size) => rig.hold(size),
      networkHoldUp: (rig, size) => rig.holdNetwork(size),
      expire: (rig) => rig.expire(),
      stall: (rig, size) => rig.clock.freeze(size),
      sleep: (rig, size) => rig.clock.suspend(size * 5),
      outage: (rig, size) => {
        rig.unreachable = true;
        rig.reset();
        void rig.time.sleep(size * 3).then(() => (rig.unreachable = false));
      },
    };
    const seconds = fc.integer({ min: 1, max: 2500 }).map((ms) => ms / 1000);
    const steps = fc.array(fc.tuple(fc.constantFrom(...Object.keys(faults)), seconds, seconds), {
      minLength: 4,
      maxLength: 10,
    });
    const property = fc.asyncProperty(
      steps,
      fc.boolean(),
      fc.constantFrom(0.001, 0.02, 0.15),
      async (plan, obeysTimeout, latency) => {
        const { rig, watch, batches } = await watching({ obeysTimeout, latency }, { settle: 0 });
        for (const [fault, size, wait] of plan) {
          await rig.time.run(rig.clock.awake());
          faults[fault](rig, size);
          await trickle(rig, 3, wait / 3);
        }
        await rig.time.advance(25);
        expectTruthWithin(rig, batches);
        expect(names(watch.items())).toEqual([...rig.nodes.keys()].sort());
        expect(batches.flatMap(({ changed }) => changed)).toHaveLength(rig.nodes.size - 1);
      },
    );
    await fc.assert(property, { seed: 7, numRuns: Number(process.env.POOLWATCH_TRIALS ?? 100) });
  });
});
