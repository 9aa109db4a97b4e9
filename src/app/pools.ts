import pLimit from 'p-limit';
import { PoolwatchError } from '../core/errors';
import { findPool } from '../core/operation/plan/rules';
import type { Cluster, ClusterRef } from '../core/pools/cluster';
import { foreignContext } from '../core/pools/context-check';
import { healthOf } from '../core/pools/health';
import type { ClusterNode } from '../core/pools/node';
import { lookAtNodes } from '../core/pools/node-snapshot';
import {
  nodesOfPool,
  overviewOf,
  readPoolDetails,
  type PoolDetails,
  type PoolOverview,
} from '../core/pools/overview';
import type { Pool } from '../core/pools/pool';
import type { Services } from '../core/services';
import { listOf } from '../core/text';
import type { Engine } from './engine';
import { NESTED_POOLS } from './providers';
import { nameCluster, type TimingOptions, type User } from './user';

const POOLS_AT_ONCE = 8;
/** Listing machines draws on a cloud's scarcest budget, and past this many pools would take minutes. */
const MOST_POOLS_LISTED = 40;

/** A settled pool with a Ready node for each machine that it asked for has just those machines. */
function isWhole({ desired, activity, orchestration }: Pool, own: ClusterNode[]): boolean {
  // Only its instances say how many of a scale set's are running.
  if (orchestration !== undefined || activity !== 'settled') return false;
  return own.length > 0 && own.length === desired && own.every(({ ready }) => ready);
}

async function withoutListing(services: Services, pool: Pool): Promise<{ pool: Pool; details: PoolDetails }> {
  const counted = <T extends Pick<Pool, 'actual' | 'desired'>>(one: T) => ({
    ...one,
    actual: one.actual ?? one.desired,
  });
  return {
    pool: { ...counted(pool), groups: pool.groups.map(counted) },
    details: { health: await healthOf(services, pool), machines: null, templates: new Map() },
  };
}

/** Null where the cluster's own cannot be seen: another cluster's nodes would give counts that look true. */
async function nodesOf(
  services: Services,
  cluster: Cluster,
  options: TimingOptions & { signal: AbortSignal },
  user: User,
): Promise<ClusterNode[] | null> {
  const { kube, nodes, problem } = await lookAtNodes(services, cluster, { ...options, daemonSets: [] });
  const obstacle = problem ?? (kube && (await foreignContext(services, cluster, options.kube, nodes)));
  if (obstacle) user.warn(`Ready counts are unknown. ${obstacle.message}`);
  return kube && !obstacle ? nodes : null;
}

export interface ClusterPools {
  cluster: ClusterRef;
  readOnly: string | null;
  sandbox: boolean;
  pools: PoolOverview[];
}

/** A cluster's pools and those beneath it, or the one named, read once. `live/live-cluster.ts` keeps them current. */
export async function readPools(
  engine: Engine,
  { cluster: written, pool: name, options }: { cluster: string; pool?: string; options: TimingOptions },
  user: User,
): Promise<ClusterPools> {
  const { services } = engine;
  const ref = await nameCluster(engine, written, 'read', user);
  return user.wait('Reading the pools', async (signal) => {
    const cluster = await (await services.provider(ref)).cluster(services.pacer.caller({ signal }), ref);
    const leaveOut = (error: unknown) => {
      if (!(error instanceof PoolwatchError) || signal.aborted) throw error;
      user.warn(`Its ${NESTED_POOLS} are left out. ${error.message}`);
      return [];
    };
    const [own, beneath, nodes] = await Promise.all([
      services.pools.read(cluster.ref, { signal }),
      cluster.nested === null ? [] : services.pools.read(cluster.nested, { signal }).catch(leaveOut),
      nodesOf(services, cluster, { ...options, signal }, user),
    ]);
    const all = [...own, ...beneath];
    const crowded = name === undefined && all.length > MOST_POOLS_LISTED;
    const pools = await pLimit(POOLS_AT_ONCE).map(
      name === undefined ? all : [findPool(all, name, cluster)],
      async (pool) => {
        const provider = await services.provider(pool.cluster);
        const known =
          crowded && isWhole(pool, nodesOfPool(provider, pool, nodes ?? []))
            ? await withoutListing(services, pool)
            : { pool, details: await readPoolDetails(services, cluster, pool, signal, nodes) };
        return overviewOf({ ...known, nodes }, provider, services.settings().startupTaints);
      },
    );
    const unlisted = pools.filter(({ machinesProblem }) => machinesProblem !== null);
    if (unlisted[0])
      user.warn(
        `The machines of ${listOf(unlisted.map((pool) => pool.name))} are unknown. ${unlisted[0].machinesProblem}`,
      );
    const readOnly = services.readOnly(cluster.ref) ?? cluster.readOnly;
    return { pools, cluster: cluster.ref, readOnly, sandbox: services.sandbox !== null };
  });
}
