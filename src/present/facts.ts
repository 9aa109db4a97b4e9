import { CLOCKS } from '../core/analysis/groups';
import { isGuess, isRough } from '../core/analysis/precision';
import { originOf } from '../core/measure/imported';
import type { ClockReading, OperationRecord } from '../core/measure/record';
import { formatDuration } from '../core/time/duration';
import { CLOCK_LABELS, clockText, timeText } from './clocks';
import { endedAt, errorOf } from './results';
import { failedOnUnknownSide } from './verdict';

export type Fact = [name: string, value: string];

function known(facts: [string, string | null | undefined][]): Fact[] {
  return facts.filter((fact): fact is Fact => typeof fact[1] === 'string');
}

const MAKERS = {
  poolwatch: null,
  client: 'another tool or a person',
  autoscaler: 'an autoscaler',
  unknown: 'not known',
};
const ZEROS = {
  request: null,
  cloud: "the start of the cloud's operation",
  'first-sign': 'the first sign of the change',
  unknown: 'an unknown time after the change began',
};

/** Of a change that was not Poolwatch's: who made it, what the clocks count from, and where its record is from. */
export function originFacts(record: OperationRecord): Fact[] {
  const origin = originOf(record);
  const zero =
    record.zero ?? (origin === 'attached' ? 'cloud' : origin === 'noticed' ? 'first-sign' : 'request');
  return known([
    ['Made by', MAKERS[record.madeBy ?? (zero === 'request' ? 'poolwatch' : 'unknown')]],
    ['Timed from', ZEROS[zero]],
    ['Imported from', record.origin === 'imported' ? (record.importedFrom ?? 'a file') : null],
  ]);
}

/** The end, where the clocks tell it. A cloud that outlasted its timeout was not seen to end. */
function endFact(record: OperationRecord): [string, string | null] {
  const { controlPlane, nodes, startedAt } = record.steps?.at(-1) ?? record;
  const end = endedAt(record);
  const over = record.outcome !== 'running' && record.outcome !== 'interrupted' && end > startedAt;
  if (controlPlane.state === 'timed-out') return ['Last seen unfinished (UTC)', over ? end : null];
  const untimed = ({ state, seconds, low }: ClockReading) =>
    state !== 'not-applicable' && state !== 'unavailable' && (seconds ?? low) === null;
  const cloudEndedIt = controlPlane.state === 'failed' || controlPlane.state === 'cancelled';
  const known = over && !untimed(controlPlane) && (cloudEndedIt || !untimed(nodes));
  if (isGuess(controlPlane) || isGuess(nodes)) return ['Ended no sooner than (UTC)', known ? end : null];
  const rough = isRough(controlPlane) || isRough(nodes);
  return [rough ? 'Ended about (UTC)' : 'Ended (UTC)', known ? end : null];
}

/** When and on what the operation ran. */
export function circumstancesOf(record: OperationRecord): Fact[] {
  const { queuedSeconds, waitedSeconds, throttledSeconds, acceptedSeconds } = record;
  const throttled = throttledSeconds > 0 ? `, ${formatDuration(throttledSeconds)} of it throttled` : '';
  const noticed = record.zero === 'first-sign' || record.zero === 'unknown';
  return known([
    [noticed ? 'First sign (UTC)' : 'Started (UTC)', record.startedAt],
    endFact(record),
    ...originFacts(record),
    ['Queued', queuedSeconds >= 1 ? `${formatDuration(queuedSeconds)}; on neither clock` : null],
    [
      'Turned away for',
      waitedSeconds > 0 ? `${formatDuration(waitedSeconds)}${throttled}; on neither clock` : null,
    ],
    ['Accepted after', acceptedSeconds ? formatDuration(acceptedSeconds) : null],
    ['Region', record.region],
    ['Size', record.size],
    ['Kubernetes version', record.kubernetesVersion],
    ['Node image', record.nodeImage],
  ]);
}

/** What names the operation. Of a progressive scale, the cloud's ids are those of its latest step. */
export function idsOf(record: OperationRecord): Fact[] {
  const { operationId, correlationId } = record.steps?.at(-1) ?? record;
  const step = record.steps?.length ? ` of step ${record.steps.length}` : '';
  return known([
    ['Cluster', record.cluster],
    [`Operation id${step}`, operationId],
    [`Correlation id${step}`, correlationId],
    ['Run', record.run?.id],
    ['Poolwatch id', record.id],
  ]);
}

/** Those that are known, of the things that a cloud's support asks for. */
export function factsOf(record: OperationRecord): Fact[] {
  const clocks: [string, string | null][] = failedOnUnknownSide(record)
    ? [['Failed after', timeText(record.controlPlane)]]
    : CLOCKS.map((clock) => [CLOCK_LABELS[clock], clockText(record[clock], { bounds: true })]);
  return known([
    ['Pool', record.pool],
    ['Outcome', record.outcome],
    ...clocks,
    [record.outcome === 'cancelled' ? 'Reason' : 'Error', errorOf(record)],
    ...circumstancesOf(record),
    ...idsOf(record),
  ]);
}
