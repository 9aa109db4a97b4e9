import {
  inOrder,
  MILESTONES,
  phasesOf,
  type Milestone,
  type MilestoneTimes,
  type PhaseSummary,
} from '../core/measure/milestones';
import type { ClaimTiming, NodeStage, NodeTiming, OperationRecord } from '../core/measure/record';
import { milestonesOf, requestedByDefault } from '../core/analysis/phases';
import { plural } from '../core/text';
import { formatDuration } from '../core/time/duration';
import { goalWord } from './title';
import { capitalized } from './format';
import { phaseWords } from './phases';

/** How a stretch is drawn. A phase of the start is known by the milestone that ends it. */
export type StretchKind = `to-${Milestone}` | 'absent' | 'in-service' | 'cordoned' | 'down';

export interface Stretch {
  kind: StretchKind;
  /** What happens in it, as in "its longest phase was …". */
  words: string;
  /** The node only serves or awaits its turn, so it is no slowness. */
  idle?: true;
  /** Seconds from zero. `to` is null while it lasts. */
  from: number;
  to: number | null;
}

/** One row of a waterfall: a node, a claim, or a machine that is not a node yet. */
export interface Timeline {
  name: string;
  stage: string;
  stretches: Stretch[];
  end: { at: number; as: 'ready' | 'gone' } | null;
  /** Why it has not ended, first in a line and then in detail. */
  notes: string[];
  /** Lower ranks come first; within one, the slowest. */
  rank: number;
}

type Activity = Omit<Stretch, 'from' | 'to'>;

/** From `at` until the next turn. One with no activity is the end. */
type Turn = [at: number | null | undefined, activity: Activity | null];

export const STAGES: Record<NodeStage, string> = {
  outdated: 'Not begun',
  surge: 'Surge',
  cordoned: 'Cordoned',
  draining: 'Draining',
  reimaging: 'Reimaging',
  registered: 'Registered',
  ready: 'Starting',
  replaced: 'Replaced',
  deallocated: 'Deallocated',
  removed: 'Removed',
  schedulable: 'Ready',
};

const RANKS = { diagnosed: 0, waiting: 1, unregistered: 2, ended: 3, untouched: 4 };

const IN_SERVICE: Activity = { kind: 'in-service', words: 'in service', idle: true };
const DRAINING: Activity = { kind: 'cordoned', words: 'draining' };
const ABSENT: Activity = { kind: 'absent', words: 'waiting for the machine to join' };

function startPhase(from: Milestone, to: Milestone): Activity {
  return { kind: `to-${to}`, words: phaseWords({ from, to }) };
}

/** A turn at each known milestone. After the last comes the phase that is under way, or else service. */
function startTurns(times: MilestoneTimes, underWay: boolean): Turn[] {
  const last = MILESTONES.findLast((milestone) => times[milestone] !== null);
  if (!last) return [];
  const awaited = (['registered', 'ready', 'schedulable'] as const).find(
    (next) => MILESTONES.indexOf(next) > MILESTONES.indexOf(last),
  );
  return [
    ...phasesOf(times).map(({ from, to }): Turn => [times[from], startPhase(from, to)]),
    [times[last], underWay && awaited ? startPhase(last, awaited) : IN_SERVICE],
  ];
}

function stretchesOf(turns: Turn[], ended: boolean): Stretch[] {
  const known = turns
    .flatMap(([at, activity]) => (at == null ? [] : [{ at, activity }]))
    .sort((a, b) => a.at - b.at);
  return known.flatMap(({ at, activity }, index) => {
    const to = known[index + 1]?.at ?? null;
    return activity && (to === null ? !ended : to > at) ? [{ ...activity, from: at, to }] : [];
  });
}

/** Nothing is known of a node after the watching has ended. */
export function waitVerb({ outcome }: OperationRecord, count = 1): string {
  if (outcome === 'running') return count === 1 ? 'waits' : 'wait';
  return `${count === 1 ? 'was' : 'were'} still waiting`;
}

/** What is known of why a node waits, a line each. */
export function diagnosisLines({ diagnosis }: NodeTiming): string[] {
  if (!diagnosis) return [];
  return [
    ...(diagnosis.podsToEvict ? [`${plural(diagnosis.podsToEvict, 'pod')} still to be evicted`] : []),
    ...diagnosis.daemonSetPods.map((pod) => `Pod not Ready: ${pod}`),
    ...diagnosis.events,
  ];
}

