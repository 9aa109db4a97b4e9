import { groupBy } from '../../analysis/groups';
import { RESOLUTION_SECONDS } from '../../measure/milestones';
import { TRUSTED_SECONDS, type EventFacts } from './facts';

/** The cluster autoscaler's decision to grow one group. */
interface ScaleUp {
  group: string;
  at: number;
  from: number;
  to: number;
}

interface Member {
  name: string;
  pool: string;
  created: number;
  /** The cluster autoscaler's events on the pods that went on to run here. */
  triggers: EventFacts[];
}

/** One decision is told on each of its pods and twice on the status ConfigMap, within this long. */
const RETELLING_SECONDS = 60;
/** No machine joins sooner after it was asked for, so a node that does came from an earlier decision. */
const QUICKEST_SECONDS = RESOLUTION_SECONDS;

function scaleUpsIn({ reason, message, first, last }: EventFacts): ScaleUp[] {
  const pattern =
    reason === 'TriggeredScaleUp'
      ? /\{(?<group>[^\s{]+) (?<from>\d+)->(?<to>\d+)/g
      : /group (?<group>\S+) size (?:set )?to (?<to>\d+) instead of (?<from>\d+)/g;
  return [...message.matchAll(pattern)].flatMap(({ groups = {} }) =>
    // A repeat of the same sizes means that the earlier try came to nothing.
    [...new Set([first, last])].map((at) => ({
      group: (groups.group ?? '').replace(/.*\//, '').toLowerCase(),
      at,
      from: Number(groups.from),
      to: Number(groups.to),
    })),
  );
}

/** Each decision once, oldest first. */
function decisions(events: readonly EventFacts[]): ScaleUp[] {
  const pendingSince = new Map<string, number>();
  for (const { reason, uid, first } of events)
    if (reason === 'FailedScheduling') pendingSince.set(uid, Math.min(first, pendingSince.get(uid) ?? first));
  const told = events
    .filter(({ reason }) => reason === 'TriggeredScaleUp' || reason === 'ScaledUpGroup')
    .flatMap((event) => scaleUpsIn(event).map((one) => ({ ...one, pending: pendingSince.get(event.uid) })))
    .sort((a, b) => a.at - b.at);
  const latest = new Map<string, { made: number; told: number }>();
  return told.filter(({ group, at, from, to, pending = -Infinity }) => {
    const key = `${group} ${from} ${to}`;
    const last = latest.get(key);
    // A decision was not made for a pod that began to wait after it.
    const retold = last && at - last.told <= RETELLING_SECONDS && pending <= last.made + RESOLUTION_SECONDS;
    latest.set(key, { made: retold ? last.made : at, told: at });
    return !retold;
  });
}

/** A group's nodes are named after it; failing that, it is named after their pool. */
function membersOf(group: string, nodes: readonly Member[]): Member[] {
  const stem = group.replace(/-grp$/, '');
  const named = nodes.filter(({ name }) => name.startsWith(stem));
  if (named.length > 0) return named;
  const inPool = nodes.filter(({ pool }) => `-${group}-`.includes(`-${pool.toLowerCase()}-`));
  const longest = inPool.reduce((most, { pool }) => Math.max(most, pool.length), 0);
  return inPool.filter(({ pool }) => pool.length === longest);
}

/**
 * When the autoscaler asked for each node, by name. A group's new nodes fill its decisions in turn, and a decision that
 * was made again is void. Where a group cannot be tied to any node, the pods that triggered it tell.
 */
export function requestTimes(events: readonly EventFacts[], nodes: readonly Member[]): Map<string, number> {
  const times = new Map<string, number>();
  const inTurn = nodes.toSorted((a, b) => a.created - b.created);
  const tied = new Set<string>();
  for (const [group, made] of groupBy(decisions(events), (decision) => decision.group)) {
    const members = membersOf(group, inTurn);
    if (members.length > 0) tied.add(group);
    const places = made.map((decision) => ({ ...decision, left: decision.to - decision.from }));
    for (const { name, created } of members) {
      const earlier = places.filter(({ at }) => at <= created - QUICKEST_SECONDS);
      const place = earlier.find(
        ({ at, to, left }, index) =>
          left > 0 &&
          created - at <= TRUSTED_SECONDS &&
          !earlier.slice(index + 1).some(({ from }) => from < to),
      );
      if (!place || times.has(name)) continue;
      place.left--;
      times.set(name, place.at);
    }
  }
  for (const { name, pool, created, triggers } of nodes) {
    if (times.has(name)) continue;
    const own = ({ group }: ScaleUp) =>
      !tied.has(group) || membersOf(group, [{ name, pool, created, triggers }]).length > 0;
    const before = triggers.flatMap(scaleUpsIn).filter((decision) => decision.at <= created && own(decision));
    const last = before.sort((a, b) => b.at - a.at)[0];
    if (last) times.set(name, last.at);
  }
  return times;
}
