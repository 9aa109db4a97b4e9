import type { Clock } from './clock';

const abortWaiters = new WeakMap<AbortSignal, Set<() => void>>();

/** Returns how to stop listening. One signal rightly stops many waits, which Node would report as a leak of listeners. */
export function onAbort(signal: AbortSignal | undefined, waiter: () => void): () => void {
  if (!signal) return () => undefined;
  const waiters = abortWaiters.get(signal) ?? new Set();
  if (!abortWaiters.has(signal)) signal.addEventListener('abort', () => waiters.forEach((wake) => wake()));
  abortWaiters.set(signal, waiters.add(waiter));
  return () => waiters.delete(waiter);
}

/** Lets any number of waiters sleep until something changes. */
export class Signal {
  private readonly waiters = new Set<() => void>();

  notify(): void {
    for (const wake of [...this.waiters]) wake();
  }

  /** Resolves at the next notification, after `seconds`, or when the signal aborts, whichever is first. */
  async wait(clock: Clock, seconds: number, signal?: AbortSignal): Promise<void> {
    if (signal?.aborted) return;
    const woken = new AbortController();
    const wake = () => woken.abort('woken');
    this.waiters.add(wake);
    const stopListening = onAbort(signal, wake);
    await pause(clock, seconds, woken.signal);
    this.waiters.delete(wake);
    stopListening();
  }
}

/**
 * A Signal for one waiter who is woken far more often than it times out. It keeps its timer from one wait to the
 * next, so a wait may end early.
 */
export class WakeUp {
  private wake: (() => void) | undefined;
  private timer: { due: number; stop: AbortController } | undefined;

  constructor(private readonly clock: Clock) {}

  readonly notify = (): void => this.wake?.();

  /** Resolves at the next notification, and at the latest when the monotonic clock shows `due`. */
  until(due: number): Promise<void> {
    if (!this.timer || this.timer.due > due + 0.001) {
      this.cancel();
      const timer = (this.timer = { due, stop: new AbortController() });
      void pause(this.clock, due - this.clock.now().mono, timer.stop.signal).then(() => {
        if (this.timer !== timer) return;
        this.timer = undefined;
        this.notify();
      });
    }
    return new Promise((resolve) => (this.wake = resolve));
  }

  cancel(): void {
    this.timer?.stop.abort('cancelled');
    this.timer = undefined;
  }
}

/** A sleep that an abort cuts short without an error. */
export async function pause(clock: Clock, seconds: number, signal: AbortSignal): Promise<void> {
  try {
    await clock.sleep(Math.max(0, seconds), signal);
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}

/** Runs `work` with a signal that aborts with `timeoutError` after `seconds`, or when `signal` does. */
export async function withTimeout<T>(
  clock: Clock,
  limit: { seconds: number; signal?: AbortSignal; timeoutError: () => Error },
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  limit.signal?.throwIfAborted();
  const inner = new AbortController();
  const finished = new AbortController();
  const stopListening = onAbort(limit.signal, () => inner.abort(limit.signal?.reason));
  void pause(clock, limit.seconds, finished.signal).then(() => {
    if (!finished.signal.aborted) inner.abort(limit.timeoutError());
  });
  try {
    return await untilAborted(work(inner.signal), inner.signal);
  } finally {
    finished.abort('finished');
    stopListening();
  }
}

/** Stops waiting for `work` when the signal aborts, even if the work itself goes on. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason as Error);
    if (signal.aborted) abort();
    void work.then(resolve, reject).finally(onAbort(signal, abort));
  });
}
