import type { Clock, Instant } from '../../core/time/clock';
import { secondsBetween } from '../../core/time/elapsed';

/** A stall that falls between two ticks goes unseen, so together these stay under the least allowance. */
const TICK_SECONDS = 0.08;
const LATE_SECONDS = 0.015;
/** What queued up during a stall is read within this long of its end. */
const BACKLOG_SECONDS = 0.05;
const GAP_SECONDS = 1;

/** Notices when this process did not run, since whatever arrived meanwhile is stamped late. */
export class StallDetector {
  private readonly listeners = new Set<() => void>();
  private ticking: AbortController | undefined;
  private lastRan: Instant;
  private stall: { from: Instant; until: Instant } | undefined;

  constructor(private readonly clock: Clock) {
    this.lastRan = clock.now();
  }

  /** Ticks for as long as anyone listens. `onGap` is told of sleep, and of a stall of over a second. */
  listen(onGap: () => void): () => void {
    this.listeners.add(onGap);
    if (!this.ticking) {
      this.ticking = new AbortController();
      this.lastRan = this.clock.now();
      this.tick(this.ticking.signal).catch(() => undefined);
    }
    return () => {
      this.listeners.delete(onGap);
      if (this.listeners.size > 0) return;
      this.ticking?.abort('idle');
      this.ticking = undefined;
    };
  }

  /** The earliest that something which is read now may have arrived. Listeners hear of a gap before it returns. */
  earliest(now: Instant): Instant {
    if (!this.ticking) return now;
    const { lastRan, stall } = this;
    const idle = secondsBetween(lastRan, now);
    this.lastRan = now;
    if (idle > TICK_SECONDS + LATE_SECONDS) {
      // One stall may follow another before the first one's backlog has been read.
      const from = stall && secondsBetween(stall.until, lastRan) < BACKLOG_SECONDS ? stall.from : lastRan;
      this.stall = { from, until: now };
    }
    if (idle > GAP_SECONDS) for (const onGap of [...this.listeners]) onGap();
    return this.stall && secondsBetween(this.stall.until, now) < BACKLOG_SECONDS ? this.stall.from : now;
  }

  private async tick(signal: AbortSignal): Promise<never> {
    for (;;) {
      await this.clock.sleep(TICK_SECONDS, signal);
      this.earliest(this.clock.now());
    }
  }
}
