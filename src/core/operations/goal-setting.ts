import { hasKind } from '../errors';
import { nodeFinder, presentMachines } from '../pools/machines';
import type { ClusterNode } from '../pools/node';
import { countOf, type Pool } from '../pools/pool';
import { listOf, plural } from '../text';
import type { Goal } from '../timing/events';
import type { LeavingMachine } from './plan';
import type { Session } from './session';

/** The pool's machines, each with its Node; null where the cloud will not list them, or they cannot be matched. */
export async function machinesWithNodes(session: Session, pool: Pool, nodes: () => ClusterNode[]) {
  const { services, provider, intent, signal } = session;
  try {
    const machines = await provider.machines(services.pacer.caller({ signal }), pool);
    if (!machines) return null;
    // A size that the cloud does not state cannot be set against the nodes of one size.
    if (intent.onlySize !== null && machines.some(({ size }) => size === null)) return null;
    const nodeOf = nodeFinder(nodes());
    if (nodes().some(({ ready }) => ready) && !machines.some(nodeOf)) return null;
    return presentMachines(machines, intent.onlySize).map((machine) => ({ machine, node: nodeOf(machine) }));
  } catch (error) {
    if (hasKind(error, 'forbidden', 'not-found', 'refused', 'no-answer')) return null;
    throw error;
  }
}

/** The Nodes of the machines that a deallocating pool has stopped. Not every such Node says so itself. */
function parkedNodes(
  { state, intent }: Session,
  pool: Pool,
  listed: Awaited<ReturnType<typeof machinesWithNodes>>,
): Set<string> {
  if (!pool.deallocates) return new Set();
  const facts = [...state.ledger.nodes.values()];
  const stopped = new Set(
    listed?.filter(({ machine }) => machine.condition === 'deallocated').map(({ node }) => node?.name),
  );
  // If the pool's whole count is up, the rest can be nothing else.
  const allUp =
    facts.filter(({ ready }) => ready).length >= (countOf(pool, intent.onlySize ?? undefined) ?? Infinity);
  const parked = facts.filter((node) => node.deallocated || stopped.has(node.name) || (allUp && !node.ready));
  return new Set(parked.map(({ name }) => name));
}

async function upgradedGoal(
  session: Session,
  expected: number,
  pool: Pool | null,
  nodes: () => ClusterNode[],
): Promise<Goal> {
  if (!pool?.deallocates) return { type: 'upgraded', expected };
  const excused = [...parkedNodes(session, pool, await machinesWithNodes(session, pool, nodes))];
  return { type: 'upgraded', expected, excused };
}

/** The target, less the machines that were already broken or unregistered, which no scale-up will mend. */
async function readyGoal(
  session: Session,
  target: number,
  pool: Pool | null,
  nodes: () => ClusterNode[],
): Promise<Goal> {
  if (!pool) return { type: 'ready', expected: target };
  const size = session.intent.onlySize ?? undefined;
  const { ledger } = session.state;
  const factsNow = () => [...ledger.nodes.values()];
  // Listing machines draws on the cloud's scarcest budget, and tells nothing when each has its Ready node.
  const counted = [countOf(pool, size), size === undefined ? pool.actual : null].every(
    (count) => (count ?? ledger.nodes.size) === ledger.nodes.size,
  );
  const whole = counted && pool.activity === 'settled' && factsNow().every(({ ready }) => ready);
  const listed = whole ? null : await machinesWithNodes(session, pool, nodes);
  // Only a pool that deallocates starts its stopped machines again.
  const machines = listed?.filter(({ machine }) => machine.condition !== 'deallocated' || !pool.deallocates);
  const withMachine = machines && new Set(machines.map(({ node }) => node?.name));
  const facts = factsNow();
  const parked = parkedNodes(session, pool, listed);
  const broken = facts
    .filter((node) => node.waitingFor !== null && !parked.has(node.name))
    .map(({ name }) => name)
    .filter((name) => withMachine?.has(name) ?? true);
  const unregistered = machines?.filter(({ node }) => !node).map(({ machine }) => machine);
  // A failed pool's count can be one that it never reached, so it says nothing of how many machines exist.
  const existing =
    (size === undefined ? pool.actual : null) ??
    (pool.activity === 'failed' ? 0 : (countOf(pool, size) ?? 0));
  const absent = unregistered?.length ?? Math.max(0, Math.min(existing, target) - facts.length);
  if (broken.length > 0)
    session.warn(`Already not Ready at the start, and so not awaited: ${listOf(broken)}.`);
  if (absent > 0) {
    const named = unregistered ? listOf(unregistered.map(({ name }) => name)) : plural(absent, 'machine');
    session.warn(`Already without a Node at the start, and so not awaited: ${named}.`);
  }
  const excused = [
    ...broken,
    ...(unregistered ?? []).flatMap(({ name, providerId }) =>
      providerId ? [name, providerId.toLowerCase()] : name,
    ),
  ];
  const expected = Math.max(0, target - broken.length - absent);
  return { type: 'ready', expected, ...(excused.length > 0 ? { excused } : {}) };
}

/** What the node clock of one of our own changes waits for, given the pool as it is just before the request. */
export async function goalFor(
  session: Session,
  pool: Pool | null,
  leaving: LeavingMachine[],
  nodes: () => ClusterNode[],
): Promise<Goal> {
  const { change, from, to } = session.intent;
  if (change.action === 'delete') return { type: 'at-most', expected: 0, poweredOnly: false, leaving: [] };
  if (to === null) return { type: 'none' };
  if (change.action === 'upgrade') return upgradedGoal(session, to, pool, nodes);
  if (to >= (from ?? 0)) return readyGoal(session, to, pool, nodes);
  const poweredOnly = pool?.deallocates === true && change.action === 'scale' && leaving.length === 0;
  return { type: 'at-most', expected: to, poweredOnly, leaving: leaving.flatMap(({ node }) => node ?? []) };
}
