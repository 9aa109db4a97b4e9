import { invalid } from '../../core/errors';
import type { Change, ChangeOf } from '../../core/pools/change';
import { countOf, type Pool } from '../../core/pools/pool';
import type { ChangeContext, CheckedChange } from '../../core/pools/provider';
import { compareVersions } from '../../core/pools/versions';
import { listOf, sameName } from '../../core/text';
import { checkLabels, parseTaint } from '../taints';
import { changedProperties, type PoolEdit } from './changed-pool';
import { newPoolOf, newPoolProperties } from './new-pool';
import { MANAGED_POOL, propertiesOf, total } from './pools';
import { extraNodesOf } from './rollout';
import { boundsOf, holdsSizes, profileGroups, within } from './size-profiles';
import { showsStoppedUpgrade, stoppedUpgrade } from './stopped-upgrade';
import {
  drainSeconds,
  isAboveZero,
  overridesOf,
  STRATEGIES,
  strategyOf,
  upgradeWaitSeconds,
} from './upgrade-settings';
import type { PoolProperties } from './wire';

const MOST = { nodesInPool: 1000, nodesInCluster: 5000, pools: 100, sizes: 5, windowsName: 6 };

export function nameProblem(name: string): string | null {
  if (name === MANAGED_POOL) return `AKS keeps the name ${name} for a pool of its own. Choose another.`;
  if (/^[a-z][a-z0-9]{0,11}$/.test(name)) return null;
  return `"${name}" cannot name an AKS pool. Use up to 12 lowercase letters and digits, beginning with a letter.`;
}

function refuseIf(broken: unknown, message: string): void {
  if (broken) throw invalid(message);
}

/** How many nodes a pool of this body starts with, and the fewest and most that it may come to hold. */
function rangeOf(properties: PoolProperties): { count: number; min: number; max: number } {
  if (!holdsSizes(properties)) {
    const count = properties.count ?? 0;
    return { count, ...(properties.enableAutoScaling ? boundsOf(properties) : { min: count, max: count }) };
  }
  const groups = profileGroups(properties);
  const min = total(groups, (group) => group.autoscale?.min ?? group.desired);
  return { count: min, min, max: total(groups, (group) => group.autoscale?.max ?? group.desired) };
}

function checkCounts(name: string, properties: PoolProperties, { cluster, pools }: ChangeContext): void {
  const { count, min, max } = rangeOf(properties);
  refuseIf(
    !Number.isSafeInteger(count) || count < 0,
    `The count must be a whole number, 0 or more; ${count} is not.`,
  );
  refuseIf(
    max > MOST.nodesInPool,
    `An AKS pool holds at most ${MOST.nodesInPool} nodes. Ask for fewer than ${max}, or add a pool.`,
  );
  refuseIf(
    properties.mode === 'System' && min < 1,
    `${name} is a system pool, which needs at least 1 node. Ask for 1 or more.`,
  );
  const others = total(pools, (pool) => (pool.name === name ? 0 : pool.desired));
  const grows = count > (pools.find((pool) => pool.name === name)?.desired ?? 0);
  refuseIf(
    grows && others + count > MOST.nodesInCluster,
    `An AKS cluster holds at most ${MOST.nodesInCluster} nodes, and the other pools of ${cluster.name} have ${others}. Ask for fewer.`,
  );
}

function checkSizes(properties: PoolProperties): void {
  const sizes = holdsSizes(properties)
    ? profileGroups(properties).map(({ size }) => size)
    : [properties.vmSize ?? []].flat();
  const odd = sizes.find((size) => !/^[\w-]+$/.test(size));
  refuseIf(odd !== undefined, `"${odd ?? ''}" is not a VM size. Give one such as Standard_D4s_v5.`);
  if (!holdsSizes(properties)) return;
  refuseIf(
    sizes.length === 0 || sizes.length > MOST.sizes,
    `A pool holds 1 to ${MOST.sizes} sizes, and this one would have ${sizes.length}. Change the sizes.`,
  );
  const families = new Set(
    sizes.map((size) =>
      size
        .replace(/^standard_/i, '')
        .charAt(0)
        .toUpperCase(),
    ),
  );
  refuseIf(
    families.size > 1,
    `The sizes of one pool must be of one family, and ${listOf(sizes)} are not. Use a pool for each family.`,
  );
}

