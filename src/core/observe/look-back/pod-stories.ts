import { groupBy } from '../../analysis/groups';
import { mapInSteps, type Steps } from '../../steps';
import { earliest, latest, type EventFacts, type PodFacts } from './facts';

/** A pod and its events, either of which may be gone. */
export interface PodStory {
  name: string;
  pod: PodFacts | undefined;
  node: string | null;
  /** When the scheduler first turned it away, where an event or its condition still says so. */
  refused: number | null;
  scheduled: number | null;
  /** Oldest first. */
  events: EventFacts[];
  pull: { image: string; seconds: number } | null;
}

const PODS_A_STEP = 2000;
const GO_UNITS: Record<string, number> = { h: 3600, m: 60, s: 1, ms: 0.001 };

function goSeconds(text: string): number {
  let seconds = 0;
  for (const [, amount, unit = ''] of text.matchAll(/([\d.]+)([a-zµ]+)/g)) {
    seconds += Number(amount) * (GO_UNITS[unit] ?? 0);
  }
  return Math.round(seconds * 1000) / 1000;
}

/** The time that includes waiting for other pulls is the one that the pod felt. */
function longestPull(events: readonly EventFacts[]): PodStory['pull'] {
  let longest: PodStory['pull'] = null;
  for (const { reason, message } of events) {
    if (reason !== 'Pulled') continue;
    const [, image, alone = '', waiting] =
      /pulled image "([^"]+)" in (\S{1,30})(?: \((\S{1,30}) including waiting)?/.exec(message) ?? [];
    const seconds = goSeconds(waiting ?? alone);
    if (image !== undefined && seconds > (longest?.seconds ?? -1)) longest = { image, seconds };
  }
  return longest;
}

function story(name: string, pod: PodFacts | undefined, unsorted: EventFacts[]): PodStory {
  const events = unsorted.sort((a, b) => a.last - b.last);
  const bound = events.find(({ reason }) => reason === 'Scheduled');
  const refusals = events.filter(({ reason }) => reason === 'FailedScheduling');
  return {
    name,
    pod,
    node: pod ? pod.node : (/ to (\S+)$/.exec(bound?.message ?? '')?.[1] ?? null),
    refused: earliest([pod?.unscheduled?.since, ...refusals.map(({ first }) => first)]),
    scheduled: pod?.scheduled ?? bound?.first ?? null,
    events,
    pull: longestPull(events),
  };
}

/** Every pod that exists, and each deleted one that the scheduler once turned away. */
export function* podStories(pods: readonly PodFacts[], events: readonly EventFacts[]): Steps<PodStory[]> {
  const byName = groupBy(
    events.filter(({ kind }) => kind === 'Pod'),
    ({ name }) => name,
  );
  const told = new Set<EventFacts>();
  const stories = yield* mapInSteps(pods, PODS_A_STEP, (pod) => {
    // A StatefulSet's pod has the name of the one before it.
    const own = (byName.get(pod.name) ?? []).filter(({ uid }) => !uid || !pod.uid || uid === pod.uid);
    for (const event of own) told.add(event);
    return story(pod.name, pod, own);
  });
  const rest = [...byName.values()].flat().filter((event) => !told.has(event));
  for (const own of groupBy(rest, ({ name, uid }) => `${name} ${uid}`).values()) {
    const gone = story(own[0].name, undefined, own);
    if (gone.refused !== null) stories.push(gone);
  }
  return stories;
}

const EVENTS_KEPT_SECONDS = 3600;
const FIRST_TRY_SECONDS = 60;

/**
 * When a pod that waited began to. Binding overwrites its condition and events expire, but the scheduler tries a pod
 * as soon as it is made, so its creation stands in for a first refusal that may be lost.
 */
export function waitBegan({ pod, refused }: PodStory, now: number): number | null {
  if (!pod || refused === null) return refused ?? pod?.created ?? null;
  const complete =
    pod.unscheduled !== null ||
    refused - pod.created <= FIRST_TRY_SECONDS ||
    now - pod.created < EVENTS_KEPT_SECONDS;
  return complete ? refused : pod.created;
}

/** When the autoscaler last chose to add a node for it, no later than `before`. */
export function decidedAt({ events }: PodStory, before: number): number | null {
  const decisions = events.filter(({ reason }) => reason === 'TriggeredScaleUp' || reason === 'Nominated');
  const times = decisions.flatMap(({ reason, first, last }) =>
    reason === 'Nominated' ? [first] : [first, last],
  );
  return latest(times.filter((time) => time <= before));
}