const QUEUED: Activity = { kind: 'cordoned', words: 'waiting for its turn, then draining', idle: true };
const TOGETHER_SECONDS = 2;
const together = new WeakMap<OperationRecord, boolean>();

/** Where a cloud cordons all the old nodes at once, a cordon does not say when a node's drain began. */
function cordonedTogether(record: OperationRecord): boolean {
  const known = together.get(record);
  if (known !== undefined) return known;
  const old = record.nodeTimings.filter(({ registered }) => registered === null);
  const first = old.find(({ cordoned }) => cordoned !== undefined)?.cordoned ?? NaN;
  const found =
    old.length > 1 && old.every(({ cordoned = NaN }) => Math.abs(cordoned - first) <= TOGETHER_SECONDS);
  together.set(record, found);
  return found;
}

function nodeTimeline(timing: NodeTiming, record: OperationRecord): Timeline {
  const { name, registered, ready, schedulable, cordoned, down, removed, stage, waitingFor } = timing;
  const upgrade = record.kind === 'upgrade';
  const times = milestonesOf(timing, record);
  const left = Math.max(cordoned ?? 0, down ?? 0, removed ?? 0);
  const notReady: Activity = {
    kind: 'down',
    words:
      removed !== undefined
        ? 'shutting down'
        : upgrade
          ? 'reimaging'
          : down === undefined
            ? 'waiting to be Ready'
            : 'waiting to be Ready again',
  };
  // With no time of its own for schedulable, a node that went on to leave is taken to have served from Ready.
  const start = startTurns(times, ready === null || left <= ready);
  const turns: Turn[] = [
    [cordoned, upgrade && cordonedTogether(record) ? QUEUED : DRAINING],
    [down, notReady],
    ...start,
    [removed, null],
  ];

  const first = Math.min(...turns.map(([at]) => at ?? Infinity));
  const untouched: Activity = upgrade
    ? { ...IN_SERVICE, words: 'waiting for its turn' }
    : goalWord(record) === 'gone'
      ? { kind: 'in-service', words: 'waiting to be removed' }
      : IN_SERVICE;
  const byStage: Partial<Record<NodeStage, Activity>> = {
    registered: startPhase('registered', 'ready'),
    reimaging: notReady,
    ready: startPhase('ready', 'schedulable'),
    outdated: untouched,
  };
  let opening = first === Infinity ? (byStage[stage] ?? DRAINING) : untouched;
  if (first === start[0]?.[0]) {
    const joining: Activity = upgrade
      ? { ...ABSENT, words: 'waiting for its turn and its machine', idle: true }
      : ABSENT;
    opening = registered === null && !upgrade ? notReady : joining;
  }
  if (first > 0) turns.unshift([0, opening]);

  const waiting = waitingFor !== undefined;
  const notes =
    waiting && stage !== 'outdated'
      ? [`${capitalized(waitVerb(record))} for ${waitingFor}`, ...diagnosisLines(timing)]
      : [];
  let rank = notes.length > 1 ? RANKS.diagnosed : RANKS.waiting;
  if (notes.length === 0) rank = waiting ? RANKS.untouched : RANKS.ended;
  const lastTurn = Math.max(0, ...turns.map(([at]) => at ?? 0));
  const gone = stage === 'deallocated' ? down : removed;
  let end: Timeline['end'] = gone === undefined ? null : { at: lastTurn, as: 'gone' };
  if (stage === 'schedulable' && schedulable !== null) end = { at: schedulable, as: 'ready' };
  return {
    name,
    stage: STAGES[stage],
    stretches: stretchesOf(turns, !waiting),
    end: waiting ? null : end,
    notes,
    rank,
  };
}

/** The time that the node itself took. In an upgrade, the last to end may only have been the last in line. */
function ownSeconds({ stretches, end }: Timeline, { kind }: OperationRecord): number {
  if (!end || kind !== 'upgrade') return end?.at ?? 0;
  return stretches.reduce((sum, { idle, from, to }) => (idle ? sum : sum + (to ?? from) - from), 0);
}

function slowestFirst(timelines: Timeline[], record: OperationRecord): Timeline[] {
  return timelines.sort((a, b) => a.rank - b.rank || ownSeconds(b, record) - ownSeconds(a, record));
}

const drawn = new WeakMap<OperationRecord, readonly Timeline[]>();

