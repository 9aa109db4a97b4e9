import { randomBytes } from 'node:crypto';
import { uptime } from 'node:os';
import type { Clock, Instant } from '../core/time/clock';
import { onAbort } from '../core/time/waiting';

const LONGEST_TIMER_MS = 2 ** 31 - 1;
const thisProcess = randomBytes(4).toString('hex');

/** Sleep or a step moves the wall clock against the monotonic one by more than this. */
const DRIFT_SECONDS = 0.01;
const REREAD_SECONDS = 10;
let lastRead: Instant | undefined;

/** Uptime costs a file's read, so it is carried forward for as long as the other two clocks keep in step. */
function now(): Instant {
  const [mono, wall] = [Math.round(performance.now() * 1000) / 1e6, Date.now() / 1000];
  // An uptime in whole seconds has to stay whole, which is how its resolution is known.
  if (lastRead && !Number.isInteger(lastRead.uptime)) {
    const passed = mono - lastRead.mono;
    if (passed < REREAD_SECONDS && Math.abs(wall - lastRead.wall - passed) < DRIFT_SECONDS)
      return { process: thisProcess, mono, wall, uptime: Math.round((lastRead.uptime + passed) * 100) / 100 };
  }
  return (lastRead = { process: thisProcess, mono, wall, uptime: uptime() });
}

export const systemClock: Clock = {
  now,

  sleep: (seconds, signal) =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const abort = () => {
        clearTimeout(timer);
        reject(signal?.reason as Error);
      };
      const wake = () => {
        stopListening();
        resolve();
      };
      const timer = setTimeout(wake, Math.min(LONGEST_TIMER_MS, Math.ceil(seconds * 1000)));
      const stopListening = onAbort(signal, abort);
    }),
};
