import { groupBy } from '../../analysis/groups';
import { mapInSteps, type Steps } from '../../steps';
import { asDaemon, type Evidence } from './evidence';
import { latest, type ClaimFacts, type ClusterFacts } from './facts';
import { kubeletClock, usualRenewal } from './kubelet-clock';
import { nodeLookup } from './machines';
import { serverOffset } from './outside';
import type { PodStory } from './pod-stories';

/** About two milliseconds' work. */
export const NODES_A_STEP = 100;

/** Sorts the cluster's objects by the node that they tell of. */
export function* gatherEvidence(
  { nodes, leases, claims, events }: ClusterFacts,
  podsOn: ReadonlyMap<string, PodStory[]>,
): Steps<{ evidence: Evidence[]; unregistered: ClaimFacts[] }> {
  const nodeOf = nodeLookup(nodes);
  const claimOf = groupBy(claims, ({ providerId, node }) => nodeOf(providerId, node) ?? '');
  const leaseOf = new Map(leases.map((lease) => [lease.node, lease]));
  const eventsOf = groupBy(
    events.filter(({ kind }) => kind === 'Node'),
    ({ name }) => name,
  );
  const usual = usualRenewal(leases);
  const evidence = yield* mapInSteps(nodes, NODES_A_STEP, (facts): Evidence => {
    const { name } = facts.node;
    const clock = kubeletClock(facts, leaseOf.get(name), usual);
    const stories = podsOn.get(name) ?? [];
    const node = { created: facts.created, offset: clock.offset };
    return {
      facts,
      clock,
      claim: claimOf.get(name)?.[0],
      events: eventsOf.get(name) ?? [],
      workloads: stories.filter(({ pod }) => !pod?.daemonSet),
      daemons: stories.flatMap(({ pod, pull }) => (pod ? (asDaemon(pod, pull, node) ?? []) : [])),
    };
  });
  return {
    evidence,
    unregistered: (claimOf.get('') ?? []).filter(({ node, deleting }) => !node && !deleting),
  };
}

/** Now, on the API server's clock. A dump has no such time, so its latest stamp stands in. */
export function presentTime(facts: ClusterFacts, evidence: readonly Evidence[]): number | null {
  const offset = serverOffset(facts.clock);
  if (facts.clock) return Math.floor(facts.clock.wall + (offset ?? 0));
  const offsets = new Map(evidence.map(({ facts: { node }, clock }) => [node.name, clock.offset]));
  const stamp = latest([
    ...evidence.flatMap(({ facts: { created, heartbeat, clockOffset }, clock }) => [
      created,
      heartbeat === null ? null : heartbeat - (clockOffset ?? clock.offset),
    ]),
    ...facts.leases.map(
      ({ node, renewed, clockOffset }) => renewed - (clockOffset ?? offsets.get(node) ?? 0),
    ),
    ...facts.claims.flatMap(({ created, launched, initialized }) => [created, launched, initialized]),
    ...facts.pods.flatMap(({ created, scheduled, unscheduled }) => [created, scheduled, unscheduled?.since]),
    ...facts.events
      .filter(({ kind, reason }) => kind !== 'Node' && reason !== 'Pulled')
      .map(({ last }) => last),
  ]);
  return stamp === null ? null : Math.floor(stamp);
}