function checkVersion(version: string | null | undefined, { cluster }: ChangeContext): void {
  if (!version || !cluster.version || !/^\d/.test(version)) return;
  refuseIf(
    compareVersions(version, cluster.version) > 0 && !version.startsWith(`${cluster.version}.`),
    `A pool cannot be newer than its control plane, which runs ${cluster.version}. Upgrade the control plane to ${version} first.`,
  );
}

function checkMachineOptions(name: string, properties: PoolProperties): void {
  const { availabilityZones, maxPods, osDiskSizeGB } = properties;
  const windows = properties.osType === 'Windows';
  const system = properties.mode === 'System';
  const outside = (value: number | null | undefined, low: number, high: number) =>
    value != null && !(Number.isInteger(value) && value >= low && value <= high);
  refuseIf(
    windows && name.length > MOST.windowsName,
    `A Windows pool's name has at most ${MOST.windowsName} characters. Shorten "${name}".`,
  );
  refuseIf(system && windows, 'A system pool must run Linux. Make it a user pool.');
  refuseIf(
    system && properties.scaleSetPriority === 'Spot',
    'A system pool cannot use spot machines. Make it a user pool.',
  );
  refuseIf(
    holdsSizes(properties) && windows,
    'A pool of several sizes cannot run Windows. Give one size and a count.',
  );
  refuseIf(
    holdsSizes(properties) && availabilityZones?.length,
    'A pool of several sizes cannot have zones. Leave them out.',
  );
  refuseIf(
    availabilityZones?.some((zone) => !/^[1-9]$/.test(zone)),
    "Azure's zones are numbers. Give them as 1, 2 or 3.",
  );
  refuseIf(
    outside(maxPods, 10, 250),
    'An AKS node runs at most 10 to 250 pods. Give a maximum in that range.',
  );
  refuseIf(
    outside(osDiskSizeGB, 0, 2048),
    'An OS disk has a whole number of GiB, up to 2048. Give a size in that range.',
  );
  refuseIf(
    properties.scaleDownMode === 'Deallocate' && properties.osDiskType === 'Ephemeral',
    'Machines with ephemeral OS disks cannot be deallocated. Set osDiskType to Managed.',
  );
  checkLabels(properties.nodeLabels ?? {});
  const repelling = (properties.nodeTaints ?? [])
    .map(parseTaint)
    .find(({ key, effect }) => key !== 'CriticalAddonsOnly' && effect !== 'PreferNoSchedule');
  refuseIf(
    system && repelling,
    `A system pool cannot have the taint ${repelling?.key ?? ''}. Use PreferNoSchedule, or a user pool.`,
  );
}

function checkSurge(name: string, { mode, scaleSetPriority, upgradeSettings }: PoolProperties): void {
  const unavailable = isAboveZero(upgradeSettings?.maxUnavailable);
  refuseIf(
    scaleSetPriority === 'Spot' && (unavailable || upgradeSettings?.maxSurge),
    `${name} is a spot pool, which takes no surge settings. Leave them out.`,
  );
  refuseIf(
    mode === 'System' && unavailable,
    `${name} is a system pool, which cannot have nodes unavailable in an upgrade. Give a surge instead.`,
  );
}

function checkCreate(change: ChangeOf<'create'>, context: ChangeContext): CheckedChange {
  const { cluster, pools } = context;
  const problem = nameProblem(change.pool);
  if (problem !== null) throw invalid(problem);
  refuseIf(
    pools.length >= MOST.pools,
    `${cluster.name} has ${MOST.pools} pools, the most that AKS allows. Delete one first.`,
  );
  const copyable = pools.find(({ name }) => sameName(name, change.like))?.actions.copy;
  if (typeof copyable === 'string') throw invalid(copyable);
  const properties = newPoolProperties(change, pools);
  checkSizes(properties);
  checkCounts(change.pool, properties, context);
  checkMachineOptions(change.pool, properties);
  checkSurge(change.pool, properties);
  checkVersion(properties.orchestratorVersion, context);
  const { count, min, max } = rangeOf(properties);
  refuseIf(
    count < min || count > max,
    `The count (${count}) lies outside the autoscaling bounds, ${min} to ${max}. Change one or the other.`,
  );

  const size =
    profileGroups(properties)
      .map((group) => group.size)
      .join('+') ||
    properties.vmSize ||
    undefined;
  const warnings = [];
  if (size === undefined) warnings.push('No size was given, so Azure chooses one.');
  if (change.sizes && change.autoscale)
    warnings.push('Each size is autoscaled, and starts at the minimum instead of its count.');
  return {
    count,
    size,
    warnings,
    newPool: newPoolOf(properties),
    settings: { ...properties, scaleSetPriority: properties.scaleSetPriority ?? 'Regular' },
  };
}

