import { blankReading, bottleneckOf, toMilliseconds } from './reading';
import type { ClockReading, ClockSource, OperationRecord } from './record';

/** The count after each step of a progressive scale, ending exactly on the target. */
export function stepCounts(from: number, to: number, step: number): number[] {
  const stride = Math.sign(to - from) * step;
  const length = Math.ceil(Math.abs(to - from) / step);
  return Array.from({ length }, (_, index) => (index === length - 1 ? to : from + stride * (index + 1)));
}

const WEAKEST_FIRST: ClockSource[] = ['imported', 'recovered', 'observed', 'server'];

function total(values: (number | null)[]): number | null {
  return values.includes(null)
    ? null
    : toMilliseconds(values.reduce<number>((sum, value) => sum + (value ?? 0), 0));
}

function sumOfClocks(readings: ClockReading[], unfinished: ClockReading['state'] | null): ClockReading {
  const timed = readings.filter(({ state }) => state !== 'not-applicable');
  const odd = timed.find(({ state }) => state !== 'done');
  if (odd?.state === 'running' || (!odd && unfinished === 'running')) return blankReading('running');
  if (timed.length === 0)
    return blankReading(readings.length > 0 ? 'not-applicable' : (unfinished ?? 'running'));
  // A step that was refused before it was sent has no time, and takes none away from the others.
  const summed =
    timed.length > 1 ? timed.filter(({ state, seconds }) => state !== 'failed' || seconds !== null) : timed;
  return {
    state: odd?.state ?? unfinished ?? 'done',
    seconds: total(summed.map(({ seconds }) => seconds)),
    low: total(summed.map(({ low }) => low)),
    high: total(summed.map(({ high }) => high)),
    source: WEAKEST_FIRST.find((source) => timed.some((reading) => reading.source === source)) ?? null,
    ...(odd?.error ? { error: odd.error } : {}),
  };
}

/** The planned counts, less those of a scale-down that evictions had passed before their turn. */
function stepsTaken({ plannedSteps = [], outcome }: OperationRecord, steps: OperationRecord[]): number[] {
  const last = steps.at(-1);
  const reached = new Set(steps.map(({ to }) => to));
  const taken = plannedSteps.filter((count) => reached.has(count));
  if (taken.length < steps.length) return plannedSteps;
  if (outcome === 'succeeded' && last?.outcome === 'succeeded') return taken;
  return [...taken, ...plannedSteps.slice(plannedSteps.indexOf(last?.to ?? NaN) + 1)];
}

/** A progressive scale's record: its clocks are the sums of its steps', without the pauses. */
export function withSteps(parent: OperationRecord, steps: OperationRecord[]): OperationRecord {
  const last = steps.at(-1);
  const ended = parent.outcome !== 'running' && parent.outcome !== 'interrupted';
  const outcome = ended && last && last.outcome !== 'succeeded' ? last.outcome : parent.outcome;
  const plannedSteps = stepsTaken(parent, steps);
  const stepsLeft = steps.length < plannedSteps.length;
  const cutShort = ended ? 'cancelled' : 'running';
  const neverSent = last?.outcome === 'failed' && last.nodes.state === 'not-applicable';
  const unfinished = stepsLeft || neverSent ? cutShort : null;
  const controlPlane = sumOfClocks(
    steps.map((step) => step.controlPlane),
    outcome === 'failed' ? null : unfinished,
  );
  const nodes = sumOfClocks(
    steps.map((step) => step.nodes),
    outcome === 'failed' && !neverSent ? null : unfinished,
  );
  const sum = (pick: (step: OperationRecord) => number | null) => total(steps.map(pick));
  const stepPhase =
    last?.phase === 'ended' ? (stepsLeft ? 'pausing' : 'timing') : (last?.phase ?? 'preparing');
  const lows = steps.flatMap((step) => step.lowestReady ?? []);
  return {
    ...parent,
    outcome,
    phase: outcome === 'running' ? stepPhase : 'ended',
    startedAt: steps[0]?.startedAt ?? parent.startedAt,
    waitedSeconds: sum((step) => step.waitedSeconds) ?? 0,
    throttledSeconds: sum((step) => step.throttledSeconds) ?? 0,
    queuedSeconds: sum((step) => step.queuedSeconds) ?? 0,
    acceptedSeconds: last ? sum((step) => step.acceptedSeconds) : null,
    controlPlane,
    nodes: { ...nodes, expected: last?.nodes.expected ?? null, ready: last?.nodes.ready ?? null },
    bottleneck: bottleneckOf(controlPlane, nodes),
    lowestReady: lows.length > 0 ? Math.min(...lows) : null,
    unregistered: last?.unregistered ?? [],
    progress: last?.progress ?? null,
    warnings: [...new Set([...parent.warnings, ...steps.flatMap((step) => step.warnings)])],
    plannedSteps,
    steps,
  };
}
