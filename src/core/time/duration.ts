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
