import type { Instant } from './clock';

/** Seconds, with bounds that hold the truth. */
export interface Span {
  low: number;
  best: number;
  high: number;
}

const WALL_RESOLUTION = 0.002;

export function exactly(seconds: number): Span {
  return { low: seconds, best: seconds, high: seconds };
}

export function between(low: number, high: number): Span {
  return { low, best: (low + high) / 2, high };
}

export function addSpans(a: Span, b: Span): Span {
  return { low: a.low + b.low, best: a.best + b.best, high: a.high + b.high };
}

/** What two brackets of one time have in common; undefined if they disagree. */
export function overlap(a: Span, b: { low: number; high: number }): Span | undefined {
  const low = Math.max(a.low, b.low);
  const high = Math.min(a.high, b.high);
  return low <= high ? between(low, high) : undefined;
}

/**
 * The time between two instants, across sleep, restarts and steps of the wall clock. Uptime is the referee:
 * it runs through sleep and ignores steps, so it says which of the two finer clocks to believe.
 */
export function elapsed(from: Instant, to: Instant): Span {
  const wall = to.wall - from.wall;
  const uptime = to.uptime - from.uptime;
  const tolerance = Number.isInteger(from.uptime) && Number.isInteger(to.uptime) ? 1.05 : 0.05;
  const agrees = (seconds: number) => Math.abs(seconds - uptime) <= tolerance;
  const sameProcess = from.process === to.process;
  const mono = to.mono - from.mono;

  if (sameProcess && agrees(mono)) return exactly(mono);
  const byWall = { low: wall - WALL_RESOLUTION, best: wall, high: wall + WALL_RESOLUTION };
  if (agrees(wall)) return byWall;
  const byUptime = between(uptime - tolerance, uptime + tolerance);
  if (sameProcess) return byUptime;
  if (uptime < 0) return byWall;
  // A restart and either a reboot or a step: there is no telling which.
  return { low: Math.min(byWall.low, byUptime.low), best: wall, high: Math.max(byWall.high, byUptime.high) };
}

export function secondsBetween(from: Instant, to: Instant): number {
  return elapsed(from, to).best;
}
