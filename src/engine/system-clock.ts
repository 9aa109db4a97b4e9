import { randomBytes } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { uptime } from 'node:os';
import type { Clock } from '../core/time/clock';

const LONGEST_TIMER_MS = 2 ** 31 - 1;
const thisProcess = randomBytes(4).toString('hex');

export const systemClock: Clock = {
  now: () => ({
    process: thisProcess,
    mono: Math.round(performance.now() * 1000) / 1e6,
    wall: Date.now() / 1000,
    uptime: uptime(),
  }),

  sleep: (seconds, signal) =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      // One signal rightly stops many waits at once, which Node 20 would report as a leak.
      if (signal) setMaxListeners(0, signal);
      const abort = () => {
        clearTimeout(timer);
        reject(signal?.reason as Error);
      };
      const wake = () => {
        signal?.removeEventListener('abort', abort);
        resolve();
      };
      const timer = setTimeout(wake, Math.min(LONGEST_TIMER_MS, Math.ceil(seconds * 1000)));
      signal?.addEventListener('abort', abort, { once: true });
    }),
};
