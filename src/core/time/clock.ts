/**
 * One moment, read from three clocks, in seconds. No single one is enough: `mono` stops in sleep and
 * starts anew in each process, `wall` can be stepped, and `uptime` is coarse and starts anew at boot.
 */
export interface Instant {
  /** Names the process whose `mono` this is. */
  process: string;
  mono: number;
  wall: number;
  uptime: number;
}

export interface Clock {
  now(): Instant;
  /** Counts monotonic time. Rejects with the signal's reason when it aborts. */
  sleep(seconds: number, signal?: AbortSignal): Promise<void>;
}

/** When something was seen, and how much earlier it may have happened. */
export interface Sighting {
  at: Instant;
  /** It had not happened `allowance` seconds before this instant. The same as `at` on a live watch. */
  since: Instant;
  allowance: number;
  /** False when it was found after a gap, so that its arrival says nothing of when it happened. */
  live: boolean;
}

export function isoTime(wall: number): string {
  return new Date(Math.round(wall * 1000)).toISOString();
}
