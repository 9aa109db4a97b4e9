import type { Caller } from '../../core/calls/caller';
import type { ClusterRef } from '../../core/pools/cluster';
import type { ClusterNode } from '../../core/pools/node';
import type { Bounds, Machine, Pool, SizeGroup } from '../../core/pools/pool';
import type { Arm } from '../azure/arm';
import { faultOf, ifServed, withRemedy } from '../azure/errors';
import { activityOf } from '../azure/operation-status';
import { fingerprint, without } from '../fields';
import type { PreviewCache } from './preview-fields';
import { aksRequest } from './requests';
import { boundsOf, holdsSizes, leavingGroups, profileGroups } from './size-profiles';
import { showsStoppedUpgrade, stoppedUpgrade } from './stopped-upgrade';
import {
  agentPoolSchema,
  machineSchema,
  previewFieldsSchema,
  type AgentPool,
  type PoolProperties,
  type PreviewFields,
} from './wire';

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

/** The pool that node auto provisioning keeps its machines in. */
export const MANAGED_POOL = 'aksmanagedap';

interface RawPool {
  properties: PoolProperties;
  preview: PreviewFields;
}

/** As the stable API gave them, and so fit to be sent back. */
export function propertiesOf(pool: Pool): PoolProperties {
  return (pool.raw as RawPool).properties;
}

export function previewOf(pool: Pool): PreviewFields {
  return (pool.raw as RawPool).preview;
}

export function poolNameOf({ labels }: ClusterNode): string | undefined {
  return labels['kubernetes.azure.com/agentpool'] ?? labels.agentpool;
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

function readOnlyReason({ name, properties: { mode, type } }: AgentPool): string | null {
  if (name === MANAGED_POOL || mode === 'Machines')
    return `AKS manages the machines of ${name}, so it is read-only here. Change the Karpenter NodePools that ask for them instead.`;
  if (mode === 'ManagedSystem') return `AKS manages ${name}, so it is read-only here. Choose another pool.`;
  const unknown =
    (mode && !['System', 'User', 'Gateway'].includes(mode) && `mode ${mode}`) ||
    (type && !['VirtualMachineScaleSets', 'VirtualMachines'].includes(type) && `type ${type}`);
  return unknown
    ? `Poolwatch does not know how pools of the ${unknown} change, so ${name} is read-only here. Change it with "az aks nodepool".`
    : null;
}

function actionsOf(agentPool: AgentPool, siblings: AgentPool[]): Pool['actions'] {
  const { name, properties } = agentPool;
  const readOnly = readOnlyReason(agentPool);
  if (readOnly !== null) {
    const actions = ['scale', 'autoscale', 'upgrade', 'remove-machines', 'copy', 'delete'];
    return Object.fromEntries(actions.map((action) => [action, readOnly]));
  }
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
  const edit = change === true && showsStoppedUpgrade(properties) ? stoppedUpgrade(name).message : change;
  return {
    scale: edit,
    autoscale: edit,
    upgrade: change,
    'remove-machines': change,
    ...(holdsSizes(properties) ? { 'add-size': edit, 'remove-size': lastSize || edit } : {}),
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

/** AKS adds some of its own, which the pool does not always list. */
function taintsOf({ nodeTaints, scaleSetPriority, mode }: PoolProperties): string[] {
  const taints = new Set(nodeTaints);
  if (scaleSetPriority === 'Spot') taints.add('kubernetes.azure.com/scalesetpriority=spot:NoSchedule');
  if (mode === 'Gateway') taints.add('kubernetes.azure.com/mode=gateway:NoSchedule');
  return [...taints];
}

function poolOf(
  cluster: ClusterRef,
  agentPool: AgentPool,
  siblings: AgentPool[],
  remembered?: PreviewFields,
): Pool {
  const { name, properties } = agentPool;
  const preview = { ...remembered, ...previewFieldsSchema.parse(properties) };
  const startupTaints = preview.nodeInitializationTaints?.map((taint) => taint.replace(/[=:].*/, ''));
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
    taints: taintsOf(properties),
    ...(startupTaints?.length ? { startupTaints } : {}),
    tags: properties.tags ?? {},
    state: stopped ? 'Stopped' : (properties.provisioningState ?? null),
    activity,
    stateMessage: fault && `${fault.code}: ${fault.message}`,
    deallocates: properties.scaleDownMode === 'Deallocate',
    shrinksOnEviction: true,
    configuration: configurationOf(properties),
    actions: actionsOf(agentPool, siblings),
    raw: { properties, preview } satisfies RawPool,
  };
}

export async function listPools(
  arm: Arm,
  calls: Caller,
  ref: ClusterRef,
  previews?: PreviewCache,
): Promise<Pool[]> {
  const found = await arm.list(calls, aksRequest(ref, null, '/agentPools'), agentPoolSchema);
  return found.map((pool) => poolOf(ref, pool, found, previews?.of(ref, pool.name)));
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
      // A scale set numbers its instances upwards, in base 36.
      const ordinal = /-vmss([0-9a-z]{6})$/i.exec(name)?.[1];
      return {
        ...(ordinal === undefined ? {} : { sequence: Number.parseInt(ordinal, 36) }),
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
