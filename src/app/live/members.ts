import type { ClaimFact } from '../../core/pools/claim';
import { nodeFinder } from '../../core/pools/machines';
import { sizeOfNode, type ClusterNode } from '../../core/pools/node';
import type { Machine, Pool } from '../../core/pools/pool';
import { DEFAULT_READINESS, rulesForPool, waitingFor } from '../../core/pools/readiness';
import type { LiveCluster, Reading } from './live-cluster';

/** One of a pool's machines, by whichever of its three faces are known. */
export interface Member {
  name: string;
  node?: ClusterNode | undefined;
  machine?: Machine;
  claim?: ClaimFact;
  size: string | null;
  /** What its node lacks to be Ready; null if nothing, or if it has no node. */
  awaited: string | null;
}

/** A pool's machines, NodeClaims and nodes, joined. Unless the nodes are `watched`, a missing one means nothing. */
export async function membersOf(
  live: LiveCluster,
  reading: Reading,
  pool: Pool,
): Promise<{ members: Member[]; watched: boolean; machinesError: unknown }> {
  const claims = live.watches?.claimsOf(pool.name);
  const details = claims ? undefined : await live.latestDetailsOf(reading, pool);
  const machines = details?.machines ?? [];
  const nodes = live.watches?.nodesOf(pool.name) ?? null;
  const nodeOf = nodeFinder(nodes ?? []);
  const byName = new Map(nodes?.map((node) => [node.name, node]));
  const joined: Omit<Member, 'size' | 'awaited'>[] = [
    ...(claims ?? []).map((claim) => ({ name: claim.name, claim, node: byName.get(claim.node ?? '') })),
    ...machines.map((machine) => ({ name: machine.name, machine, node: nodeOf(machine) })),
  ];
  const matched = new Set(joined.map(({ node }) => node));
  for (const node of nodes ?? []) if (!matched.has(node)) joined.push({ name: node.name, node });
  const { startupTaints } = live.engine.services.settings();
  const rules = rulesForPool({ ...DEFAULT_READINESS, startupTaints }, pool);
  const members = joined.map((member) => ({
    ...member,
    size: (member.node && sizeOfNode(member.node)) ?? member.machine?.size ?? null,
    awaited: member.node ? waitingFor(member.node, rules) : null,
  }));
  return { members, watched: nodes !== null, machinesError: details?.machinesError };
}
