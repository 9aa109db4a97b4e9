import { invalid } from '../../core/errors';
import type { ChangeOf, CreateOptions, NewPool } from '../../core/pools/change';
import type { Pool } from '../../core/pools/pool';
import { sameName } from '../../core/text';
import { defined, withPaths, without } from '../fields';
import { propertiesOf, STATE_FIELDS } from './pools';
import { boundsOf, holdsSizes, profileGroups, within, withProfile } from './size-profiles';
import { isAboveZero } from './upgrade-settings';
import { poolPropertiesSchema, type PoolProperties } from './wire';

export const CREATE_OPTIONS: readonly (keyof CreateOptions)[] = [
  'count',
  'size',
  'sizes',
  'zones',
  'spot',
  'system',
  'osSku',
  'diskGiB',
  'maxPods',
  'version',
  'labels',
  'taints',
  'tags',
  'autoscale',
  'like',
  'set',
];

const DEFAULT_COUNT = 1;
const SPOT = { scaleSetPriority: 'Spot', scaleSetEvictionPolicy: 'Delete', spotMaxPrice: -1 };
const SINGLE_SIZE_FIELDS = ['count', 'vmSize', 'enableAutoScaling', 'minCount', 'maxCount'];

/** AKS adds these to a pool itself, and refuses them in a request. */
const isReserved = (key: string) => key.startsWith('kubernetes.azure.com/');

function keeping(words: Record<string, string> | null | undefined, wanted: (key: string) => boolean) {
  return words ? Object.fromEntries(Object.entries(words).filter(([key]) => wanted(key))) : undefined;
}

function copyOf(source: Pool, { version, osSku, system }: CreateOptions): PoolProperties {
  const properties = propertiesOf(source);
  // A snapshot fixes the version and the OS, and a system pool may have no node unavailable.
  const unfit = [
    ...((version ?? osSku) === undefined ? [] : ['creationData']),
    ...(system && isAboveZero(properties.upgradeSettings?.maxUnavailable) ? ['upgradeSettings'] : []),
  ];
  return defined({
    ...without(properties, [...STATE_FIELDS, ...unfit, 'currentOrchestratorVersion', 'nodeImageVersion']),
    nodeLabels: keeping(properties.nodeLabels, (key) => !isReserved(key)),
    nodeTaints: properties.nodeTaints?.filter((taint) => !isReserved(taint)),
    // A run's tag would make the copy disposable.
    tags: keeping(properties.tags, (key) => !/^(poolwatch|aks-managed)/i.test(key)),
  });
}

/** Either every pool of a cluster has a pod subnet or none has, and AKS fills in only the node subnet. */
function plainPool(pools: Pool[]): PoolProperties {
  const { vnetSubnetID, podSubnetID, podIPAllocationMode } =
    pools
      .toSorted((a, b) => Number(b.system) - Number(a.system))
      .map(propertiesOf)
      .find((properties) => properties.podSubnetID) ?? {};
  return {
    type: 'VirtualMachineScaleSets',
    osType: 'Linux',
    ...defined({ vnetSubnetID, podSubnetID, podIPAllocationMode }),
  };
}

function withSizes(base: PoolProperties, { sizes, size, count, autoscale }: CreateOptions): PoolProperties {
  if (sizes && (size !== undefined || count !== undefined)) {
    throw invalid('Give either several sizes, each with its count, or one size and a count; not both.');
  }
  const twice = sizes?.find(
    (one, index) => sizes.findIndex((other) => sameName(other.size, one.size)) < index,
  );
  if (twice) throw invalid(`${twice.size} is given twice. Give each size once.`);
  const copied = profileGroups(base);
  if (!sizes && size === undefined && count !== undefined && copied.length > 1) {
    throw invalid(
      'The pool to copy has several sizes, so one count does not fit it. Give each size with its count.',
    );
  }
  const wanted =
    sizes?.map((one) => ({ size: one.size, scale: one.count })) ??
    (size === undefined ? copied : copied.slice(0, 1)).map((group) => ({
      size: size ?? group.size,
      scale: count ?? group.autoscale ?? group.desired,
    }));
  const empty = {
    ...without(base, SINGLE_SIZE_FIELDS),
    type: 'VirtualMachines',
    virtualMachinesProfile: { ...base.virtualMachinesProfile, scale: {} },
  };
  return wanted.reduce<PoolProperties>(
    (pool, one) => withProfile(pool, one.size, autoscale ?? one.scale),
    empty,
  );
}

