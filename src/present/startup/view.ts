import { greatest } from 'd3-array';
import {
  overlap,
  samePhase,
  typicalPhases,
  type Phase,
  type PhaseSummary,
} from '../../core/measure/milestones';
import type { LookBack, NodeStart, PodWait, PoolStarts, Waiting } from '../../core/observe/look-back/result';
import { isHeldUp } from '../../core/observe/look-back/ranking';
import { capitalized, groupBy, listOf, plural, shortName } from '../format';
import { phaseLabel, phaseWords, spanWords } from '../phases';
import { SANDBOX_NOTE, type Table } from '../tables';
import { stacked, type Stretch, type StretchKind } from '../timeline';
import {
  coverage,
  explanations,
  holderWords,
  minuteOf,
  otherPhases,
  rankingNote,
  startupHeadline,
  stillReading,
  timeTaken,
  wholeTime,
} from './sentences';

/** A stacked bar, or one row of a waterfall. */
export interface Bar {
  label: string;
  seconds: number;
  /** Its last stretch still lasts. */
  atLeast?: boolean;
  stretches: (Stretch & { to: number })[];
}

/** A table that may have been cut, with a sentence that says so. */
export interface Listing {
  title: string;
  table: Table;
  more: string | null;
}

export interface PoolView {
  name: string;
  /** "12 nodes, typically 2 min 5 s" */
  caption: string;
  bar: Bar;
  /** What its total covers. Only the totals of one group compare. */
  group: string;
  /** "Booting the machine: 3 min 5 s" */
  longest: string | null;
  /** The typical ones, which add up. */
  phases: Table;
  /** How each row of `phases` is drawn. */
  kinds: StretchKind[];
  explanations: string[];
  /** A bar for each hour, day or week in which nodes started; empty with only one. */
  trend: Bar[];
}

/** A look-back in words and bars, for the terminal, the panel and the exports. */
export interface StartupView {
  title: string;
  /** The cluster's whole reference, which the title shortens. */
  cluster: string | null;
  headline: string;
  reading: string | null;
  /** A line for each pool; no rows with only one. */
  overview: Table;
  ranking: string | null;
  pools: PoolView[];
  waterfalls: Bar[];
  listings: Listing[];
  coverage: string;
  warnings: string[];
}

const timeOrNull = (seconds: number | null) => (seconds === null ? null : wholeTime(seconds));

export function typicalBar(label: string, phases: readonly PhaseSummary[]): Bar {
  const stretches = stacked(typicalPhases(phases));
  return { label, seconds: stretches.at(-1)?.to ?? 0, stretches };
}

const asSummary = ({ from, to, seconds }: Phase): PhaseSummary => ({
  from,
  to,
  n: 1,
  median: seconds,
  p90: null,
  max: seconds,
});

export const barTime = ({ seconds, atLeast = false }: Bar) => timeTaken(seconds, atLeast);

/** A start's phases, with the one that still lasts. */
export function phasesSoFar({ phases, unfinished }: NodeStart): Phase[] {
  return unfinished ? [...phases, unfinished] : phases;
}

/** One node's waterfall. */
export function nodeBar(node: NodeStart): Bar {
  return {
    ...typicalBar(node.name, phasesSoFar(node).map(asSummary)),
    atLeast: node.unfinished !== undefined,
  };
}

function poolBar({ name, phases, seconds, atLeast, unfinished }: PoolStarts): Bar {
  if (!atLeast || !unfinished || seconds === null) return typicalBar(name, phases);
  const { phase } = unfinished;
  const typical = typicalPhases(phases);
  const passed = typical.slice(0, typical.findIndex(({ to }) => to === phase.from) + 1);
  const rest = Math.max(0, seconds - typicalBar(name, passed).seconds);
  return { ...typicalBar(name, [...passed, asSummary({ ...phase, seconds: rest })]), seconds, atLeast };
}

