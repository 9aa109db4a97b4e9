import { isRough } from '../core/analysis/precision';
import { doneBefore } from '../core/measure/handover';
import { longestPhaseText } from './delays';
import { goalWord } from './title';
import { capitalized } from './format';
import { formatGap, roundDown, roundUp } from '../core/time/duration';
import type { Bottleneck, ClockReading, OperationRecord } from '../core/measure/record';
import { cloudAtWork, timeText } from './clocks';

/** Where the operation stands, or how it ended: which clock stopped last, and which phase took the time. */
export function verdictOf(record: OperationRecord): string {
  switch (record.outcome) {
    case 'running':
      return whileRunning(record);
    case 'interrupted':
      return whenInterrupted(record);
    case 'cancelled':
      if (record.nodes.error?.code === 'Superseded') return 'A later change to the pool overtook this one.';
      return record.acceptedSeconds === null && record.origin === 'poolwatch' && !record.operationId
        ? 'Cancelled before the change was made.'
        : 'The operation was cancelled. What it had already done is not rolled back.';
    case 'failed':
      return whenFailed(record);
    case 'succeeded':
      return [whenSucceeded(record), earlyDone(record), whereTheTimeWent(record)].filter(Boolean).join(' ');
  }
}

function whenInterrupted(record: OperationRecord): string {
  const { controlPlane, nodes } = record.steps?.at(-1) ?? record;
  if (cloudAtWork(record)) return 'Poolwatch stopped watching before the end. That does not stop the cloud.';
  const part = controlPlane.state === 'done' ? `${record.cloud} had finished, but ` : '';
  return nodes.state === 'running'
    ? `${part}Poolwatch stopped watching before the nodes were ${goalWord(record)}.`
    : 'Poolwatch stopped before the end.';
}

function whileRunning(record: OperationRecord): string {
  const { cloud } = record;
  // A progressive scale's own clocks run until its last step has ended.
  const { controlPlane, nodes } = record.steps?.at(-1) ?? record;
  const word = goalWord(record);
  if (record.phase === 'preparing') return 'Reading the pool and its nodes before the request is sent.';
  if (record.phase === 'draining') return 'Draining the nodes before their machines are deleted.';
  if (record.phase === 'waiting')
    return `Waiting for ${cloud} to accept the request. Neither clock counts this.`;
  if (record.phase === 'pausing') return 'Pausing before the next step. Neither clock counts this.';
  if (controlPlane.state === 'failed')
    return `${cloud} reported a failure; the nodes are watched a little longer.`;
  if (nodes.state === 'done' && controlPlane.state !== 'running')
    return `The nodes are ${word}; reading the last details.`;
  if (nodes.state !== 'running' && controlPlane.state !== 'running') return 'Reading the last details.';
  if (controlPlane.state === 'done') return `${cloud} has finished; waiting for the nodes to be ${word}.`;
  if (controlPlane.state !== 'running') return `Waiting for the nodes to be ${word}.`;
  if (nodes.state === 'done') return `The nodes are ${word}; waiting for ${cloud} to finish.`;
  return nodes.state === 'running'
    ? `Waiting for ${cloud} and for the nodes.`
    : `Waiting for ${cloud} to finish.`;
}

/** Other tools' files have one outcome for the whole operation, which is kept on the control plane's clock. */
export function failedOnUnknownSide(record: OperationRecord): boolean {
  const { state, source, error } = record.controlPlane;
  if (record.origin !== 'imported' || state !== 'failed') return false;
  return source === 'imported' || !error || (source === null && record.importedFrom !== 'Poolwatch');
}

function after(reading: ClockReading): string {
  const time = timeText(reading);
  return time === null ? '' : ` after ${time}`;
}

/** Why the node clock stopped short of its goal, where that was not its deadline. */
function nodesFault({ nodes }: OperationRecord, word: string): string | null {
  if (nodes.error?.code === 'Superseded')
    return `someone else changed the pool before the nodes were ${word}.`;
  if (nodes.state !== 'failed') return null;
  const cause = nodes.error?.message.split(/(?<=\.)\s|\n/)[0]?.replace(/\.?$/, '.');
  return `the nodes were not ${word}.${cause ? ` ${cause}` : ''}`;
}

