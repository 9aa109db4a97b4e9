import { median as medianOf } from 'd3-array';
import { samePhase, typicalPhases, type PhaseSpan, type PhaseSummary } from '../../core/measure/milestones';
import { beyondOrdinary } from '../../core/observe/look-back/ordinary';
import { isHeldUp } from '../../core/observe/look-back/ranking';
import type {
  CommonHolder,
  Difference,
  Holder,
  LookBack,
  PoolStarts,
  Source,
} from '../../core/observe/look-back/result';
import { listOf, plural } from '../../core/text';
import { formatDuration } from '../../core/time/duration';
import { capitalized } from '../format';
import { phaseAdvice, phaseLabel, phaseWords } from '../phases';

/** A phase this short needs no explanation. */
const QUICK_SECONDS = 15;

/** Kubernetes stamps whole seconds, so a tenth would claim too much. */
export function wholeTime(seconds: number): string {
  return formatDuration(Math.round(seconds)).replace('.0 s', ' s');
}

/** "at least 2 min" */
export function timeTaken(seconds: number, atLeast: boolean): string {
  return `${atLeast ? 'at least ' : ''}${wholeTime(seconds)}`;
}

/** "2026-01-05 10:01" */
export function minuteOf(timestamp: string): string {
  return timestamp.slice(0, 16).replace('T', ' ');
}

const HOLDERS: Record<Holder['kind'], { words: (name: string) => string; advice: (name: string) => string }> =
  {
    image: {
      words: (name) => `the pull of ${name}`,
      advice: (name) => `Make ${name} smaller, preload it, or pull it from a nearer registry.`,
    },
    'device-plugin': {
      words: (name) => `the device plugin ${name}`,
      advice: (name) => `It ends when ${name} comes up: try a node image with the drivers built in.`,
    },
    daemonset: {
      words: (name) => `the DaemonSet ${name}`,
      advice: (name) => `It ends when ${name} comes up: check its image pull and init containers.`,
    },
    taint: {
      words: (name) => `the taint ${name}`,
      advice: (name) => `Check what removes the taint ${name}, and why it starts late.`,
    },
    route: {
      words: () => "the node's route",
      advice: () =>
        'The nodes were Ready but had no route: check the route controller, or use a network that needs none.',
    },
  };

/** "the pull of nginx:1.27 (41 s)" */
export function holderWords({ kind, name, seconds }: Holder): string {
  return HOLDERS[kind].words(name) + (seconds === null ? '' : ` (${wholeTime(seconds)})`);
}

function holderSentence(holder: CommonHolder): string {
  return `${capitalized(phaseWords(holder))}: held by ${holderWords(holder)} on ${holder.n} of ${plural(holder.of, 'node')}.`;
}

function differenceSentence(difference: Difference): string {
  const { trait, value, n, median, others } = difference;
  const which = {
    zone: `in zone ${value}`,
    size: `of size ${value}`,
    image: `with image ${value}`,
    capacity: `that are ${value}`,
  };
  return `${capitalized(phaseWords(difference))}: ${wholeTime(median)} on the ${n} nodes ${which[trait]}, against ${wholeTime(others.median)} on the other ${others.n}.`;
}

/** What held a pool's phases, what sets its slow nodes apart, and how it has changed. */
export function explanations({ phases, heldBy, differences, trend: { shift } }: PoolStarts): string[] {
  const matters = (holder: Holder) =>
    phases.some((phase) => samePhase(phase, holder) && phase.median >= QUICK_SECONDS);
  const changed =
    shift &&
    `${capitalized(phaseWords(shift))}: ${wholeTime(shift.after)} since ${minuteOf(shift.at)} UTC, against ${wholeTime(shift.before)} before.`;
  return [
    ...heldBy.filter(matters).map(holderSentence),
    ...differences.slice(0, 3).map(differenceSentence),
    ...(changed ? [changed] : []),
  ];
}

function advice({ heldBy }: PoolStarts, phase: PhaseSpan): string {
  const holders = heldBy.filter((holder) => samePhase(holder, phase));
  const holder = Object.keys(HOLDERS).flatMap((kind) => holders.filter((one) => one.kind === kind))[0];
  return holder ? HOLDERS[holder.kind].advice(holder.name) : phaseAdvice(phase);
}

function nothingTimed({ nodes, leftOut, missing }: LookBack): string {
  if (nodes.length + leftOut.outsidePeriod === 0 && missing.some(({ source }) => source === 'nodes'))
    return 'No start can be timed without the right to list nodes.';
  if (nodes.length > 0)
    return `No start can be timed: ${plural(nodes.length, 'node has', 'nodes have')} only a registration time.`;
  if (leftOut.outsidePeriod === 0) return 'There are no nodes to look back at.';
  return `No node registered in this period; ${leftOut.outsidePeriod} did at other times.`;
}

/** A pool's typical phases. Only a `slow` one calls for advice. */
export function phaseRows({ phases }: PoolStarts): (PhaseSummary & { slow: boolean })[] {
  return typicalPhases(phases).map((phase) => ({ ...phase, slow: beyondOrdinary(phase, phase.median) > 0 }));
}

