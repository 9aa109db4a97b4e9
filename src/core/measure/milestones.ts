import { quantileSorted } from 'simple-statistics';

export const MILESTONES = [
  'pending',
  'requested',
  'launched',
  'booted',
  'registered',
  'ready',
  'schedulable',
  'serving',
] as const;

export type Milestone = (typeof MILESTONES)[number];

/** One node's start, in seconds on one clock: from an operation's zero, or from the epoch. Null is unknown. */
export type MilestoneTimes = Record<Milestone, number | null>;

/** The stretch between two milestones. */
export interface PhaseSpan {
  from: Milestone;
  to: Milestone;
}

export interface Phase extends PhaseSpan {
  seconds: number;
}

export interface PhaseSummary extends PhaseSpan {
  n: number;
  median: number;
  /** Null under ten samples. */
  p90: number | null;
  max: number;
}

/** Kubernetes stamps whole seconds, and an offset is measured to one more. */
export const RESOLUTION_SECONDS = 2;
const FEWEST_FOR_P90 = 10;
/** An autoscaler acts on a pod within this long, and gives a machine as long again to join. */
const AUTOSCALER_SECONDS = 15 * 60;

const position = (milestone: Milestone) => MILESTONES.indexOf(milestone);
const FROM_REGISTERED = MILESTONES.slice(position('registered'));
const BEFORE_REGISTERED = MILESTONES.slice(0, position('registered')).reverse();
const rounded = (seconds: number) => Math.round(seconds * 1000) / 1000;

export function byMilestone<T>(value: (milestone: Milestone) => T): Record<Milestone, T> {
  // Written out, since a year of history makes hundreds of thousands.
  return {
    pending: value('pending'),
    requested: value('requested'),
    launched: value('launched'),
    booted: value('booted'),
    registered: value('registered'),
    ready: value('ready'),
    schedulable: value('schedulable'),
    serving: value('serving'),
  };
}

/**
 * All eight, none before the one that it follows. It works outward from `registered`, the surest. A time that is out
 * of order by more than the resolution belongs to something else, such as a later reboot, and becomes unknown; but
 * `ready` and `schedulable` include what comes before them, so they move up to it. A pod that had waited since
 * long before the machine was asked for did not wait for this node, so its time is no part of the start.
 */
export function inOrder(given: Partial<MilestoneTimes>): MilestoneTimes {
  const times = byMilestone((milestone) => given[milestone] ?? null);
  let latest = -Infinity;
  for (const milestone of FROM_REGISTERED) {
    const time = times[milestone];
    if (time === null) continue;
    if (milestone === 'serving' && time < latest - RESOLUTION_SECONDS) times.serving = null;
    else times[milestone] = latest = Math.max(latest, time);
  }
  let earliest = times.registered ?? times.ready ?? times.schedulable ?? times.serving ?? Infinity;
  for (const milestone of BEFORE_REGISTERED) {
    const time = times[milestone];
    if (time === null) continue;
    const longest = times.requested === null ? 2 * AUTOSCALER_SECONDS : AUTOSCALER_SECONDS;
    const stale = milestone === 'pending' && earliest !== Infinity && earliest - time > longest;
    if (stale || time > earliest + RESOLUTION_SECONDS) times[milestone] = null;
    else times[milestone] = earliest = Math.min(earliest, time);
  }
  return times;
}

/** The time between each two neighbouring milestones that are known. None is negative. */
export function phasesOf(start: Partial<MilestoneTimes>): Phase[] {
  return phasesBetween(inOrder(start));
}

/** As `phasesOf`, for times that are in order already. */
export function phasesBetween(times: MilestoneTimes): Phase[] {
  const phases: Phase[] = [];
  let from: Milestone | undefined;
  let began = 0;
  for (const to of MILESTONES) {
    const time = times[to];
    if (time === null) continue;
    if (from) phases.push({ from, to, seconds: rounded(time - began) });
    from = to;
    began = time;
  }
  return phases;
}

export function samePhase(a: PhaseSpan, b: PhaseSpan): boolean {
  return a.from === b.from && a.to === b.to;
}

export function overlap(a: PhaseSpan, b: PhaseSpan): boolean {
  return position(a.from) < position(b.to) && position(b.from) < position(a.to);
}

function inSequence(a: PhaseSpan, b: PhaseSpan): number {
  return position(a.from) - position(b.from) || position(a.to) - position(b.to);
}

/** Each phase that any of the starts has, in the order in which they happen. */
export function summarizePhases(starts: readonly Partial<MilestoneTimes>[]): PhaseSummary[] {
  return summarizeSamples(phaseSamples(starts.map(phasesOf)));
}

export interface PhaseSamples extends PhaseSpan {
  values: number[];
}

/** The seconds of each phase, from each start's phases. */
export function phaseSamples(starts: readonly (readonly Phase[])[]): PhaseSamples[] {
  const samples: PhaseSamples[] = [];
  for (const phases of starts) {
    for (const phase of phases) {
      let known: PhaseSamples | undefined;
      for (const one of samples) if (samePhase(one, phase)) known = one;
      if (known) known.values.push(phase.seconds);
      else samples.push({ from: phase.from, to: phase.to, values: [phase.seconds] });
    }
  }
  return samples.sort(inSequence);
}

export function summarizeSamples(samples: readonly PhaseSamples[]): PhaseSummary[] {
  return samples.map(({ from, to, values }) => {
    const sorted = ascending(values);
    const at = (share: number) => rounded(quantileSorted(sorted, share));
    const p90 = values.length < FEWEST_FOR_P90 ? null : at(0.9);
    return { from, to, n: values.length, median: at(0.5), p90, max: at(1) };
  });
}

/** A typed array sorts several times faster than a comparator does. */
export function ascending(values: readonly number[]): number[] {
  const sorted = new Float64Array(values).sort();
  return values.map((_, index) => sorted[index] ?? 0);
}

/**
 * The phases that make up a typical start, to be stacked or added. Where nodes know different milestones their phases
 * overlap, and the one with more samples stands, or else the finer.
 */
export function typicalPhases(summaries: readonly PhaseSummary[]): PhaseSummary[] {
  const width = ({ from, to }: PhaseSpan) => position(to) - position(from);
  const chosen: PhaseSummary[] = [];
  for (const phase of summaries.toSorted((a, b) => b.n - a.n || width(a) - width(b))) {
    if (!chosen.some((other) => overlap(phase, other))) chosen.push(phase);
  }
  return chosen.sort(inSequence);
}

/** The typical phase with the longest median, which is its `seconds`. Of one start, it is its longest phase. */
export function slowestPhase(summaries: readonly PhaseSummary[]): Phase | null {
  const [slowest] = typicalPhases(summaries).sort((a, b) => b.median - a.median);
  return slowest ? { from: slowest.from, to: slowest.to, seconds: slowest.median } : null;
}