function whenFailed(record: OperationRecord): string {
  const { cloud, controlPlane, nodes } = record;
  const word = goalWord(record);
  if (failedOnUnknownSide(record))
    return 'The operation failed. The imported file does not say whether in the cloud or on the nodes.';
  const nodesDone = nodes.state === 'done' ? `, though the nodes were ${word}${after(nodes)}` : '';
  if (controlPlane.state === 'timed-out') return `${cloud} did not finish in time${nodesDone}.`;
  const fault = nodesFault(record, word) ?? `the nodes were not ${word} in time.`;
  if (controlPlane.state === 'done') return `${cloud} finished${after(controlPlane)}, but ${fault}`;
  if (controlPlane.state !== 'failed') return capitalized(fault);
  const neverAccepted =
    record.origin === 'poolwatch' && !record.steps && record.acceptedSeconds === null && !record.operationId;
  if (!neverAccepted) return `${cloud} failed${after(controlPlane)}${nodesDone}.`;
  return controlPlane.seconds === null ? 'The change was not made.' : `${cloud} refused the change.`;
}

/** How long after one clock the other stopped, from the figures as printed; null if those do not differ. */
export function gapText({ controlPlane, nodes, bottleneck }: OperationRecord): string | null {
  const [first, last] = bottleneck === 'nodes' ? [controlPlane, nodes] : [nodes, controlPlane];
  if (!isRough(first) && !isRough(last)) return formatGap(first.seconds ?? 0, last.seconds ?? 0);
  const [from, to] = [roundUp(first.high ?? Infinity), roundDown(last.low ?? 0)];
  const least = to > from ? formatGap(from, to) : null;
  return least && `at least ${least}`;
}

function whyNoNodeTime({ nodes, origin, controlPlane }: OperationRecord): string {
  if (nodes.state === 'unavailable') return 'the nodes could not be watched';
  return origin === 'imported' && controlPlane.source === 'imported'
    ? 'the imported file has no time for the nodes alone'
    : 'there were no nodes to time';
}

function whenSucceeded(record: OperationRecord): string {
  const { cloud, controlPlane, nodes } = record;
  const word = goalWord(record);
  const gap = gapText(record) ?? (isRough(nodes) || isRough(controlPlane) ? 'only' : 'just');
  switch (record.bottleneck) {
    case 'nodes':
      return `The nodes finished last: they were ${word} ${gap} after ${cloud} finished.`;
    case 'control-plane':
      return `${cloud} finished last: ${gap} after the nodes were ${word}.`;
    case 'too-close':
      return `Too close to call: the times at which ${cloud} finished and the nodes were ${word} overlap.`;
    case 'unknown': {
      if (controlPlane.seconds === null)
        return nodes.seconds === null ? 'The change is over.' : `The nodes were ${word}${after(nodes)}.`;
      // A file's one duration for both waits is kept as an upper bound on the cloud's.
      const subject = controlPlane.source === 'imported' && controlPlane.low === 0 ? 'The operation' : cloud;
      return `${subject} finished in ${timeText(controlPlane) ?? ''}; ${whyNoNodeTime(record)}.`;
    }
  }
}

function earlyDone(record: OperationRecord): string | null {
  return doneBefore(record) === 'launched'
    ? `${record.cloud} said "done" before any new machine existed.`
    : null;
}

function whereTheTimeWent(record: OperationRecord): string | null {
  const phase = record.nodes.state === 'done' ? longestPhaseText(record) : null;
  if (phase === null) return null;
  if (record.kind === 'upgrade')
    return `Apart from the wait for its turn, a node's longest measured phase was ${phase}.`;
  if (record.zero === 'unknown')
    return `The start was not seen. Of what is known, the longest phase was ${phase}.`;
  return `${record.bottleneck === 'nodes' ? 'The' : "The nodes'"} longest phase was ${phase}.`;
}

/** A clock's error is a failure only where the clock failed: a cancel is none, and nor is a watch that is missing. */
export function gravityOf({ state }: ClockReading): 'failure' | 'doubt' | 'remark' {
  return state === 'cancelled' ? 'remark' : state === 'unavailable' ? 'doubt' : 'failure';
}

/** Which clock stopped last, for a row of a list. */
export const BOTTLENECKS: Record<Bottleneck, string | null> = {
  'control-plane': 'cloud last',
  nodes: 'nodes last',
  'too-close': 'too close',
  unknown: null,
};