function checkUpgrade(change: ChangeOf<'upgrade'>, pool: Pool, context: ChangeContext): CheckedChange {
  checkVersion(change.to, context);
  const given = [change.maxSurge, change.maxUnavailable].filter((amount) => amount !== undefined);
  const odd = given.find((amount) => !/^(\d{1,4}|(\d{1,2}|100)%)$/.test(amount));
  refuseIf(
    odd !== undefined,
    `"${odd ?? ''}" is not a number of nodes. Give a count or a percentage, such as 2 or 33%.`,
  );
  const properties = changedProperties(change, pool);
  const after = properties.upgradeSettings;
  if (given.length > 0) checkSurge(pool.name, properties);
  refuseIf(
    change.strategy === 'blue-green' && holdsSizes(properties),
    'A pool of several sizes cannot be upgraded blue-green. Leave the strategy out.',
  );
  refuseIf(
    strategyOf(pool, change) === STRATEGIES['blue-green'] && isAboveZero(change.maxUnavailable),
    'A blue-green upgrade makes no node unavailable. Leave that setting out, or choose the surge strategy.',
  );
  refuseIf(
    given.length > 0 &&
      Number.parseInt(after?.maxSurge ?? '1') === 0 &&
      Number.parseInt(after?.maxUnavailable ?? '0') === 0,
    'With no surge and no node unavailable, no node could be upgraded. Raise one of the two.',
  );
  const overrides = overridesOf(change, pool);
  const altered = Object.keys(overrides).length > 0;
  refuseIf(
    change.image && altered,
    `AKS upgrades a node image with the pool's own surge settings. Leave them out, or change them first with "az aks nodepool update".`,
  );
  return {
    warnings: [],
    soakSeconds: upgradeWaitSeconds(change, pool),
    extraNodes: extraNodesOf(change, pool),
    ...(altered ? { overrides } : {}),
  };
}

function checkRemoval({ machines }: ChangeOf<'remove-machines'>, pool: Pool): CheckedChange {
  refuseIf(
    pool.system && (pool.desired ?? Infinity) - machines.length < 1,
    `${pool.name} is a system pool, which needs at least 1 node. Remove fewer machines.`,
  );
  const autoscaled = pool.groups.some((group) => group.autoscale);
  return { warnings: autoscaled ? [`${pool.name} is autoscaled, so the machines may be replaced.`] : [] };
}

function checkResize(
  change: Exclude<PoolEdit, { action: 'upgrade' }>,
  pool: Pool,
  context: ChangeContext,
): CheckedChange {
  if (showsStoppedUpgrade(propertiesOf(pool))) throw stoppedUpgrade(pool.name);
  const properties = changedProperties(change, pool);
  if (change.action === 'add-size') checkSizes(properties);
  checkCounts(pool.name, properties, context);
  const before = countOf(pool, change.size) ?? 0;
  const forced = change.action === 'autoscale' && change.bounds ? within(before, change.bounds) : undefined;
  const after = change.action === 'remove-size' ? 0 : change.action === 'autoscale' ? forced : change.count;
  return {
    warnings: [],
    ...(forced === undefined ? {} : { count: forced }),
    ...((after ?? before) < before ? { soakSeconds: drainSeconds(pool) } : {}),
  };
}

/** Applies AKS's rules for pools, so that a request that it would refuse is never sent. */
export function checkChange(change: Change, context: ChangeContext): CheckedChange {
  if (change.action === 'create') return checkCreate(change, context);
  const { pool } = context;
  if (!pool || change.action === 'update') return { warnings: [] };
  if (change.action === 'delete') return { warnings: [], soakSeconds: drainSeconds(pool) };
  if (change.action === 'upgrade') return checkUpgrade(change, pool, context);
  return change.action === 'remove-machines'
    ? checkRemoval(change, pool)
    : checkResize(change, pool, context);
}
