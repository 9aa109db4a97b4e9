import type { Caller } from '../../core/calls/caller';
import { PoolwatchError } from '../../core/errors';
import type { Cluster, ClusterRef, Scope } from '../../core/pools/cluster';
import type { Bounds, Pool } from '../../core/pools/pool';
import { sameName } from '../../core/text';
import type { Arm } from '../azure/arm';
import { bucket } from '../azure/buckets';
import { activityOf } from '../azure/operation-status';
import { groupPlace } from '../azure/references';
import { inScope } from '../azure/subscriptions';
import { fingerprint, without } from '../fields';
import type { AutoscaleCache, AutoscaleSetting, AutoscaleSettings } from './autoscale-settings';
import { API_VERSION, computeRequest } from './requests';
import { scaleSetSchema, type ScaleSet } from './wire';

const TEMPLATE_TAG = 'k8s.io_cluster-autoscaler_node-template_';

/** `autoscaleProblem` is why Azure Monitor's settings could not be read. */
type RawSet = ScaleSet & { autoscaleProblem: string | null };

export function setOf(pool: Pool): RawSet {
  return pool.raw as RawSet;
}

function isManagedByAks({ tags }: ScaleSet): boolean {
  return Object.keys(tags ?? {}).some((key) => key.toLowerCase().startsWith('aks-managed-'));
}

/** cluster-autoscaler finds its scale sets, and their bounds, by these tags. */
function autoscalerBounds(tags: Record<string, string>): Bounds | null {
  const enabled = tags['cluster-autoscaler-enabled'] ?? tags['k8s.io_cluster-autoscaler_enabled'];
  const [min, max] = [Number.parseInt(tags.min ?? ''), Number.parseInt(tags.max ?? '')];
  return sameName(enabled, 'true') && min <= max ? { min, max } : null;
}

/** The labels or taints that tags promise a new node. A tag's name cannot hold `/`, so `_` stands for it. */
function promised(tags: Record<string, string>, kind: 'label' | 'taint'): [string, string][] {
  const prefix = `${TEMPLATE_TAG}${kind}_`;
  return Object.entries(tags)
    .filter(([key]) => key.startsWith(prefix))
    .map(([key, value]) => [key.slice(prefix.length).replaceAll('_', '/').replaceAll('~2', '_'), value]);
}

function actionsOf(set: ScaleSet, setting: AutoscaleSetting | undefined): Pool['actions'] {
  const { name, sku, tags } = set;
  if (isManagedByAks(set)) {
    const reason = `AKS manages ${name}, so it is read-only here. Change the pool ${tags?.['aks-managed-poolName'] ?? 'behind it'} of its AKS cluster instead.`;
    return { scale: reason, 'remove-machines': reason };
  }
  const autoscale = setting
    ? `The Azure Monitor autoscale setting ${setting.name} sets the bounds of ${name}. Change or disable it with "az monitor autoscale update".`
    : autoscalerBounds(tags ?? {}) &&
      `cluster-autoscaler takes the bounds of ${name} from its tags "min" and "max". Change those.`;
  return {
    scale: sku?.name
      ? true
      : `${name} has no size or capacity of its own, so it cannot be scaled. Add VMs to it, or remove chosen machines.`,
    'remove-machines': true,
    ...(autoscale ? { autoscale } : {}),
  };
}

