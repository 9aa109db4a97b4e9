import pLimit, { type LimitFunction } from 'p-limit';
import { PoolwatchError } from '../errors';
import type { Clock } from '../time/clock';
import { formatDuration } from '../time/duration';
import { untilAborted } from '../time/waiting';
import type { Bucket } from './caller';
import { refillSeconds, type Level, type LevelStore } from './levels';

/** The part of each documented burst and refill that Poolwatch uses; the rest is left to other tools. */
const OUR_SHARE = 0.5;
/** A call that is told to come back later than this fails instead, so that nobody waits unawares. */
export const LONGEST_RETRY_SECONDS = 120;
const NO_TIME = 1e-6;
/** A call that got its tokens within this time has just seen every hold. */
const PROMPT_SECONDS = 0.05;

/** Poolwatch's share of the services' token buckets. */
export class Budget {
  /**
   * Only the first call in each line books a token. Processes then take turns however many calls each has
   * waiting, and one that is killed leaves no queue for the others to sit out.
   */
  private readonly lines = new Map<string, LimitFunction>();

  constructor(
    private readonly clock: Clock,
    private readonly levels: LevelStore,
  ) {}

  /** Resolves when a call may be sent. Calls in `bulk` join a line one at a time, so that others need not wait for all. */
  async take(buckets: Bucket[], signal?: AbortSignal, bulk = false): Promise<void> {
    signal?.throwIfAborted();
    const began = this.clock.now().mono;
    // The scarcest comes last, so that its calls leave as evenly as its tokens come.
    for (const bucket of buckets.toSorted((a, b) => b.refillPerSecond - a.refillPerSecond)) {
      const join = () => this.line(bucket.key)(() => this.takeToken(bucket, signal));
      await untilAborted(bulk ? this.line(`bulk/${bucket.key}`)(join) : join(), signal);
    }
    if (this.clock.now().mono - began < PROMPT_SECONDS) return;
    for (let held = await this.heldFor(buckets); held > NO_TIME; held = await this.heldFor(buckets))
      await this.waitOut(held, signal);
  }

  /** Obeys a Retry-After. */
  async hold(buckets: Bucket[], seconds: number): Promise<void> {
    const longer = ({ heldSeconds }: Level) => ({ heldSeconds: Math.max(heldSeconds, seconds) });
    await Promise.all(buckets.map((bucket) => this.update(bucket, longer)));
  }

  private line(key: string): LimitFunction {
    const line = this.lines.get(key) ?? pLimit(1);
    this.lines.set(key, line);
    return line;
  }

  private async takeToken(bucket: Bucket, signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    const { tokens, heldSeconds } = await this.update(bucket, (level) =>
      level.heldSeconds > NO_TIME ? {} : { tokens: level.tokens - 1 },
    );
    if (heldSeconds > NO_TIME) {
      await this.waitOut(heldSeconds, signal);
      return this.takeToken(bucket, signal);
    }
    const seconds = -tokens / (bucket.refillPerSecond * OUR_SHARE);
    if (seconds <= NO_TIME) return;
    try {
      await this.clock.sleep(seconds, signal);
    } catch (error) {
      await this.update(bucket, (level) => ({ tokens: level.tokens + 1 }));
      throw error;
    }
  }

  private async heldFor(buckets: Bucket[]): Promise<number> {
    const levels = await Promise.all(buckets.map((bucket) => this.update(bucket, () => ({}))));
    return Math.max(0, ...levels.map(({ heldSeconds }) => heldSeconds));
  }

  private async waitOut(heldSeconds: number, signal?: AbortSignal): Promise<void> {
    if (heldSeconds <= LONGEST_RETRY_SECONDS) return this.clock.sleep(heldSeconds, signal);
    const message = `The service has asked for no such call for another ${formatDuration(heldSeconds)}. Try again then.`;
    throw new PoolwatchError('throttled', message, { retryAfterSeconds: heldSeconds });
  }

  /** Brings the level up to date, and then changes it. */
  private update(bucket: Bucket, change: (level: Level) => Partial<Level>): Promise<Level> {
    const burst = Math.max(1, bucket.size * OUR_SHARE);
    return this.levels.update(bucket.key, (stored) => {
      const at = this.clock.now();
      const seconds = stored ? refillSeconds(stored.at, at) : 0;
      const level = {
        tokens: Math.min(burst, (stored?.tokens ?? burst) + seconds * bucket.refillPerSecond * OUR_SHARE),
        heldSeconds: Math.max(0, (stored?.heldSeconds ?? 0) - seconds),
        at,
      };
      return { ...level, ...change(level) };
    });
  }
}
