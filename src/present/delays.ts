import { median } from 'simple-statistics';
import { groupBy } from '../core/analysis/groups';
import { slowestPhaseOf } from '../core/analysis/phases';
import { isRough } from '../core/analysis/precision';
import type { OperationRecord } from '../core/measure/record';
import { listOf, plural } from '../core/text';
import { formatDuration } from '../core/time/duration';
import { recognisedChecks } from '../core/pools/checks';
import { phaseWords } from './phases';
import { nodeTimelines, waitVerb, type StretchKind, type Timeline } from './timeline';
import { goalWord } from './title';

/** Those that are over, and in which the node did more than wait its turn. */
function timedStretches({ stretches }: Timeline) {
  return stretches.flatMap(({ kind, words, idle, from, to }) =>
    idle || to === null ? [] : [{ kind, words, seconds: to - from }],
  );
}

/** With an unknown start, a stretch that may begin at zero is cut short. */
function qualifierOf({ zero, nodes }: OperationRecord, kind: StretchKind): string {
  if (
    zero === 'unknown' &&
    ['absent', 'in-service', 'to-launched', 'to-booted', 'to-registered'].includes(kind)
  )
    return 'at least ';
  return isRough(nodes) ? 'about ' : '';
}

/** A stretch that fewer of the nodes have is not typical. In an upgrade, half of them may leave and half arrive. */
const TYPICAL_SHARE = 1 / 3;

/** What the typical node spent longest on: a phase of its start, its drain, or the time before its first milestone. */
export function longestPhaseText(record: OperationRecord): string | null {
  const timelines = (record.steps ?? [record]).flatMap(nodeTimelines);
  const others = timelines.flatMap(timedStretches).filter(({ kind }) => !kind.startsWith('to-'));
  const start = slowestPhaseOf(record);
  const [longest] = [
    ...(start ? [{ kind: `to-${start.to}` as const, words: phaseWords(start), seconds: start.seconds }] : []),
    ...[...groupBy(others, ({ words }) => words)]
      .filter(([, members]) => members.length >= timelines.length * TYPICAL_SHARE)
      .map(([words, members]) => ({
        kind: members[0].kind,
        words,
        seconds: median(members.map(({ seconds }) => seconds)),
      })),
  ].sort((a, b) => b.seconds - a.seconds);
  if (!longest) return null;
  const qualifiers = `${timelines.length > 1 ? 'median ' : ''}${qualifierOf(record, longest.kind)}`;
  return `${longest.words} (${qualifiers}${formatDuration(longest.seconds)})`;
}

/** Names the nodes that hold the operation up, or else the slowest one and its longest phase. */
export function stragglerOf(record: OperationRecord): string | null {
  const last = record.steps?.at(-1) ?? record;
  const { nodeTimings, unregistered, nodes } = last;
  if (nodes.state === 'done') {
    const [slowest] = nodeTimelines(last).filter(({ end }) => end);
    const [phase] = (slowest ? timedStretches(slowest) : []).sort((a, b) => b.seconds - a.seconds);
    if (!slowest || !phase) return null;
    return `The slowest node was ${slowest.name}; its longest phase was ${phase.words} (${qualifierOf(last, phase.kind)}${formatDuration(phase.seconds)}).`;
  }
  const waiting = nodeTimings.filter((timing) => timing.waitingFor !== undefined);
  const first = waiting.find((timing) => timing.stage !== 'outdated') ?? waiting[0];
  const sentences = [];
  if (unregistered.length > 0) sentences.push(`Machine exists, not registered: ${listOf(unregistered, 3)}.`);
  if (first) {
    const group = goalWord(record) === 'Ready' ? 'Registered, not Ready: ' : '';
    const more = waiting.length - 1;
    const others = more > 0 ? `; ${plural(more, 'other node')} ${waitVerb(last, more)} too` : '';
    sentences.push(`${group}${first.name} ${waitVerb(last)} for ${first.waitingFor ?? ''}${others}.`);
  }
  return sentences.length > 0 ? sentences.join(' ') : null;
}

/** What to check, a line each, from when a node is overdue or a known cause has failed the operation. */
export function checksOf(record: OperationRecord): string[] {
  if (record.outcome === 'succeeded' || record.outcome === 'cancelled') return [];
  const { checks = [], controlPlane, nodes } = record.steps?.at(-1) ?? record;
  if (checks.length > 0) return checks;
  const byCause = [controlPlane, nodes].flatMap(
    ({ error }) => (error && recognisedChecks({ reason: error.code, message: null })) ?? [],
  );
  return [...new Set(byCause)];
}
