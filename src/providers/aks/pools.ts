import type { Caller } from '../../core/calls/caller';
import type { ClusterRef } from '../../core/pools/cluster';
import type { Bounds, Machine, Pool, SizeGroup } from '../../core/pools/pool';
import type { Arm } from '../azure/arm';
import { faultOf, ifServed, withRemedy } from '../azure/errors';
import { activityOf } from '../azure/operation-status';
import { fingerprint, without } from '../fields';
import { aksRequest } from './requests';
import { boundsOf, holdsSizes, leavingGroups, profileGroups } from './size-profiles';
import { agentPoolSchema, machineSchema, type AgentPool, type PoolProperties } from './wire';

/** What AKS reports about a pool, as against what it was asked for. */
export const STATE_FIELDS = [
  'provisioningState',
  'powerState',
  'status',
  'eTag',
  'virtualMachineNodesStatus',
];

const MACHINE_CONDITIONS = new Map<string | null, Machine['condition']>([
  ['Creating', 'starting'],
  ['Deleting', 'deleting'],
  ['Failed', 'failed'],
]);

export function propertiesOf(pool: Pool): PoolProperties {
  return pool.raw as PoolProperties;
}

export function total<T>(items: T[], amount: (item: T) => number | null | undefined): number {
  return items.reduce((sum, item) => sum + (amount(item) ?? 0), 0);
}

function countsOf(properties: PoolProperties): Pick<Pool, 'desired' | 'actual' | 'autoscale' | 'groups'> {
  if (!holdsSizes(properties)) {
    const autoscale = properties.enableAutoScaling ? boundsOf(properties) : null;
    const counts = { desired: properties.count ?? null, actual: null, autoscale };
    return { ...counts, groups: properties.vmSize ? [{ size: properties.vmSize, ...counts }] : [] };
  }
  const groups: SizeGroup[] = [...profileGroups(properties), ...leavingGroups(properties)];
  const bound = (end: keyof Bounds) => total(groups, (group) => group.autoscale?.[end]);
  const autoscaled = groups.length > 0 && groups.every((group) => group.autoscale);
  return {
    // An autoscaled size has no count of its own, so what it holds now stands for it.
    desired: total(groups, (group) => group.desired ?? group.actual),
    actual: total(groups, (group) => group.actual),
    autoscale: autoscaled ? { min: bound('min'), max: bound('max') } : null,
    groups,
  };
}

function actionsOf({ name, properties }: AgentPool, siblings: AgentPool[]): Pool['actions'] {
  const isLiveSystemPool = (pool: AgentPool) =>
    pool.properties.mode === 'System' && pool.properties.provisioningState !== 'Deleting';
  const lastSystemPool =
    properties.mode === 'System' && !siblings.some((other) => other.name !== name && isLiveSystemPool(other));
  let change: true | string = true;
  if (properties.powerState?.code === 'Stopped')
    change = `${name} is stopped. Start it with "az aks nodepool start" first.`;
  if (properties.provisioningState === 'Deleting') change = `${name} is being deleted. Choose another pool.`;
  const lastSize =
    profileGroups(properties).length < 2 && `${name} has only one size. Scale it, or delete the pool.`;
  return {
    scale: change,
    autoscale: change,
    upgrade: change,
    'remove-machines': change,
    ...(holdsSizes(properties) ? { 'add-size': change, 'remove-size': lastSize || change } : {}),
    copy: true,
    delete: lastSystemPool
      ? `${name} is the cluster's last system pool, which cannot be deleted. Create another system pool first.`
      : true,
  };
}

function configurationOf(properties: PoolProperties): string {
  const sizes = profileGroups(properties).map(({ size, autoscale }) => [size.toLowerCase(), autoscale]);
  return fingerprint([without(properties, [...STATE_FIELDS, 'count', 'virtualMachinesProfile']), sizes]);
}

export function poolOf(cluster: ClusterRef, agentPool: AgentPool, siblings: AgentPool[]): Pool {
  const { name, properties } = agentPool;
  const activity = activityOf(properties.provisioningState);
  const error = activity === 'failed' ? properties.status?.provisioningError : null;
  const fault = error ? withRemedy(faultOf(error, 'Failed')) : null;
  const stopped = activity === 'settled' && properties.powerState?.code === 'Stopped';
  return {
    cluster,
    name,
    ...countsOf(properties),
    version: properties.currentOrchestratorVersion || properties.orchestratorVersion || null,
    image: properties.nodeImageVersion || null,
    zones: properties.availabilityZones ?? [],
    os: properties.osSKU || properties.osType || null,
    spot: properties.scaleSetPriority === 'Spot',
    system: properties.mode === 'System',
    labels: properties.nodeLabels ?? {},
    taints: properties.nodeTaints ?? [],
    tags: properties.tags ?? {},
    state: stopped ? 'Stopped' : (properties.provisioningState ?? null),
    activity,
    stateMessage: fault && `${fault.code}: ${fault.message}`,
    deallocates: properties.scaleDownMode === 'Deallocate',
    configuration: configurationOf(properties),
    actions: actionsOf(agentPool, siblings),
    raw: properties,
  };
}

export async function listPools(arm: Arm, calls: Caller, ref: ClusterRef): Promise<Pool[]> {
  const found = await arm.list(calls, aksRequest(ref, null, '/agentPools'), agentPoolSchema);
  return found.map((pool) => poolOf(ref, pool, found));
}

/** AKS gives no power state, and outside previews no size. */
export async function listMachines(arm: Arm, calls: Caller, pool: Pool): Promise<Machine[] | null> {
  const found = await ifServed(
    arm.list(calls, aksRequest(pool.cluster, pool.name, '/machines'), machineSchema),
  );
  const onlySize = pool.groups.length === 1 ? pool.groups[0]?.size : undefined;
  return (
    found?.map(({ name, properties }) => {
      const provisioning = properties?.provisioningState ?? null;
      return {
        id: name,
        name,
        providerId: properties?.resourceId ? `azure://${properties.resourceId}` : null,
        size: properties?.hardware?.vmSize ?? onlySize ?? null,
        provisioning,
        power: null,
        condition: MACHINE_CONDITIONS.get(provisioning) ?? 'unknown',
      };
    }) ?? null
  );
}
