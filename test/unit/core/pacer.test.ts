import { describe, expect, it } from 'vitest';
import { MemoryLevels } from '../../../src/core/calls/levels';
import { Pacer } from '../../../src/core/calls/pacer';
import { PoolwatchError } from '../../../src/core/errors';
import { VirtualTime } from '../../support/virtual-clock';

const buckets = [{ key: 'status', size: 6, refillPerSecond: 2 }];

/** A service that fails with each of `failures` in turn, and notes when it was called. */
function setUp(failures = []) {
  const time = new VirtualTime();
  const sent = [];
  const send = async () => {
    sent.push(time.time);
    if (failures.length > 0) throw failures.shift();
    return sent.length;
  };
  return { time, sent, call: { buckets, send }, calls: new Pacer(time.newProcess()).caller() };
}

it('spends half of the burst, then half of the refill', async () => {
  const { time, sent, call, calls } = setUp();
  await time.run(Promise.all(Array.from({ length: 6 }, () => calls.read(call))));
  expect(sent).toEqual([0, 0, 0, 1, 2, 3]);
});

it("obeys Retry-After, and holds the bucket's other calls too", async () => {
  const { time, sent, call, calls } = setUp([
    new PoolwatchError('throttled', 'Slow down.', { retryAfterSeconds: 17 }),
  ]);
  await time.run(Promise.all([calls.read(call), time.sleep(1).then(() => calls.read(call))]));
  expect(sent).toEqual([0, 17, 17]);
});

it('tries a read again after a lost answer, and a write never', async () => {
  const lost = () => new PoolwatchError('no-answer', 'Reset.');
  const reads = setUp([lost(), lost()]);
  expect(await reads.time.run(reads.calls.read(reads.call))).toBe(3);
  const writes = setUp([lost()]);
  await expect(writes.time.run(writes.calls.write(writes.call))).rejects.toThrow('Reset.');
  expect(writes.sent).toHaveLength(1);
});

it('shares a read only among those who asked before it was sent', async () => {
  const { time, call, calls } = setUp();
  const shared = () => calls.read({ ...call, shareKey: 'pools' });
  expect(await time.run(Promise.all([shared(), shared(), time.sleep(0.1).then(shared)]))).toEqual([1, 1, 2]);
});

describe('reads in bulk', () => {
  function setUpBulk(signal) {
    const { time, sent, call } = setUp();
    const pacer = new Pacer(time.newProcess());
    const calls = pacer.caller({ bulk: true, signal });
    const reads = Array.from({ length: 20 }, (_, index) => calls.read({ ...call, shareKey: `${index}` }));
    return { time, sent, call, pacer, all: Promise.allSettled(reads) };
  }

  it('keep another caller waiting for one of them only, even for the same answer', async () => {
    const { time, call, pacer } = setUpBulk();
    await time.advance(0.5);
    await time.run(pacer.caller().read({ ...call, shareKey: '19' }));
    expect(time.time).toBeCloseTo(2);
  });

  it('are not sent once they are called off', async () => {
    const stop = new AbortController();
    const { time, sent, all } = setUpBulk(stop.signal);
    await time.advance(1.5);
    stop.abort(new Error('Closed.'));
    await time.run(all);
    await time.advance(60);
    expect(sent).toEqual([0, 0, 0, 1]);
  });
});

it('gives up on a call that never answers', async () => {
  const { time, calls } = setUp();
  await expect(time.run(calls.write({ buckets, send: () => new Promise(() => {}) }))).rejects.toMatchObject({
    kind: 'no-answer',
  });
  expect(time.time).toBe(60);
});

describe('processes that share their levels', () => {
  function setUpMany(failures = []) {
    const { time, sent, call } = setUp(failures);
    const levels = new MemoryLevels();
    const start = (clock = time.newProcess(), options = {}) => {
      const calls = new Pacer(clock, levels).caller(options);
      return {
        clock,
        read: (count = 1) => Promise.all(Array.from({ length: count }, () => calls.read(call))),
      };
    };
    return { time, sent, start, seconds: () => sent.map((at) => Math.round(at * 100) / 100) };
  }

  it('have one burst and one refill between them', async () => {
    const { time, start, seconds } = setUpMany();
    await time.run(Promise.all([1, 2, 3].map(() => start().read(2))));
    expect(seconds()).toEqual([0, 0, 0, 1, 2, 3]);
  });

  it('take turns, however many calls one has waiting', async () => {
    const { time, start } = setUpMany();
    void start().read(100);
    await time.advance(0.5);
    await time.run(start().read());
    expect(time.time).toBeCloseTo(2);
  });

  it('all obey a Retry-After that one was given', async () => {
    const { time, start, seconds } = setUpMany([
      new PoolwatchError('throttled', 'Slow.', { retryAfterSeconds: 17 }),
    ]);
    await time.run(Promise.all([start().read(), time.sleep(1).then(() => start().read())]));
    expect(seconds()).toEqual([0, 17, 17]);
  });

  it('lose one token to a process that is killed with a queue, and none to one that is stopped', async () => {
    const { time, start, seconds } = setUpMany();
    const stop = new AbortController();
    const killed = start();
    void killed.read(100);
    await time.advance(0.1);
    const stopped = start(undefined, { signal: stop.signal }).read(100);
    await time.advance(0.1);
    killed.clock.kill();
    stop.abort(new Error('Stopped.'));
    await expect(stopped).rejects.toThrow('Stopped.');
    await time.run(start().read());
    expect(seconds()).toEqual([0, 0, 0, 2]);
  });

  it.each([3600, -3600])('gain and lose nothing when the wall clock is stepped by %d s', async (step) => {
    const { time, start, seconds } = setUpMany();
    await time.run(start().read(3));
    await time.advance(0.5);
    time.wallOffset = step;
    await time.run(start().read(2));
    expect(seconds()).toEqual([0, 0, 0, 1, 2]);
  });

  it('do not send a whole queue at once on waking from sleep', async () => {
    const { time, start, seconds } = setUpMany();
    const sleeper = start();
    const reads = sleeper.read(9);
    await time.advance(0.5);
    sleeper.clock.suspend(1000);
    await time.run(reads);
    expect(seconds().slice(3)).toEqual([1001, 1001, 1001, 1001, 1002, 1003]);
  });

  it('count the time across a reboot', async () => {
    const { time, start, seconds } = setUpMany();
    await time.run(start().read(3));
    await time.advance(2);
    const clock = time.newProcess();
    await time.run(start({ ...clock, now: () => ({ ...clock.now(), uptime: time.time }) }).read(3));
    expect(seconds()).toEqual([0, 0, 0, 2, 2, 3]);
  });
});