function withOneSize(base: PoolProperties, { size, count, autoscale }: CreateOptions): PoolProperties {
  const usual = base.count ?? DEFAULT_COUNT;
  return {
    ...base,
    ...defined({ vmSize: size }),
    count: count ?? (autoscale ? within(usual, autoscale) : usual),
    ...(autoscale ? { enableAutoScaling: true, minCount: autoscale.min, maxCount: autoscale.max } : {}),
  };
}

function withSpot(base: PoolProperties, spot: boolean | undefined): PoolProperties {
  if (spot === undefined || spot === (base.scaleSetPriority === 'Spot')) return base;
  // Spot pools take no surge setting.
  return spot ? { ...without(base, ['upgradeSettings']), ...SPOT } : without(base, Object.keys(SPOT));
}

function withSettings(properties: PoolProperties, set: CreateOptions['set'] = {}): PoolProperties {
  const paths = Object.entries(set).map(
    ([path, value]) => [path.replace(/^properties\./, ''), value] as const,
  );
  let body = withPaths(properties, Object.fromEntries(paths));
  // A command line cannot tell the number 2 from the text "2", which is what `maxSurge` or a label takes.
  for (const issue of poolPropertiesSchema.safeParse(body).error?.issues ?? []) {
    const path = issue.path.map((key) => String(key).replaceAll('.', '\\.')).join('.');
    const value = paths.find(([given]) => given === path)?.[1];
    const wantsText = issue.code === 'invalid_type' && issue.expected === 'string';
    if (!wantsText || (typeof value !== 'number' && typeof value !== 'boolean')) {
      throw invalid(`The value set for ${path} does not fit it (${issue.message}). Correct it.`);
    }
    body = withPaths(body, { [path]: String(value) });
  }
  return body;
}

/** The body of a new pool: the pool that it is like, then the options, then `set`. */
export function newPoolProperties(change: ChangeOf<'create'>, pools: Pool[]): PoolProperties {
  const source = pools.find(({ name }) => sameName(name, change.like));
  const base = source ? copyOf(source, change) : plainPool(pools);
  const { osSku, labels, tags, taints } = change;
  const configured: PoolProperties = {
    ...withSpot(base, change.spot),
    ...defined({
      mode: change.system ? 'System' : 'User',
      availabilityZones: change.zones?.map((zone) => zone.replace(/^[a-z0-9]+-(?=\d+$)/, '')),
      osSKU: osSku,
      osType: osSku && (/^windows/i.test(osSku) ? 'Windows' : 'Linux'),
      osDiskSizeGB: change.diskGiB,
      maxPods: change.maxPods,
      orchestratorVersion: change.version,
      nodeLabels: labels && { ...base.nodeLabels, ...labels },
      nodeTaints: taints && [...new Set([...(base.nodeTaints ?? []), ...taints])],
      tags: tags && { ...base.tags, ...tags },
    }),
  };
  const sized =
    change.sizes || holdsSizes(base) ? withSizes(configured, change) : withOneSize(configured, change);
  return withSettings(sized, change.set);
}

export function newPoolOf(properties: PoolProperties): NewPool {
  const groups = profileGroups(properties);
  return defined({
    sizes:
      groups.length > 1
        ? groups.map(({ size, desired, autoscale }) => ({ size, count: autoscale?.min ?? desired ?? 0 }))
        : undefined,
    autoscale: properties.enableAutoScaling ? boundsOf(properties) : undefined,
    zones: properties.availabilityZones ?? undefined,
    spot: properties.scaleSetPriority === 'Spot',
    system: properties.mode === 'System',
    osSku: properties.osSKU ?? undefined,
    diskGiB: properties.osDiskSizeGB ?? undefined,
    maxPods: properties.maxPods ?? undefined,
    version: properties.orchestratorVersion ?? undefined,
    labels: properties.nodeLabels ?? undefined,
    taints: properties.nodeTaints ?? undefined,
    tags: properties.tags ?? undefined,
  });
}
