import { hasKind, PoolwatchError } from '../errors';
import type { Clock, Instant } from '../time/clock';
import { formatDuration } from '../time/duration';
import { untilAborted, withTimeout } from '../time/waiting';
import type { Bucket, Call, Caller } from './caller';

/** The part of each documented refill that Poolwatch uses; the rest is left to other tools. */
const OUR_SHARE = 0.5;
const READ_ATTEMPTS = 4;
const READ_TIMEOUT_SECONDS = 30;
const OPTIONAL_READ_SECONDS = 15;
const WRITE_TIMEOUT_SECONDS = 60;
/** A read that is told to come back later than this fails instead, so that nobody waits unawares. */
const LONGEST_RETRY_SECONDS = 120;

export interface CallerOptions {
  signal?: AbortSignal;
  /** For a loop that does its own retrying. */
  readOnce?: boolean;
  /** Told when each read that succeeded was sent. */
  onRead?: (sentAt: Instant) => void;
  /** Runs after a write's pacing, just before it is sent; if it throws, nothing is sent. */
  beforeWrite?: () => Promise<void>;
}

interface Level {
  /** Below zero, it counts the calls that are waiting their turn. */
  tokens: number;
  updated: number;
  heldUntil: number;
}

export function backoffSeconds(attempt: number, longest = 30): number {
  return Math.min(longest, 2 ** (attempt - 1));
}

/** The one layer that paces and retries calls to every service. */
export class Pacer {
  private readonly levels = new Map<string, Level>();
  private readonly waitingReads = new Map<string, Promise<unknown>>();

  constructor(private readonly clock: Clock) {}

  caller(options: CallerOptions = {}): Caller {
    return { read: (call) => this.read(call, options), write: (call) => this.write(call, options) };
  }

  private async read<T>(call: Call<T>, { signal, readOnce, onRead }: CallerOptions): Promise<T> {
    const patientUntil = this.clock.now().mono + (call.optional ? OPTIONAL_READ_SECONDS : Infinity);
    for (let attempt = 1; ; attempt++) {
      try {
        const { value, sentAt } = await this.readOnce(call, signal);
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

  private readOnce<T>(call: Call<T>, signal?: AbortSignal): Promise<{ value: T; sentAt: Instant }> {
    const { shareKey } = call;
    const send = async (ownSignal?: AbortSignal) => {
      await this.takeTurn(call.buckets, ownSignal).finally(() => {
        // Whoever asks from now on might need a newer answer than this one.
        if (shareKey !== undefined) this.waitingReads.delete(shareKey);
      });
      const sentAt = this.clock.now();
      const seconds = call.optional ? OPTIONAL_READ_SECONDS : READ_TIMEOUT_SECONDS;
      return { value: await this.send(call, seconds, ownSignal), sentAt };
    };
    if (shareKey === undefined) return send(signal);
    const shared = (this.waitingReads.get(shareKey) as ReturnType<typeof send> | undefined) ?? send();
    this.waitingReads.set(shareKey, shared);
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
      if (hasKind(error, 'throttled')) this.hold(call.buckets, error.retryAfterSeconds ?? 0);
      throw error;
    }
  }

  async takeTurn(buckets: Bucket[], signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    this.heldFor(buckets);
    let seconds = 0;
    for (const bucket of buckets) {
      const level = this.levelOf(bucket);
      level.tokens -= 1;
      seconds = Math.max(seconds, -level.tokens / (bucket.refillPerSecond * OUR_SHARE));
    }
    const held = () => this.heldFor(buckets);
    for (seconds = Math.max(seconds, held()); seconds > 1e-6; seconds = held()) {
      await this.clock.sleep(seconds, signal);
    }
  }

  /** Seconds until the service takes these calls again. Throws if that is too long to wait out in silence. */
  private heldFor(buckets: Bucket[]): number {
    const seconds = Math.max(
      0,
      ...buckets.map((bucket) => this.levelOf(bucket).heldUntil - this.clock.now().mono),
    );
    if (seconds <= LONGEST_RETRY_SECONDS) return seconds;
    const message = `The service has asked for no such call for another ${formatDuration(seconds)}. Try again then.`;
    throw new PoolwatchError('throttled', message, { retryAfterSeconds: seconds });
  }

  private hold(buckets: Bucket[], seconds: number): void {
    for (const level of buckets.map((bucket) => this.levelOf(bucket))) {
      level.heldUntil = Math.max(level.heldUntil, level.updated + seconds);
    }
  }

  private levelOf(bucket: Bucket): Level {
    const now = this.clock.now().mono;
    const level = this.levels.get(bucket.key) ?? { tokens: bucket.size, updated: now, heldUntil: now };
    const refill = (now - level.updated) * bucket.refillPerSecond * OUR_SHARE;
    level.tokens = Math.min(bucket.size, level.tokens + refill);
    level.updated = now;
    this.levels.set(bucket.key, level);
    return level;
  }
}
