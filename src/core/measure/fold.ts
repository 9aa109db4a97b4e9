import { kindOf } from '../pools/change';
import { listOf } from '../text';
import { isoTime } from '../time/clock';
import { exactly, type Span } from '../time/elapsed';
import type { Intent, OperationEvent } from './events';
import { excusedBy, expectedOf, meets } from './goal';
import { slowestPhase, summarizePhases } from './milestones';
import { nodeTimingsOf } from './node-starts';
import { overdueChecks } from './overdue';
import { findGoalMet } from './node-clock';
import { blankReading, bottleneckOf, stoppedReading, toMilliseconds, wentWrong } from './reading';
import type { ClockReading, NodeClockReading, OperationRecord, Outcome } from './record';
import { stateOf, type OperationState } from './state';

/** An operation's record: a pure function of its events. `live` says whether anyone is still writing them. */
export function fold(intent: Intent, events: readonly OperationEvent[], live = true): OperationRecord {
  return recordOf(stateOf(intent, events), live);
}

export function recordOf(state: OperationState, live = true): OperationRecord {
  const { intent, imported } = state;
  const provenance = imported?.importedFrom === undefined ? {} : { importedFrom: imported.importedFrom };
  if (imported?.record) return { ...imported.record, id: intent.id, origin: 'imported', ...provenance };
  const calledOff = state.end?.cancelled === true && state.controlPlane.state === 'running';
  const controlPlane = imported?.controlPlane ?? (calledOff ? blankReading('cancelled') : state.controlPlane);
  const { reading, warnings } = readNodeClock(state);
  const nodes = imported?.nodes ?? reading;
  const outcome = outcomeOf(state, [controlPlane, nodes], live);
  const readyOverTime = readyOverTimeOf(state);
  const accepted = imported?.acceptedSeconds ?? state.acceptedSeconds;
  // A change that is found late is replayed with all that came after it, and nodes that join then are the next one's.
  const joinedBy =
    state.goal?.type === 'at-most'
      ? -Infinity
      : controlPlane.state === 'not-applicable'
        ? (nodes.high ?? Infinity)
        : Infinity;
  const ending = nodes.state === 'done' ? 'met' : state.abandoned ? 'abandoned' : null;
  const nodeTimings = nodeTimingsOf(state, { ending, withoutGuesses: true }).filter(
    ({ registered }) => registered === null || registered <= joinedBy,
  );
  const starts = nodeTimings.filter(({ requested, registered }) => (requested ?? registered) !== null);
  const replaces = state.goal?.type === 'ready' && excusedBy(state.goal).length > 0;
  const followsCount = intent.origin !== 'poolwatch' && !replaces;
  const goalCount = state.goal?.type === 'ready' ? state.goal.expected : nodes.expected;
  const to = followsCount ? (goalCount ?? intent.to) : intent.to;
  // Both clocks share the unknown start, so the verdict between them stands.
  const bounded = <Reading extends ClockReading>(clock: Reading) =>
    state.startUnknown ? { ...clock, high: null } : clock;
  return {
    version: 1,
    id: intent.id,
    kind: kindOf(intent),
    cluster: intent.cluster,
    pool: intent.change.pool ?? null,
    sandbox: intent.sandbox !== null,
    origin: intent.origin,
    ...provenance,
    ...authorship(state),
    cloud: intent.cloud,
    outcome,
    phase: outcome === 'running' ? phaseOf(state) : 'ended',
    startedAt: isoTime(state.zero?.wall ?? intent.at.wall),
    waitedSeconds: toMilliseconds(state.waitedSeconds),
    throttledSeconds: toMilliseconds(state.throttledSeconds),
    queuedSeconds: toMilliseconds(state.queuedSeconds),
    acceptedSeconds: accepted === null ? null : toMilliseconds(accepted),
    controlPlane: bounded(controlPlane),
    nodes: bounded(nodes),
    bottleneck: bottleneckOf(controlPlane, nodes),
    nodeTimings,
    slowestPhase: slowestPhase(summarizePhases(starts)),
    checks: nodes.state === 'done' ? [] : overdueChecks(state, nodeTimings),
    ...(state.claims.size > 0 ? { claimTimings: [...state.claims.values()] } : {}),
    readyOverTime,
    lowestReady: readyOverTime.reduce<number | null>((low, { ready }) => Math.min(low ?? ready, ready), null),
    unregistered: nodes.state === 'done' ? [] : state.unregistered,
    progress: outcome === 'running' ? state.progress : null,
    warnings: [
      ...state.warnings,
      ...warnings,
      ...meanwhile(state),
      ...(state.interruption ? [state.interruption.message] : []),
    ],
    request: intent.change,
    // The count at which another's upgrade was found may have included its surge.
    from: intent.change.action === 'upgrade' ? to : intent.from,
    to,
    operationId: state.operation?.operationId ?? null,
    correlationId: state.operation?.correlationId ?? null,
    ...state.environment,
    ...(intent.run ? { run: intent.run } : {}),
    ...(intent.parent ? { parent: intent.parent } : {}),
    ...(intent.plannedSteps ? { plannedSteps: intent.plannedSteps } : {}),
  };
}

