import { invalid } from '../errors';

const UNIT_SECONDS: Record<string, number> = { ms: 0.001, s: 1, m: 60, min: 60, h: 3600, d: 86_400 };
const PART = /(\d+(?:\.\d+)?)\s*(ms|min|s|m|h|d)\s*/g;
const LONGEST_DAYS = 20;

/** Reads `90`, `90s`, `1m30s`, `1.5h` or `250ms` as seconds. `what` names the input in an error. */
export function parseDuration(input: string | number, what = 'The duration'): number {
  const text = String(input).trim().toLowerCase();
  const withUnit = /^\d+(\.\d+)?$/.test(text) ? `${text}s` : text;
  if (withUnit === '' || withUnit.length > 40 || withUnit.replace(PART, '') !== '') {
    throw invalid(`${what} "${text.slice(0, 40)}" is not a duration. Write it like 90s, 5m or 1h30m.`);
  }
  let seconds = 0;
  for (const [, amount, unit = 's'] of withUnit.matchAll(PART)) {
    seconds += Number(amount) * (UNIT_SECONDS[unit] ?? 1);
  }
  if (seconds > LONGEST_DAYS * 86_400) {
    throw invalid(`${what} "${text}" is too long. Give at most ${LONGEST_DAYS}d.`);
  }
  return seconds;
}

/** "0.04 s", "13.3 s", "2 min 5 s" or "1 h 12 min". */
export function formatDuration(seconds: number): string {
  if (seconds > 0 && seconds < 0.095) return `${seconds.toFixed(2)} s`;
  if (seconds < 119.95) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  if (whole < 3600) return `${Math.floor(whole / 60)} min${whole % 60 ? ` ${whole % 60} s` : ''}`;
  const minutes = Math.round(whole / 60);
  return `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ''}`;
}

/** A clock's time as it is printed: to the tenth of a second, and from an hour up to the second. */
export function printedSeconds(seconds: number): number {
  return seconds < 3599.95 ? Number(seconds.toFixed(1)) : Math.floor(seconds + 0.05);
}

/** Every tenth of it: "13.3 s", "2 min 5.3 s" or "1 h 12 min 5 s". */
function spell(seconds: number): string {
  const tenths = Math.round(seconds * 10);
  if (tenths < 1200) return `${(tenths / 10).toFixed(1)} s`;
  const parts = {
    h: Math.floor(tenths / 36_000),
    min: Math.floor(tenths / 600) % 60,
    s: (tenths % 600) / 10,
  };
  return Object.entries(parts)
    .flatMap(([unit, amount]) => (amount > 0 ? `${amount} ${unit}` : []))
    .join(' ');
}

/** A clock's time. Every view rounds it alike, so that the gap between two can be checked by subtracting. */
export function formatTime(seconds: number): string {
  return spell(printedSeconds(seconds));
}

/** The difference of two times as they are printed; null if they print alike. */
export function formatGap(a: number, b: number): string | null {
  const gap = Math.abs(printedSeconds(a) - printedSeconds(b));
  return gap > 0 ? spell(gap) : null;
}

export const roundDown = (seconds: number) => Math.floor(seconds * 10 + 1e-6) / 10;
export const roundUp = (seconds: number) => Math.ceil(seconds * 10 - 1e-6) / 10;

/** "2.3 to 18.1 s" or "at least 2.3 s", rounded outward so that it still holds the truth. */
export function formatRange(low: number, high: number | null): string {
  const from = spell(roundDown(low));
  if (high === null) return `at least ${from}`;
  return `${roundUp(high) < 120 ? from.replace(' s', '') : from} to ${spell(roundUp(high))}`;
}

export function formatUpperBound(high: number): string {
  return spell(roundUp(high));
}

/** "62.00–62.08 s", rounded outward. */
export function formatBounds(low: number, high: number): string {
  const down = Math.floor(low * 100 + 1e-6) / 100;
  const up = Math.ceil(high * 100 - 1e-6) / 100;
  return `${down.toFixed(2)}–${up.toFixed(2)} s`;
}