function poolCaption({ nodes, timed, seconds, atLeast, unfinished }: PoolStarts): string {
  const counted = `${timed < nodes ? `${timed} of ` : ''}${plural(nodes, 'node')}`;
  const starting = unfinished ? `${unfinished.n} still starting` : null;
  if (seconds === null) return `${counted} timed`;
  if (timed === 0) return `${starting ?? counted}, ${timeTaken(seconds, atLeast)}`;
  return [counted, starting, `typically ${timeTaken(seconds, atLeast)}`].filter(Boolean).join(', ');
}

function spanOf({ span, atLeast }: PoolStarts, { sharedSpan }: LookBack): string | null {
  return sharedSpan && span && !atLeast ? phaseLabel(span) : null;
}

function groupOf(pool: PoolStarts): string {
  if (pool.atLeast || isHeldUp(pool)) return 'With nodes that are still starting';
  return pool.span ? spanWords(pool.span) : 'With no timed start';
}

function longestOf({ stretches, atLeast }: Bar): string | null {
  const longest = greatest(stretches, ({ from, to }) => to - from);
  if (!longest) return null;
  const lasts = atLeast === true && longest === stretches.at(-1);
  return `${capitalized(longest.words)}: ${timeTaken(longest.to - longest.from, lasts)}`;
}

/** Each group in one piece, where its slowest pool ranks. */
export function inGroups<Pool extends Pick<PoolView, 'group'>>(pools: readonly Pool[]): [string, Pool[]][] {
  return [...groupBy(pools, ({ group }) => group)];
}

function overviewOf(result: LookBack): Table {
  const shared = result.sharedSpan ? phaseLabel(result.sharedSpan) : 'Shared';
  const rows = [...groupBy(result.pools, groupOf).values()]
    .flat()
    .map((pool) => [
      pool.name,
      pool.nodes,
      pool.unfinished?.n ?? null,
      pool.seconds === null ? null : timeTaken(pool.seconds, pool.atLeast),
      spanOf(pool, result),
      pool.slowest && phaseWords(pool.slowest),
      timeOrNull(pool.sharedSeconds),
    ]);
  return {
    columns: ['Pool', '>Nodes', '>Starting', '>Typical', 'Span', 'Longest phase', `>${shared}`],
    optional: ['Longest phase', shared],
    rows: rows.length > 1 ? rows : [],
  };
}

/** The phase itself, or the finer ones that make it up. */
function covering(phase: PhaseSummary, phases: readonly PhaseSummary[]): PhaseSummary[] {
  const same = phases.find((other) => samePhase(other, phase));
  if (same) return [same];
  const parts = typicalPhases(phases).filter((other) => overlap(other, phase));
  return parts[0]?.from === phase.from && parts.at(-1)?.to === phase.to ? parts : [];
}

function poolView(pool: PoolStarts): PoolView {
  const { name, phases, trend } = pool;
  const typical = typicalPhases(phases);
  // Only recent nodes still have their events, so a trend keeps to the phases that the pool's bar has.
  const bars = trend.points.map(({ at, nodes: count, phases: own }) =>
    typicalBar(
      `${minuteOf(at).slice(0, trend.step === 'hour' ? 16 : 10)} (${count})`,
      typical.flatMap((phase) => covering(phase, own)),
    ),
  );
  const bar = poolBar(pool);
  const drawn = bars.filter(({ stretches }) => stretches.length > 0);
  return {
    name,
    caption: poolCaption(pool),
    bar,
    group: groupOf(pool),
    longest: longestOf(bar),
    phases: {
      columns: ['Phase', 'Milestones', '>Nodes', '>Median', '>p90', '>Longest'],
      optional: ['Milestones', 'p90'],
      rows: typical.map((phase) => [
        phaseWords(phase),
        phaseLabel(phase),
        phase.n,
        wholeTime(phase.median),
        timeOrNull(phase.p90),
        wholeTime(phase.max),
      ]),
    },
    kinds: typical.map(({ to }) => `to-${to}` as const),
    explanations: [otherPhases(pool) ?? [], explanations(pool)].flat(),
    trend: drawn.length > 1 ? drawn : [],
  };
}

