import type { ClockName } from '../../src/core/analysis/groups';
import type { OperationView } from '../../src/core/operation/view';
import type { ClockReading, ClockSource, OperationRecord } from '../../src/core/measure/record';
import { failedOnUnknownSide } from '../../src/present/verdict';
import { OUTCOMES, type Look } from '../parts/icon';
import { formatBounds, formatRange, isGuess, isRough, roundDown, roundUp } from '../../src/present/format';
import { goalWord } from '../../src/present/title';
import { nodeProgress, readyCount } from '../../src/present/clocks';

/** What one of the two large clocks shows. */
export interface ClockFace {
  /** Null when it has no time. */
  seconds: number | null;
  /** Goes before a figure that is not the whole time: the clock was given up there, or began late, or is rough. */
  qualifier: 'over' | 'at least' | 'at most' | 'about' | null;
  ticking: boolean;
  look: Look;
}

const IDLE_WORDS: Partial<Record<OperationRecord['phase'], string>> = {
  draining: 'Starts after the drain',
  waiting: 'Starts once the request is accepted',
  pausing: 'Paused between steps',
};

function whileRunning({ record, elapsed, showing }: OperationView, clock: ClockName): ClockFace {
  const qualifier: ClockFace['qualifier'] = record.zero === 'unknown' ? 'at least' : null;
  const face = { seconds: showing[clock], qualifier, ticking: false };
  if (record.outcome !== 'running') {
    return { ...face, seconds: null, look: { ...OUTCOMES.interrupted, word: 'Not watched to the end' } };
  }
  const idle = (word: string): ClockFace => ({ ...face, look: { icon: 'debug-pause', tone: 'plain', word } });
  if (elapsed === null) return idle(IDLE_WORDS[record.phase] ?? 'Starts with the request');
  const step = record.steps?.at(-1) ?? record;
  if (step[clock].state !== 'running') return idle(`Stopped for step ${record.steps?.length ?? 1}`);
  const word = clock === 'nodes' ? (nodeProgress(record) ?? 'Watching') : `${record.cloud} is at work`;
  return { ...face, ticking: true, look: { ...OUTCOMES.running, word } };
}

function whyNotApplicable(record: OperationRecord, clock: ClockName): string {
  if (record.origin === 'imported') return 'Not in the imported file';
  if (clock === 'controlPlane') return 'No cloud operation to time';
  return 'No nodes to time';
}

/** Between bounds that are far apart, only a bound is true. */
function stoppedFace(reading: ClockReading): Pick<ClockFace, 'seconds' | 'qualifier'> {
  const { seconds, low, high } = reading;
  if (seconds === null || (high !== null && !isGuess(reading)))
    return { seconds, qualifier: isRough(reading) ? 'about' : null };
  return high === null
    ? { seconds: roundDown(low ?? 0), qualifier: 'at least' }
    : { seconds: roundUp(high), qualifier: 'at most' };
}

export function clockFace(view: OperationView, clock: ClockName): ClockFace {
  const { record } = view;
  const { state, seconds, low } = record[clock];
  const stopped = (look: Look): ClockFace => ({ ...stoppedFace(record[clock]), ticking: false, look });
  const count = clock === 'nodes' ? readyCount(record) : null;
  switch (state) {
    case 'running':
      return whileRunning(view, clock);
    case 'done': {
      const word = clock === 'nodes' ? (count ?? `Nodes ${goalWord(record)}`) : `${record.cloud} finished`;
      return stopped({ ...OUTCOMES.succeeded, word });
    }
    case 'failed':
      return stopped(
        failedOnUnknownSide(record)
          ? { ...OUTCOMES.failed, word: 'Failed, here or on the nodes' }
          : OUTCOMES.failed,
      );
    case 'timed-out': {
      const look = { ...OUTCOMES.failed, word: count ? `Timed out at ${count}` : 'Timed out' };
      return seconds === null ? { ...stopped(look), seconds: low, qualifier: 'over' } : stopped(look);
    }
    case 'cancelled':
      return stopped(OUTCOMES.cancelled);
    case 'unavailable':
      return stopped({ icon: 'warning', tone: 'doubt', word: 'Kubernetes cannot be watched' });
    case 'not-applicable':
      return stopped({ icon: 'dash', tone: 'plain', word: whyNotApplicable(record, clock) });
  }
}

/** "62.00–62.08 s, timed by Azure". */
export function precisionOf(reading: ClockReading, cloud: string): string | null {
  const { low, high, source } = reading;
  if (low === null || source === null) return null;
  const sources: Record<ClockSource, string> = {
    server: `timed by ${cloud}`,
    observed: 'observed',
    recovered: 'recovered after a gap',
    imported: 'imported',
  };
  return `${high === null || isGuess(reading) ? formatRange(low, high) : formatBounds(low, high)}, ${sources[source]}`;
}
