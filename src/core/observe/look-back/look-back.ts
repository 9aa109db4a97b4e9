import { median as medianOf } from 'simple-statistics';
import { groupBy } from '../../analysis/groups';
import { phaseSamples, slowestPhase, summarizeSamples, typicalPhases } from '../../measure/milestones';
import type { ReadinessRules } from '../../pools/readiness';
import { mapInSteps, type Steps } from '../../steps';
import { listOf, plural, sameName } from '../../text';
import { assumedClocks } from './assumed-clocks';
import type { Evidence } from './evidence';
import { LONGEST_BOOT_SECONDS, type ClusterFacts, type Labelling } from './facts';
import { gatherEvidence, NODES_A_STEP, presentTime } from './gather';
import { placeMachines } from './machines';
import { dateNode, startedAt, timestamp, timestampOrNull, type DatedStart } from './node-start';
import { serverOffset } from './outside';
import { commonHolders, differences, trendOf } from './patterns';
import { podStories, type PodStory } from './pod-stories';
import { rankPools, type UnrankedPool } from './ranking';
import { matchRecorded } from './recorded';
import { dateRecorded } from './recorded-node';
import { dateRestart, isFirstStart, restartsByNode } from './restarts';
import type { LookBack, NodeStart, Waiting } from './result';
import { requestTimes } from './scale-ups';
import { asUnfinished, openPhase, unfinishedOf, type OpenStart } from './unfinished';
import { podWait, secondsSince, waitingNode, waitingPod, type DaemonSetStates } from './waiting';

export interface LookBackOptions {
  labelling: Labelling;
  rules: ReadinessRules;
  pool?: string;
  /** Seconds since the epoch, on when a node registered; `until` is exclusive. */
  since?: number;
  until?: number;
}

const MOST_PODS = 100;
const RECORDED_A_STEP = 5000;

const longestFirst = (a: { seconds: number | null; name: string }, b: typeof a) =>
  (b.seconds ?? -1) - (a.seconds ?? -1) || (a.name < b.name ? -1 : 1);

/** As `longestFirst`, on keys that lie side by side in memory, which a year's nodes do not. */
function slowestNodesFirst(starts: readonly DatedStart[]): NodeStart[] {
  const nodes = starts.map(({ start }) => start);
  const seconds = new Float64Array(nodes.map((node) => node.seconds ?? -1));
  const names = nodes.map(({ name }) => name);
  const order = nodes.map((_, index) => index);
  order.sort(
    (a, b) => (seconds[b] ?? 0) - (seconds[a] ?? 0) || ((names[a] ?? '') < (names[b] ?? '') ? -1 : 1),
  );
  return order.map((index) => nodes[index]).filter((node) => node !== undefined);
}

function poolStarts(
  name: string,
  starts: DatedStart[],
  open: OpenStart[],
  cloudClockOffset: number | null,
): UnrankedPool {
  const phases = summarizeSamples(phaseSamples(starts.map(({ start }) => start.phases)));
  const typical = typicalPhases(phases);
  const total = typical.reduce((sum, { median }) => sum + median, 0);
  const timed = starts.filter(({ start }) => start.phases.length > 0 && !start.unfinished).length;
  const unfinished = unfinishedOf(open, phases);
  const soFar = open.length > 0 && open.length >= timed ? medianOf(open.map(({ seconds }) => seconds)) : null;
  const atLeast = soFar !== null && (timed === 0 || soFar > total);
  const longest = slowestPhase(phases);
  const lasting = atLeast ? unfinished?.phase : undefined;
  const slowest = lasting && lasting.seconds >= (longest?.seconds ?? 0) ? lasting : longest;
  const [first, last] = [typical[0], typical.at(-1)];
  return {
    name,
    nodes: starts.length,
    timed,
    seconds: atLeast ? soFar : slowest && Math.round(total * 1000) / 1000,
    atLeast,
    unfinished,
    span: first && last ? { from: first.from, to: last.to } : null,
    slowest: slowest && { from: slowest.from, to: slowest.to },
    phases,
    heldBy: commonHolders(starts, phases),
    differences: differences(starts, typical),
    trend: trendOf(starts, typical),
    cloudClockOffset,
  };
}

