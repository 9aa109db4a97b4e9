import { invalid } from '../errors';
import type { Operations, Running } from '../operation/operations';
import { findPool } from '../operation/plan/rules';
import type { ClusterRef } from '../pools/cluster';
import { lookAtOwnNodes } from '../pools/node-snapshot';
import { clusterWitnesses } from '../pools/node';
import type { Pool } from '../pools/pool';
import { readinessRules } from '../pools/readiness';
import { detectChange, isUnsettled, type DetectedChange } from './detect';
import { decidingAlone, latestOperations } from './journalled';
import { timeObserved, type WatchingOptions } from './observed-change';
import { listOperations, narrowAge, type AgedOperation } from './operation-age';
import { PoolTimeline } from './timeline';

/** Nodes that come later than this after the cloud's "done" are not taken for that operation's. */
const STRAGGLER_SECONDS = 1800;

/** The operation that is running or, where the cloud is done and the nodes are not, the one that has just ended. */
function currentOperation(listed: AgedOperation[], timeline: PoolTimeline): AgedOperation | undefined {
  const running = listed.find(({ operation }) => operation.status.state === 'running');
  // An autoscaler leaves no operation, so the latest may have nothing to do with the nodes that are coming.
  if (running || !isUnsettled(timeline) || detectChange(timeline)?.madeBy === 'autoscaler') return running;
  const [latest] = listed.toSorted((a, b) => (a.age?.best ?? Infinity) - (b.age?.best ?? Infinity));
  if (!latest?.age || latest.operation.status.state !== 'succeeded') return undefined;
  const recent = latest.age.best - (latest.operation.status.serverSeconds ?? 0) < STRAGGLER_SECONDS;
  return recent && detectChange(timeline, latest)?.kind !== 'update' ? latest : undefined;
}

/** With no `done`, the operation is one that Poolwatch has already: it is over, or has its writer. */
export type Attached = Running | { id: string; done?: never };

/** One change has one record: a record of this one that was left unfinished is carried on. */
async function existingRecord(
  operations: Operations,
  pool: Pool & { witnesses: string[] },
  change: DetectedChange,
): Promise<Attached | null> {
  const latest = (await latestOperations(operations, pool.cluster, pool))[0]?.record;
  if (!latest) return null;
  const { operation } = change;
  const watched = latest.outcome === 'running' && latest.phase === 'timing';
  const same =
    operation?.operationId != null
      ? latest.operationId === operation.operationId
      : (watched || latest.outcome === 'interrupted') && (watched || latest.to === change.to);
  if (!same) return null;
  const id = latest.parent ?? latest.id;
  const resumed = latest.outcome === 'interrupted' ? await operations.resume(id) : null;
  if (resumed) return resumed;
  if (latest.outcome === 'interrupted' && operation?.operationId == null) return null;
  return { id };
}

/** Times the change that is under way on a pool, with read rights only. */
export async function attach(
  operations: Operations,
  ref: ClusterRef,
  poolName: string,
  options: WatchingOptions = {},
): Promise<Attached> {
  const { services } = operations;
  const { daemonSets } = readinessRules(options.readyWhen ?? [], []);
  const provider = await services.provider(ref);
  const { signal } = options;
  const calls = services.pacer.caller({ signal });
  const cluster = await provider.cluster(calls, ref);
  const asked = services.clock.now();
  const pool = findPool(await services.pools.read(cluster.ref, { signal }), poolName, cluster);
  const listed = await listOperations(services, cluster.ref, pool.name, signal);
  await provider.learnMembers?.(calls, cluster.ref, pool.name);
  const look = await lookAtOwnNodes(services, cluster, { ...options, daemonSets });
  const nodes = look.nodes.filter((node) => provider.owns(cluster.ref, pool.name, node));
  const timeline = PoolTimeline.beginningWith(
    { pool, asked, answered: services.clock.now() },
    { now: () => (look.kube && !look.problem ? nodes : null), before: () => undefined },
  );

  const found = currentOperation(listed, timeline);
  const aged = found && (await narrowAge(services, { ref: cluster.ref, pool: pool.name, signal }, found));
  const change = detectChange(timeline, aged);
  const witnesses = clusterWitnesses(look.nodes);
  if (!change) {
    // One of our own may be draining or pausing, with nothing for the cloud to show.
    const own = (await latestOperations(operations, cluster.ref, { ...pool, witnesses }))[0]?.record;
    if (own?.outcome === 'running') return { id: own.parent ?? own.id };
    throw invalid(
      `No operation is running on ${pool.name}. Attach while one is, or record the cluster to catch the next.`,
    );
  }
  return decidingAlone(
    operations,
    pool,
    async () =>
      (await existingRecord(operations, { ...pool, witnesses }, change)) ??
      timeObserved(
        operations,
        { ...change, cluster, pool, nodes, witnesses, warnings: look.warnings },
        options,
      ),
  );
}
