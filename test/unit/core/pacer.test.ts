import { expect, it } from 'vitest';
import { Pacer } from '../../../src/core/calls/pacer';
import { PoolwatchError } from '../../../src/core/errors';
import { VirtualTime } from '../../support/virtual-clock';

const buckets = [{ key: 'status', size: 3, refillPerSecond: 2 }];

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

it('spends the burst, then half of the refill', async () => {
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

it('gives up on a call that never answers', async () => {
  const { time, calls } = setUp();
  await expect(time.run(calls.write({ buckets, send: () => new Promise(() => {}) }))).rejects.toMatchObject({
    kind: 'no-answer',
  });
  expect(time.time).toBe(60);
});