function daemonSetStates(stories: readonly PodStory[]): DaemonSetStates {
  const named = (ready: boolean) =>
    stories.flatMap(({ pod }) => (pod?.daemonSet && (pod.ready !== null) === ready ? pod.daemonSet : []));
  return { ready: named(true), unready: named(false) };
}

/** How each node started, from what the cluster still holds. It is pure, so it can be run again as more is read. */
export function* lookBack(facts: ClusterFacts, options: LookBackOptions): Steps<LookBack> {
  const { labelling, rules, pool, since = -Infinity, until = Infinity } = options;
  const stories = yield* podStories(facts.pods, facts.events);
  const podsOn = groupBy(stories, ({ node }) => node ?? '');
  const { evidence, unregistered } = yield* gatherEvidence(facts, podsOn);
  const now = presentTime(facts, evidence) ?? 0;
  const machines = placeMachines(facts);
  const localOffset = Math.round(serverOffset(facts.clock) ?? 0);
  const recorded = matchRecorded(facts.recorded.filter(isFirstStart), facts.nodes, localOffset);
  const restarts = restartsByNode(facts.recorded, localOffset);

  const poolOf = ({ facts: { node, annotations } }: Evidence) => labelling.pool(node.labels, annotations);
  const members = yield* mapInSteps(evidence, 10 * NODES_A_STEP, (one) => ({
    name: one.facts.node.name,
    pool: poolOf(one),
    created: one.facts.created,
    triggers: one.workloads.flatMap(({ events }) =>
      events.filter(({ reason }) => reason === 'TriggeredScaleUp'),
    ),
  }));
  const requested = requestTimes(facts.events, members);
  const taints = new Set(facts.nodes.flatMap(({ node }) => node.taints.map(({ key }) => key)));
  // Without the pods, a DaemonSet that is asked for would seem to be missing from every node.
  const waitRules = facts.pods.length > 0 ? rules : { ...rules, daemonSets: [] };

  const present = new Map<string, DatedStart>();
  const waiting: (Waiting | null)[] = stories.map((story) => waitingPod(story, now));
  const open: OpenStart[] = [];
  for (const one of evidence) {
    const { name, labels } = one.facts.node;
    const { created } = one.facts;
    const about = { pool: poolOf(one), traits: labelling.traits(labels) };
    const outside = {
      machine: machines.ofNode.get(name),
      recorded: recorded.present.get(name),
      restarted: restarts.get(name)?.find(({ times }) => times.requested > created)?.times.requested,
    };
    let dated = dateNode(one, about, { now, rules, taints, requested: requested.get(name), ...outside });
    const daemonSets = daemonSetStates(podsOn.get(name) ?? []);
    const wait = waitingNode(one, dated, { now, rules: waitRules, daemonSets });
    const phase = wait && openPhase(one, dated, now);
    if (phase) {
      dated = asUnfinished(dated, phase, now);
      const seconds = dated.start.seconds ?? 0;
      open.push({ name, pool: about.pool, at: created, seconds, phase, reason: wait.reason });
    }
    present.set(name, dated);
    waiting.push(wait);
    if (present.size % NODES_A_STEP === 0) yield;
  }
  const notJoined = (name: string, inPool: string, at: number, reason: string) => {
    const seconds = secondsSince(at, now);
    waiting.push({ kind: 'node', name, seconds, reason, pool: inPool });
    open.push({
      name,
      pool: inPool,
      at,
      seconds,
      phase: { from: 'requested', to: 'registered', seconds },
      reason,
    });
  };
  for (const { name, labels, created, problem } of unregistered) {
    const reason = `Its NodeClaim has no Node yet${problem ? ` (${problem})` : ''}.`;
    notJoined(name, labelling.pool(labels, {}), created, reason);
  }
  // A machine can outlast its Node when it is removed.
  const machineNames = new Set(machines.unregistered.map(({ name }) => name));
  const left = new Map(
    recorded.gone
      .filter(({ name }) => machineNames.has(name))
      .map(({ name, times }) => [name, times.registered + localOffset]),
  );
  for (const { name, pool: inPool, requested: asked } of machines.unregistered) {
    if (asked === null || now - asked > LONGEST_BOOT_SECONDS * 24 || (left.get(name) ?? 0) > asked) continue;
    notJoined(name, inPool, asked, 'Its machine exists, but has not registered.');
  }

  const restarted = [...restarts].flatMap(([name, own]) =>
    own.map((restart) => {
      const node = present.get(name);
      const about =
        node && startedAt(node) < restart.times.requested
          ? node.start
          : { name, pool: restart.pool ?? labelling.pool({}, {}), traits: labelling.traits({}), gone: true };
      return dateRestart(restart, about);
    }),
  );
  // A recorded restart stands in for the first start that it overwrote.
  const renewed = new Set(restarted.flatMap(({ start }) => (start.gone ? [] : start.name)));
  const firsts = [...present.values()].filter(
    ({ start, readyLost }) => !readyLost || !renewed.has(start.name),
  );
  const unread = facts.missing.some(({ source }) => source === 'nodes');
  const notes = [unread ? 'It is known from the journal.' : 'It is gone, and known from the journal.'];
  const [unlabelled, traits] = [labelling.pool({}, {}), labelling.traits({})];
  const gone = yield* mapInSteps(recorded.gone, RECORDED_A_STEP, (start) =>
    dateRecorded(start, { pool: start.pool ?? unlabelled, traits, notes }, localOffset),
  );
  const all = firsts.concat(restarted, gone);
  const wanted = (name: string | null | undefined) =>
    pool === undefined || name == null || name === pool || sameName(name, pool);
  const inPool = pool === undefined ? all : all.filter(({ start }) => wanted(start.pool));
  const inPeriod = (time: number) => time >= since && time < until;
  const starts = inPool.filter((start) => inPeriod(startedAt(start)));
  const startsOf = groupBy(starts, ({ start }) => start.pool);
  const openOf = groupBy(
    open.filter((one) => wanted(one.pool) && inPeriod(one.at)),
    (one) => one.pool,
  );

  const waiters = new Set([...present.values()].flatMap((dated) => dated.waiters));
  const podsRead = facts.pods.length > 0;
  const pods = stories
    .filter((story) => waiters.has(story) || (story.refused !== null && (podsRead || story.node !== null)))
    .filter(({ pod }) => !pod?.daemonSet)
    .flatMap((story) => podWait(story, present.get(story.node ?? ''), now) ?? [])
    .filter(({ wait, began, ended }) => wanted(wait.pool) && ended >= since && began < until)
    .map(({ wait }) => wait);

  const readyUnknown = starts.filter(({ readyLost }) => readyLost).length;
  const names =
    pool === undefined
      ? []
      : [...new Set([...all.map(({ start }) => start.pool), ...open.map((one) => one.pool)])].sort();
  const assumed = assumedClocks(facts, starts, pods);
  const failures = facts.events.filter(
    ({ reason, first, last }) => reason === 'FailedToScaleUpGroup' && last >= since && first < until,
  );
  const pools: UnrankedPool[] = [];
  for (const name of new Set([...startsOf.keys(), ...openOf.keys()])) {
    const own = startsOf.get(name) ?? [];
    if (own.length >= NODES_A_STEP) yield;
    pools.push(poolStarts(name, own, openOf.get(name) ?? [], machines.offsets.get(name) ?? null));
  }
  return {
    cluster: facts.cluster,
    sandbox: facts.sandbox,
    asOf: timestamp(now),
    since: timestampOrNull(options.since ?? null),
    until: timestampOrNull(options.until ?? null),
    ...rankPools(pools),
    nodes: slowestNodesFirst(starts),
    waiting: waiting.flatMap((one) => (one && wanted(one.pool) ? one : [])).sort(longestFirst),
    pods: pods.sort(longestFirst).slice(0, MOST_PODS),
    podsWaited: pods.length,
    leftOut: { outsidePeriod: inPool.length - starts.length, readyUnknown },
    missing: [...facts.missing],
    reading: [...facts.reading],
    assumedClocks: assumed.clocks,
    warnings: [
      ...(names.length > 0 && !names.some(wanted)
        ? [`No node is in a pool named "${pool}". The pools are ${listOf(names)}.`]
        : []),
      ...facts.warnings,
      ...facts.missing.map(({ reason }) => reason),
      ...machines.warnings,
      ...[...new Set(failures.map(({ message }) => `The autoscaler reported: ${message}`))].slice(0, 5),
      ...(readyUnknown > 0
        ? [
            `The ready time of ${plural(readyUnknown, 'node')} is left out: a flap or reboot overwrote it, or it cannot be trusted.`,
          ]
        : []),
      ...assumed.warnings,
    ],
  };
}