function nodeRow(node: NodeStart): Table['rows'][number] {
  const { name, pool, milestones, seconds, unfinished, heldBy } = node;
  const [slowest] = phasesSoFar(node).toSorted((a, b) => b.seconds - a.seconds);
  const holders = heldBy.filter((holder) => slowest && samePhase(holder, slowest)).map(holderWords);
  return [
    name,
    pool,
    milestones.registered && minuteOf(milestones.registered),
    seconds === null ? null : timeTaken(seconds, unfinished !== undefined),
    slowest ? `${phaseWords(slowest)} (${timeTaken(slowest.seconds, slowest === unfinished)})` : null,
    listOf(holders) || null,
  ];
}

function waitingRow({ kind, name, seconds, reason, autoscaler }: Waiting): Table['rows'][number] {
  return [`${kind} ${name}`, wholeTime(seconds), reason, autoscaler ?? null];
}

function podRow(wait: PodWait): Table['rows'][number] {
  const after = (time: string | null) =>
    time === null ? null : wholeTime(Math.max(0, Date.parse(time) - Date.parse(wait.unschedulable)) / 1000);
  const { name, node, pull, reason, autoscaler } = wait;
  return [
    name,
    minuteOf(wait.unschedulable),
    after(wait.decided),
    after(wait.scheduled),
    after(wait.ready),
    pull && wholeTime(pull.seconds),
    node ?? [`Deleted with no node after ${wholeTime(wait.seconds)}.`, reason, autoscaler].join(' ').trim(),
  ];
}

/** `most` is how many nodes, pods and waits are listed. */
export function startupView(result: LookBack, most: number): StartupView {
  const listing = (title: string, columns: string[], rows: Table['rows'], total: number): Listing => ({
    title,
    table: { columns, rows, optional: ['Pool', 'Registered (UTC)', 'From (UTC)', 'Held by', 'Image pull'] },
    more: total > rows.length ? `These are the longest ${rows.length} of ${total}.` : null,
  });
  const timed = result.nodes.filter(({ seconds }) => seconds !== null);
  const slowest = timed.slice(0, most);
  const ended = result.pods.filter(({ outcome }) => outcome !== 'waiting');
  const podsWaiting = result.waiting.filter(({ kind }) => kind === 'pod').length;
  const listings = [
    listing(
      `Waiting at ${minuteOf(result.asOf)} UTC`,
      ['What', '>For', 'Why', 'Autoscaler'],
      result.waiting.slice(0, most).map(waitingRow),
      result.waiting.length,
    ),
    listing(
      'Slowest nodes',
      ['Node', 'Pool', 'Registered (UTC)', '>Took', 'Longest phase', 'Held by'],
      slowest.map(nodeRow),
      timed.length,
    ),
    listing(
      'Pods that waited for a node',
      ['Pod', 'From (UTC)', '>Decided', '>Scheduled', '>Ready', '>Image pull', 'Node'],
      ended.slice(0, most).map(podRow),
      Math.max(ended.length, result.podsWaited - podsWaiting),
    ),
  ];
  return {
    title: `Node start-up in ${result.cluster === null ? 'a kubectl dump' : shortName(result.cluster)}`,
    cluster: result.cluster,
    headline: startupHeadline(result),
    reading: stillReading(result),
    overview: overviewOf(result),
    ranking: rankingNote(result),
    pools: result.pools.map(poolView),
    waterfalls: slowest.map(nodeBar),
    listings: listings.filter(({ table }) => table.rows.length > 0),
    coverage: coverage(result),
    warnings: [...(result.sandbox ? [SANDBOX_NOTE] : []), ...result.warnings],
  };
}
