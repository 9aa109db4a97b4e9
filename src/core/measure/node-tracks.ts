import type { NodeDiagnosis } from '../pools/kubernetes';
import type { Goal, NodeFact } from './events';
import { isExcused } from './goal';
import { toMilliseconds } from './reading';
import type { NodeStage, NodeTiming } from './record';
import type { Moment } from './zero';

interface Track {
  node: NodeFact;
  /** It was there at zero. */
  original: boolean;
  /** Its start, kept for when it is later taken away, as a surge node is. */
  start?: Pick<Track['times'], 'ready' | 'schedulable'>;
  times: Partial<Record<'registered' | 'ready' | 'schedulable' | 'cordoned' | 'down' | 'removed', number>>;
}

export interface TimingOptions {
  /** The goal is `met`, or the cloud has `abandoned` its work. */
  ending?: 'met' | 'abandoned' | null;
  /** A time that a long gap hid is unknown. */
  withoutGuesses?: boolean;
}

/** When each node passed each of its phases. */
export class NodeTracks {
  private readonly tracks = new Map<string, Track>();
  /** The middles of long gaps, which stand in for the times that nothing dates. */
  private readonly guesses = new Set<number>();

  constructor(atZero: Iterable<NodeFact>) {
    for (const node of atZero) this.tracks.set(node.name, { node, original: true, times: {} });
  }

  changed(before: NodeFact | undefined, node: NodeFact, moment: Moment): void {
    if (moment.vague) this.guesses.add(moment.best);
    const known = this.tracks.get(node.name);
    // A name that we knew but that has no `before` was either removed, or is new and was first seen late.
    const original = known?.original === true && (before !== undefined || known.times.removed !== undefined);
    const times = known?.times ?? {};
    const track: Track = { node, original, times, start: known?.start };
    this.tracks.set(node.name, track);
    const same = before?.uid === node.uid ? before : undefined;
    if (!same) {
      times.down ??= times.removed;
      times.removed = undefined;
      times.registered = moment.dated(node.createdAt);
    }
    const readyAt = Math.max(moment.dated(node.readyChangedAt), times.registered ?? 0);
    if (!node.ready) times.ready = undefined;
    else if (!same?.ready) times.ready = readyAt;
    if (node.waitingFor !== null) times.schedulable = undefined;
    else if (same?.waitingFor !== null) {
      times.schedulable = readyAt;
      track.start = { ready: times.ready, schedulable: readyAt };
    }
    if (same?.ready && !node.ready) times.down = moment.best;
    if (same && !same.cordoned && node.cordoned) times.cordoned = moment.best;
  }

  removed(node: NodeFact, moment: Moment): void {
    if (moment.vague) this.guesses.add(moment.best);
    const track = this.tracks.get(node.name);
    if (track) track.times.removed = moment.best;
  }

  /** The nodes that the operation touched or still waits for, by name. */
  timings(
    goal: Goal,
    diagnoses: ReadonlyMap<string, NodeDiagnosis>,
    { ending = null, withoutGuesses = false }: TimingOptions = {},
  ): NodeTiming[] {
    const rounded = (seconds: number | undefined) =>
      seconds === undefined || (withoutGuesses && this.guesses.has(seconds)) ? null : toMilliseconds(seconds);
    const timings: NodeTiming[] = [];
    for (const track of this.tracks.values()) {
      const { node } = track;
      const departed = track.times.removed !== undefined || node.cordoned || node.leaving;
      const times = departed ? { ...track.times, ...track.start } : track.times;
      const awaited = times.removed === undefined && isAwaited(goal, node);
      const diagnosis = awaited ? diagnoses.get(node.name) : undefined;
      const waits = awaited && !isLeftAsItIs(goal, track, ending, diagnosis);
      const untouched = Object.values<number | undefined>(times).every((time) => time === undefined);
      if (untouched && !(goal.type === 'at-most' ? waits : awaited)) continue;
      const timing: NodeTiming = {
        name: node.name,
        registered: rounded(times.registered),
        ready: rounded(times.ready),
        schedulable: rounded(times.schedulable),
        stage: stageOf(track, goal, diagnosis),
      };
      for (const phase of ['cordoned', 'down', 'removed'] as const) {
        const seconds = rounded(times[phase]);
        if (seconds !== null) timing[phase] = seconds;
      }
      if (waits) timing.waitingFor = awaitedFor(goal, node, diagnosis);
      if (waits && diagnosis) {
        const { node: _name, ...rest } = diagnosis;
        timing.diagnosis = rest;
      }
      timings.push(timing);
    }
    return timings.sort((a, b) => (a.name < b.name ? -1 : 1));
  }
}

/** Whether the goal still waits for this node in particular. */
export function isAwaited(goal: Goal, node: NodeFact): boolean {
  switch (goal.type) {
    case 'ready':
      return node.waitingFor !== null && !node.leaving && !isExcused(goal, node);
    case 'upgraded':
      if (node.deallocated || node.quarantined || (!node.ready && isExcused(goal, node))) return false;
      return node.waitingFor !== null || !node.onTarget;
    case 'at-most':
      if (goal.poweredOnly && !node.ready) return false;
      if (goal.leaving.length > 0) return goal.leaving.includes(node.name);
      return goal.expected === 0 || node.cordoned || node.leaving === true || !node.ready;
    case 'none':
      return false;
  }
}

/** Whether nothing says that the change will still remove or upgrade this node. */
function isLeftAsItIs(
  goal: Goal,
  { node, times }: Track,
  ending: TimingOptions['ending'],
  diagnosis: NodeDiagnosis | undefined,
): boolean {
  const blocked = (diagnosis?.blockedBy.length ?? 0) > 0;
  if (goal.type === 'upgraded') return ending === 'abandoned' && node.ready && !node.onTarget && !blocked;
  if (goal.type !== 'at-most') return false;
  if (ending === 'met') return true;
  if (blocked || node.leaving) return false;
  if (ending === 'abandoned') return true;
  // A node that was cordoned or down before the change need not be the one that the cloud chooses.
  return goal.leaving.length === 0 && goal.expected > 0 && (times.cordoned ?? times.down) === undefined;
}

function awaitedFor(goal: Goal, node: NodeFact, diagnosis: NodeDiagnosis | undefined): string {
  const blocker = diagnosis?.blockedBy[0];
  if (blocker) return `the disruption budget ${blocker.budget}, which keeps the pod ${blocker.pod}`;
  if (goal.type === 'at-most') return goal.poweredOnly ? 'its machine to stop' : 'its removal';
  if (!node.onTarget && node.ready) return node.cordoned ? 'its drain' : 'its turn to be upgraded';
  return node.waitingFor ?? 'its upgrade';
}

function stageOf({ node, original, times }: Track, goal: Goal, diagnosis?: NodeDiagnosis): NodeStage {
  const upgrading = goal.type === 'upgraded';
  if (times.removed !== undefined) return upgrading && !node.onTarget ? 'replaced' : 'removed';
  if (node.deallocated) return 'deallocated';
  if (upgrading && original && !node.ready) return 'reimaging';
  if (node.cordoned) return diagnosis?.podsToEvict ? 'draining' : 'cordoned';
  if (upgrading && !node.onTarget) return 'outdated';
  if (node.waitingFor === null) return 'schedulable';
  if (upgrading && !original) return 'surge';
  return node.ready ? 'ready' : 'registered';
}
