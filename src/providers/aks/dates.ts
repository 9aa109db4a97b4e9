import type { Caller } from '../../core/calls/caller';
import type { DatedMachines } from '../../core/observe/look-back/outside';
import type { ClusterRef } from '../../core/pools/cluster';
import type { DatingOptions } from '../../core/pools/provider';
import type { Arm } from '../azure/arm';
import { clusterPlace } from '../azure/references';
import { fromOperations } from '../machine-dates';
import { GroupDates } from '../scale-sets/dates';
import { readManagedCluster } from './clusters';
import { findOperations } from './operations';

/** Node auto provisioning's comes first, since its machines may carry AKS's too. The last is on old clusters. */
const POOL_TAGS = ['karpenter.sh_nodepool', 'aks-managed-poolName', 'poolName'];

const poolOf = ({ tags }: { tags?: Record<string, string> | null }) =>
  POOL_TAGS.map((tag) => tags?.[tag]).find(Boolean);

/** The machines are in the cluster's node resource group, which a role on the cluster alone cannot read. */
export async function dateMachines(
  arm: Arm,
  calls: Caller,
  ref: ClusterRef,
  options: DatingOptions,
  knownGroup?: string | null,
): Promise<DatedMachines[]> {
  const group = knownGroup ?? (await readManagedCluster(arm, calls, ref)).properties?.nodeResourceGroup;
  if (!group) return [];
  const dates = new GroupDates(arm, calls, `vmss:${clusterPlace(ref).subscription}/${group}`, options);
  const pools = (await Promise.all([dates.ofScaleSets(poolOf), dates.ofSingleVms(poolOf)])).flat();
  const operations = (pool: string) => findOperations(arm, calls, ref, pool);
  return Promise.all(pools.map((pool) => fromOperations(pool, operations, options.onMissing)));
}