function authorship({ intent, startUnknown }: OperationState): Pick<OperationRecord, 'madeBy' | 'zero'> {
  switch (intent.origin) {
    case 'poolwatch':
      return { madeBy: 'poolwatch', zero: 'request' };
    case 'attached':
      return { madeBy: intent.madeBy ?? 'client', zero: 'cloud' };
    case 'noticed':
      return { madeBy: intent.madeBy ?? 'unknown', zero: startUnknown ? 'unknown' : 'first-sign' };
    case 'imported':
      return {};
  }
}

function spanOf({ low, seconds, high }: ClockReading): Span | null {
  return low === null || seconds === null || high === null ? null : { low, best: seconds, high };
}

export function readNodeClock(state: OperationState): { reading: NodeClockReading; warnings: string[] } {
  const { goal, ledger } = state;
  const counted = {
    expected: goal && goal.type !== 'none' ? expectedOf(goal, ledger.counts) : null,
    ready: state.nodesCurrentAsOf ? ledger.counts.ready : null,
  };
  const only = (reading: ClockReading) => ({ reading: { ...reading, ...counted }, warnings: [] });

  const neverSent = state.request === 'refused' || (state.end !== null && state.request !== 'accepted');
  if (neverSent || goal?.type === 'none') return only(blankReading('not-applicable'));
  if (state.nodesGivenUp) return only(state.nodesGivenUp);
  if (!goal || !state.zero) return only(blankReading('running'));
  if (ledger.atZero && meets(goal, ledger.atZero)) return only(blankReading('not-applicable'));

  // With no control plane to wait for, a goal that is met is met for good.
  const end = state.controlPlane.state === 'not-applicable' ? exactly(0) : spanOf(state.controlPlane);
  const { at, resumed, doubtful } = findGoalMet(goal, ledger.tallies, end);
  const warnings = [];
  // A node that is being reimaged can be absent for a while, with a surge node in its place.
  if (resumed && goal.type !== 'upgraded')
    warnings.push(
      'The nodes met their goal and lost it again before the control plane ended, so their clock resumed.',
    );
  if (doubtful)
    warnings.push(
      'The nodes lost their goal at a time that cannot be told from the end of the control plane.',
    );
  const reading = at
    ? stoppedReading('done', at, at.live ? 'observed' : 'recovered')
    : blankReading(state.end ? 'unavailable' : 'running');
  return { reading: { ...reading, ...counted }, warnings };
}

/** What happened to the pool that the node clock does not wait for. */
function meanwhile({ ledger, goal }: OperationState): string[] {
  const disturbed = [...ledger.disturbed.keys()];
  const quarantined =
    ledger.counts.quarantined > 0 && goal?.type === 'upgraded'
      ? [...ledger.nodes.values()].filter((node) => node.quarantined)
      : [];
  const groups: [string, string[]][] = [
    ['Removed meanwhile, and not by this change', disturbed.filter((name) => !ledger.nodes.has(name))],
    [
      'Stopped being Ready meanwhile, and not by this change',
      disturbed.filter((name) => ledger.nodes.has(name)),
    ],
    ['Quarantined and not upgraded, and so not awaited', quarantined.map(({ name }) => name)],
  ];
  return groups.flatMap(([what, names]) => (names.length > 0 ? `${what}: ${listOf(names)}.` : []));
}

function outcomeOf(state: OperationState, clocks: ClockReading[], live: boolean): Outcome {
  if (!state.end) return live && !state.interruption ? 'running' : 'interrupted';
  if (state.end.cancelled || clocks.some((clock) => clock.state === 'cancelled')) return 'cancelled';
  return clocks.some(wentWrong) ? 'failed' : 'succeeded';
}

function phaseOf(state: OperationState): OperationRecord['phase'] {
  if (state.zero) return 'timing';
  if (state.request === 'deferred') return 'waiting';
  return state.draining ? 'draining' : 'preparing';
}

function readyOverTimeOf({
  ledger,
  zero,
  nodesCurrentAsOf,
}: OperationState): OperationRecord['readyOverTime'] {
  if (!zero || !nodesCurrentAsOf) return [];
  const points = ledger.atZero ? [{ seconds: 0, ready: ledger.atZero.ready }] : [];
  const add = (seconds: number, ready: number) => {
    const last = points.at(-1);
    if (last?.ready !== ready)
      points.push({ seconds: Math.max(last?.seconds ?? 0, toMilliseconds(seconds)), ready });
  };
  for (const { moment, arrivals, ready } of ledger.tallies) {
    const before = points.at(-1)?.ready;
    // What a long gap hid is drawn where it was found.
    const known = (seconds: number) => (moment.vague && seconds === moment.best ? moment.high : seconds);
    if (before === undefined) add(0, ready - arrivals.length);
    if (before === undefined || ready - before === arrivals.length) {
      const times = arrivals.map(known).sort((a, b) => a - b);
      times.forEach((seconds, index) => add(seconds, ready - arrivals.length + index + 1));
    } else add(known(moment.best), ready);
  }
  return points;
}