/** Slowest first, after those that are still awaited. The verdict and the waterfall both ask, so it is kept. */
export function nodeTimelines(record: OperationRecord): readonly Timeline[] {
  const timelines = drawn.get(record) ?? timelinesOf(record);
  drawn.set(record, timelines);
  return timelines;
}

function timelinesOf(record: OperationRecord): Timeline[] {
  const { nodeTimings, unregistered, nodes } = record;
  const absent = (name: string, stage: string, notes: string[]): Timeline => {
    const activity = requestedByDefault(record) === null ? ABSENT : startPhase('requested', 'registered');
    return {
      name,
      stage,
      stretches: [{ ...activity, from: 0, to: null }],
      end: null,
      notes,
      rank: RANKS.unregistered,
    };
  };
  const known = new Set(nodeTimings.map(({ name }) => name));
  const machines = unregistered.filter((name) => !known.has(name));
  const timelines = [
    ...nodeTimings.map((timing) => nodeTimeline(timing, record)),
    ...machines.map((name) => absent(name, 'No node', ['The machine exists, but has not registered'])),
  ];
  const begun = record.readyOverTime.length > 0 && record.outcome !== 'interrupted';
  if (begun && goalWord(record) === 'Ready' && (nodes.state === 'running' || nodes.state === 'timed-out')) {
    const missing =
      (nodes.expected ?? 0) -
      (nodes.ready ?? 0) -
      timelines.filter(({ rank }) => rank !== RANKS.ended).length;
    if (missing > 0)
      timelines.push(absent(plural(missing, timelines.length > 0 ? 'more node' : 'node'), 'Awaited', []));
  }
  return slowestFirst(timelines, record);
}

export const CLAIM_CONDITIONS = ['created', 'launched', 'registered', 'initialized', 'ready'] as const;

function claimTimeline(claim: ClaimTiming, record: OperationRecord): Timeline {
  const { name, created, launched, registered, ready, waitingFor } = claim;
  // A claim is Ready once its node has shed its start-up taints.
  const times = inOrder({ requested: created, launched, registered, schedulable: ready });
  return {
    name,
    stage: capitalized(CLAIM_CONDITIONS.findLast((condition) => claim[condition] !== null) ?? 'created'),
    stretches: stretchesOf(startTurns(times, true), ready !== null),
    end: ready === null ? null : { at: ready, as: 'ready' },
    notes: waitingFor === undefined ? [] : [`${capitalized(waitVerb(record))} for ${waitingFor}`],
    rank: ready === null ? RANKS.waiting : RANKS.ended,
  };
}

export function claimTimelines(record: OperationRecord): Timeline[] {
  return slowestFirst(record.claimTimings?.map((claim) => claimTimeline(claim, record)) ?? [], record);
}

/** The latest time that the record knows of. */
export function lastKnown({ controlPlane, nodes, readyOverTime, nodeTimings }: OperationRecord): number {
  return [
    ...[controlPlane, nodes].map(({ high, low }) => high ?? low),
    readyOverTime.at(-1)?.seconds,
    ...nodeTimings.flatMap((t) => [
      t.registered,
      t.ready,
      t.schedulable,
      t.serving,
      t.cordoned,
      t.down,
      t.removed,
    ]),
  ].reduce<number>((latest, time) => Math.max(latest, time ?? 0), 0);
}

/** A typical start as one bar: its phases' medians, end to end. */
export function stacked(phases: readonly PhaseSummary[]): (Stretch & { to: number })[] {
  let end = 0;
  return phases.map(({ from, to, median }) => ({ ...startPhase(from, to), from: end, to: (end += median) }));
}

const KIND_ORDER: StretchKind[] = [
  'in-service',
  'cordoned',
  'down',
  'absent',
  ...MILESTONES.map((milestone) => `to-${milestone}` as const),
];

/** Each thing that the stretches show, once, in the order in which it happens. What ended before zero is not drawn. */
export function legendOf(stretches: readonly Stretch[]): [kind: StretchKind, label: string][] {
  return [
    ...new Map(stretches.filter(({ to }) => to === null || to > 0).map(({ words, kind }) => [words, kind])),
  ]
    .map(([words, kind]): [StretchKind, string] => [kind, capitalized(words)])
    .sort(([a], [b]) => KIND_ORDER.indexOf(a) - KIND_ORDER.indexOf(b));
}

/** "Draining: 12.0 s" */
export function stretchText({ words, from, to }: Stretch): string {
  return `${capitalized(words)}: ${to === null ? `since ${formatDuration(from)}` : formatDuration(to - from)}`;
}