function poolOf(cluster: ClusterRef, set: ScaleSet, settings: AutoscaleSettings | undefined): Pool {
  const { name, sku, zones, properties } = set;
  const tags = set.tags ?? {};
  const profile = properties?.virtualMachineProfile;
  const image = profile?.storageProfile?.imageReference;
  const setting = settings?.byTarget.get(set.id.toLowerCase());
  const counts = {
    desired: sku?.capacity ?? null,
    actual: null,
    autoscale: setting?.bounds ?? autoscalerBounds(tags),
  };
  return {
    cluster,
    name,
    ...counts,
    groups: sku?.name ? [{ size: sku.name, ...counts }] : [],
    version: null,
    image:
      image?.id ??
      ([image?.publisher, image?.offer, image?.sku, image?.version].filter(Boolean).join(':') || null),
    zones: zones ?? [],
    os: profile?.storageProfile?.osDisk?.osType ?? null,
    spot: profile?.priority === 'Spot',
    system: false,
    labels: Object.fromEntries(promised(tags, 'label')),
    taints: promised(tags, 'taint').map(([key, value]) => `${key}=${value}`),
    tags,
    state: properties?.provisioningState ?? null,
    activity: activityOf(properties?.provisioningState),
    stateMessage: null,
    deallocates: false,
    orchestration: properties?.orchestrationMode === 'Flexible' ? 'Flexible' : 'Uniform',
    configuration: fingerprint([sku?.name, zones, tags, without(properties ?? {}, ['provisioningState'])]),
    actions: actionsOf(set, setting),
    raw: { ...set, autoscaleProblem: settings?.problem ?? null } satisfies RawSet,
  };
}

/** A resource group stands in for the cluster, of which Azure knows nothing. */
function clusterOf(ref: ClusterRef, sets: ScaleSet[]): Cluster {
  const { group } = groupPlace(ref);
  const [region = null, ...otherRegions] = new Set(sets.map(({ location }) => location));
  const managed = sets.length > 0 && sets.every(isManagedByAks);
  return {
    ref,
    name: group,
    region: otherRegions.length === 0 ? region : null,
    version: null,
    state: null,
    readOnly: managed
      ? `AKS manages the scale sets of ${group}, so they are read-only here. Change the pools of their AKS cluster instead.`
      : null,
    updatable: false,
    apiHosts: [],
    nested: null,
  };
}

async function listSets(arm: Arm, calls: Caller, ref: ClusterRef): Promise<ScaleSet[]> {
  const buckets = [bucket('compute-set-lists', groupPlace(ref).subscription)];
  return arm.list(calls, computeRequest(ref, 'virtualMachineScaleSets', buckets), scaleSetSchema);
}

export async function listPools(
  arm: Arm,
  calls: Caller,
  ref: ClusterRef,
  autoscale?: AutoscaleCache,
): Promise<Pool[]> {
  const [sets, settings] = await Promise.all([listSets(arm, calls, ref), autoscale?.read(calls, ref)]);
  return sets.map((set) => poolOf(ref, set, settings));
}

export async function readGroup(arm: Arm, calls: Caller, asked: ClusterRef): Promise<Cluster> {
  const { ref, group } = groupPlace(asked);
  const sets = await listSets(arm, calls, ref);
  if (sets.length > 0) return clusterOf(ref, sets);
  const message = `The resource group ${group} has no scale set that you may read. Check its name and your roles.`;
  throw new PoolwatchError('not-found', message);
}

/** The resource groups that hold a scale set of the user's. AKS tags its own, whatever their group is called. */
export function listGroups(arm: Arm, calls: Caller, scope: Scope): Promise<Cluster[]> {
  return inScope(arm, calls, scope, async (audience) => {
    const path = `/subscriptions/${encodeURIComponent(audience.subscription)}/providers/Microsoft.Compute/virtualMachineScaleSets`;
    const buckets = [bucket('compute-set-lists', audience.subscription)];
    const request = {
      ...audience,
      url: `${path}?${API_VERSION}`,
      subject: `the subscription ${scope.name}`,
      buckets,
    };
    const groups = new Map<string, { ref: ClusterRef; sets: ScaleSet[] }>();
    for (const set of await arm.list(calls, request, scaleSetSchema)) {
      const { ref } = groupPlace(`vmss:${set.id}`);
      const group = groups.get(ref.toLowerCase()) ?? { ref, sets: [] };
      group.sets.push(set);
      groups.set(ref.toLowerCase(), group);
    }
    return [...groups.values()].flatMap(({ ref, sets }) =>
      sets.every(isManagedByAks) ? [] : clusterOf(ref, sets),
    );
  });
}
