import { hasKind, PoolwatchError } from '../errors';
import type { Clock, Instant } from '../time/clock';
import { untilAborted, withTimeout } from '../time/waiting';
import { Budget, LONGEST_RETRY_SECONDS } from './budget';
import type { Bucket, Call, Caller } from './caller';
import { MemoryLevels, type LevelStore } from './levels';

const READ_ATTEMPTS = 4;
const READ_TIMEOUT_SECONDS = 30;
const OPTIONAL_READ_SECONDS = 15;
const WRITE_TIMEOUT_SECONDS = 60;

export interface CallerOptions {
  signal?: AbortSignal;
  /** For a loop that does its own retrying. */
  readOnce?: boolean;
  /** For many reads at once. They let other callers' in between, and none is sent after the signal. */
  bulk?: boolean;
  /** Told when each read that succeeded was sent. */
  onRead?: (sentAt: Instant) => void;
  /** Runs after a write's pacing, just before it is sent; if it throws, nothing is sent. */
  beforeWrite?: () => Promise<void>;
}

/** By their share keys. */
type WaitingReads = Map<string, Promise<unknown>>;

export function backoffSeconds(attempt: number, longest = 30): number {
  return Math.min(longest, 2 ** (attempt - 1));
}

/** The one layer that paces and retries calls to every service. */
export class Pacer {
  private readonly budget: Budget;
  private readonly waitingReads: WaitingReads = new Map();

  constructor(
    private readonly clock: Clock,
    levels: LevelStore = new MemoryLevels(),
  ) {
    this.budget = new Budget(clock, levels);
  }

  caller(options: CallerOptions = {}): Caller {
    // Another caller who shared a read in bulk would wait at the back with it.
    const waiting: WaitingReads = options.bulk ? new Map<string, Promise<unknown>>() : this.waitingReads;
    return { read: (call) => this.read(call, options, waiting), write: (call) => this.write(call, options) };
  }

  private async read<T>(call: Call<T>, options: CallerOptions, waiting: WaitingReads): Promise<T> {
    const { signal, readOnce, onRead } = options;
    const patientUntil = this.clock.now().mono + (call.optional ? OPTIONAL_READ_SECONDS : Infinity);
    for (let attempt = 1; ; attempt++) {
      try {
        const { value, sentAt } = await this.readOnce(call, options, waiting);
        onRead?.(sentAt);
        return value;
      } catch (error) {
        if (readOnce || attempt === READ_ATTEMPTS || !hasKind(error, 'throttled', 'no-answer')) throw error;
        const seconds = error.retryAfterSeconds ?? backoffSeconds(attempt);
        if (seconds > LONGEST_RETRY_SECONDS) throw error;
        if (error.kind === 'no-answer' && this.clock.now().mono >= patientUntil) throw error;
        await this.clock.sleep(seconds, signal);
      }
    }
  }

  private readOnce<T>(
    call: Call<T>,
    { signal, bulk }: CallerOptions,
    waiting: WaitingReads,
  ): Promise<{ value: T; sentAt: Instant }> {
    const { shareKey } = call;
    const send = async (ownSignal?: AbortSignal) => {
      await this.budget.take(call.buckets, ownSignal, bulk).finally(() => {
        // Whoever asks from now on might need a newer answer than this one.
        if (shareKey !== undefined) waiting.delete(shareKey);
      });
      const sentAt = this.clock.now();
      const seconds = call.optional ? OPTIONAL_READ_SECONDS : READ_TIMEOUT_SECONDS;
      return { value: await this.send(call, seconds, ownSignal), sentAt };
    };
    if (shareKey === undefined) return send(signal);
    const shared =
      (waiting.get(shareKey) as ReturnType<typeof send> | undefined) ?? send(bulk ? signal : undefined);
    waiting.set(shareKey, shared);
    return untilAborted(shared, signal);
  }

  private async write<T>(call: Call<T>, { signal, beforeWrite }: CallerOptions): Promise<T> {
    await this.takeTurn(call.buckets, signal);
    await beforeWrite?.();
    // Once it has left, its answer is worth waiting for even after an abort: it holds the operation's handle.
    return this.send(call, WRITE_TIMEOUT_SECONDS);
  }

  private async send<T>(call: Call<T>, seconds: number, signal?: AbortSignal): Promise<T> {
    const timeoutError = () =>
      new PoolwatchError('no-answer', `No answer came within ${seconds} s. Check the network, VPN or proxy.`);
    try {
      return await withTimeout(this.clock, { seconds, signal, timeoutError }, (limited) =>
        call.send(limited),
      );
    } catch (error) {
      if (hasKind(error, 'throttled') && error.retryAfterSeconds)
        await this.budget.hold(call.buckets, error.retryAfterSeconds);
      throw error;
    }
  }

  takeTurn(buckets: Bucket[], signal?: AbortSignal): Promise<void> {
    return this.budget.take(buckets, signal);
  }
}
