import type { ClockName } from '../core/analysis/groups';
import { isGuess, isRough } from '../core/analysis/precision';
import type { ClockReading, OperationRecord } from '../core/measure/record';
import {
  formatBounds,
  formatDuration,
  formatRange,
  formatTime,
  formatUpperBound,
} from '../core/time/duration';
import { goalWord } from './title';

export const CLOCK_LABELS: Record<ClockName, string> = { controlPlane: 'Control plane', nodes: 'Nodes' };

/** "13.3 s", or for a rough time "2.3 to 18.1 s", "at least 2.3 s" or "at most 18.1 s". Null with no time. */
export function timeText(reading: ClockReading): string | null {
  const { seconds, low, high } = reading;
  if (seconds === null) return null;
  if (!isRough(reading)) return formatTime(seconds);
  if (low === 0 && high !== null && isGuess(reading)) return `at most ${formatUpperBound(high)}`;
  return low === null && high === null ? `about ${formatTime(seconds)}` : formatRange(low ?? 0, high);
}

/** As `timeText`, until the last of the clocks stopped. */
export function latestTimeText(readings: ClockReading[]): string | null {
  const [last, ...others] = readings
    .filter(({ seconds }) => seconds !== null)
    .sort((a, b) => (b.seconds ?? 0) - (a.seconds ?? 0));
  if (!last) return null;
  const rivals = others.filter((other) => isRough(other) && (other.high ?? Infinity) > (last.high ?? 0));
  if (rivals.length === 0 && !isRough(last)) return timeText(last);
  const all = [last, ...others];
  const high = Math.max(...all.map((one) => one.high ?? Infinity));
  return formatRange(Math.max(...all.map(({ low }) => low ?? 0)), high < Infinity ? high : null);
}

/** A clock's time with how it ended, or else its state. */
export function clockText(reading: ClockReading, { bounds = false } = {}): string {
  const { low, high } = reading;
  const [time, state] = [timeText(reading), reading.state.replace('-', ' ')];
  if (time === null)
    return reading.state === 'timed-out' && low ? `${state} after ${formatDuration(low)}` : state;
  const within =
    !bounds || low === null || high === null || isRough(reading) ? '' : ` (${formatBounds(low, high)})`;
  return `${reading.state === 'done' ? '' : `${state} after `}${time}${within}`;
}

/** Of a progressive scale, the latest step tells. A cloud that outlasted its timeout was not seen to end. */
export function cloudAtWork(record: OperationRecord): boolean {
  const { state } = (record.steps?.at(-1) ?? record).controlPlane;
  return state === 'running' || state === 'timed-out';
}

/** "4 of 5 Ready", or where nodes are leaving, "4 Ready, 3 wanted". `of` is shorter where room is scarce. */
export function readyCount(record: OperationRecord, of: ' of ' | '/' = ' of '): string | null {
  const { ready, expected, state } = record.nodes;
  if (ready === null || state === 'not-applicable' || state === 'unavailable') return null;
  if (expected === null) return `${ready} Ready`;
  if (goalWord(record) !== 'gone' && ready <= expected) return `${ready}${of}${expected} Ready`;
  return ready === expected ? `${ready} Ready` : `${ready} Ready, ${expected} wanted`;
}

/** An upgrade can have all its nodes Ready and most of its work ahead. */
export function nodeProgress(record: OperationRecord, of?: ' of ' | '/'): string | null {
  const count = readyCount(record, of);
  if (count === null || record.kind !== 'upgrade' || record.nodes.state !== 'running') return count;
  const left = record.nodeTimings.filter(
    ({ waitingFor, stage }) => waitingFor !== undefined && stage !== 'surge',
  );
  return left.length > 0 ? `${count}, ${left.length} to go` : count;
}