/** A source that is still to come can change which pool and phase are slowest, so neither is named. */
function firstFigures({ nodes, pools }: LookBack): string {
  const ready = medianOf(
    nodes,
    ({ phases }) => phases.find(({ from, to }) => from === 'registered' && to === 'ready')?.seconds,
  );
  const typically = ready === undefined ? '' : `, typically ready ${wholeTime(ready)} after they registered`;
  return `Found ${plural(nodes.length, 'node')} in ${plural(pools.length, 'pool')}${typically}.`;
}

function typicalStart(pool: PoolStarts, slowestOfSeveral: boolean): string | null {
  const typical = phaseRows(pool);
  const phase = typical.find((one) => pool.slowest && samePhase(one, pool.slowest));
  if (!phase || pool.seconds === null) return null;
  const where = slowestOfSeveral ? `In ${pool.name}, the slowest pool,` : `In ${pool.name},`;
  const remedy = phase.slow ? ` ${advice(pool, phase)}` : '';
  const unseen = typical[0]?.from === 'registered' ? ' The time before they registered is not known.' : '';
  if (typical.length === 1) {
    return `${where} new nodes spend ${wholeTime(phase.median)} ${phaseWords(phase)}.${remedy}${unseen}`;
  }
  const share = phase.median * 2 > pool.seconds ? 'most of the time' : 'the largest share of the time';
  return `${where} ${share} goes to ${phaseWords(phase)}: ${wholeTime(phase.median)} of ${timeTaken(pool.seconds, pool.atLeast)}.${remedy}${unseen}`;
}

/** "2 nodes have not finished starting, …" */
export function unfinishedWords({ unfinished }: PoolStarts): string | null {
  if (!unfinished) return null;
  const { n, name, seconds, reason } = unfinished;
  const took = `${n > 1 ? 'the longest takes' : 'it takes'} at least ${wholeTime(seconds)}`;
  return `${plural(n, 'node has', 'nodes have')} not finished starting: ${took}. Node ${name}: ${reason}`;
}

/** The starts that are stuck, or else where most of the time goes and what to try. */
export function startupHeadline(result: LookBack): string {
  const { pools, reading } = result;
  if (reading.length > 0) return firstFigures(result);
  const [held, ...alsoHeld] = pools.filter(isHeldUp);
  const timed = pools.filter((pool) => !isHeldUp(pool) && pool.seconds !== null);
  const typical = timed[0] ? typicalStart(timed[0], !held && timed.length > 1) : null;
  if (!held) return typical ?? nothingTimed(result);
  const others =
    alsoHeld.length > 3 ? plural(alsoHeld.length, 'other pool') : listOf(alsoHeld.map(({ name }) => name));
  return [
    `In ${held.name}, ${unfinishedWords(held) ?? ''}`,
    others && `Starts are also unfinished in ${others}.`,
    !held.unfinished?.overdue && typical,
  ]
    .filter(Boolean)
    .join(' ');
}

/** Why the first pool is not the one with the largest total; null if it is. */
export function rankingNote({ sharedSpan, pools }: LookBack): string | null {
  const [first, ...others] = pools.filter((pool) => !isHeldUp(pool));
  if (!sharedSpan || !first || !others.some(({ seconds }) => (seconds ?? 0) > (first.seconds ?? 0)))
    return null;
  return `Totals over unlike spans do not compare. ${first.name} is the slowest by its time from ${sharedSpan.from} to ${sharedSpan.to}, and by any other phase that is unusually long.`;
}

/** The phases that overlap the typical ones, and so cannot be added to them. */
export function otherPhases({ phases }: PoolStarts): string | null {
  const typical = typicalPhases(phases);
  const others = phases
    .filter((phase) => !typical.includes(phase))
    .map((phase) => `${phaseLabel(phase)} (${plural(phase.n, 'node')}, ${wholeTime(phase.median)})`);
  return others.length > 0 ? `Not added in, since these overlap the phases above: ${listOf(others)}.` : null;
}

const SOURCES: Record<Source, string> = {
  nodes: 'nodes',
  leases: 'Leases',
  claims: 'NodeClaims',
  events: 'events',
  pods: 'pods',
  journal: 'the journal',
  machines: "the cloud's machines",
};

export function stillIndexing(left: number): string {
  return `Indexing the history, newest first: ${plural(left, 'operation')} to go…`;
}

export function stillReading({ reading }: LookBack): string | null {
  return reading.length > 0 ? `Still reading ${listOf(reading.map((source) => SOURCES[source]))}…` : null;
}

/** Which nodes count, and which do not. */
export function coverage({ nodes, leftOut, since, until }: LookBack): string {
  const unfinished = nodes.filter((node) => node.unfinished).length;
  const timed = nodes.filter(({ seconds }) => seconds !== null).length - unfinished;
  const gone = nodes.filter((node) => node.gone).length;
  const period = [since && ` from ${minuteOf(since)}`, until && ` until ${minuteOf(until)}`].join('');
  return [
    `${timed} of ${plural(nodes.length, 'node')} timed${period && `, of those that registered${period} UTC`}.`,
    unfinished > 0 && `${unfinished} still starting.`,
    leftOut.outsidePeriod > 0 && `${leftOut.outsidePeriod} left out as outside that period.`,
    gone > 0 && `${gone} known from the journal alone.`,
    'Nodes that are already gone are not seen unless they were recorded.',
  ]
    .filter(Boolean)
    .join(' ');
}
