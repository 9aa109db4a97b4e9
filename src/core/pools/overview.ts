import { PoolwatchError } from '../errors';
import type { Services } from '../services';
import { sameName } from '../text';
import { checksFor } from './checks';
import type { Cluster } from './cluster';
import { healthAtSight, healthOf, longSinceAskedFor } from './health';
import { hasSeveralSizes, nodeFinder, presentMachines } from './machines';
import { sizeOfNode, type ClusterNode } from './node';
import type { Bounds, Health, Machine, NodeTemplate, Pool } from './pool';
import { compareVersions } from './versions';
import type { Provider } from './provider';
import { DEFAULT_READINESS, rulesForPool, waitingFor } from './readiness';

export interface GroupOverview {
  size: string;
  desired: number | null;
  actual: number | null;
  ready: number | null;
  autoscale: Bounds | null;
  /** For an empty group: the node that it would get. */
  template: NodeTemplate | null;
}

/** A pool as `pools` prints it and the tree shows it. Fields are added, never renamed or dropped. */
export interface PoolOverview extends Pick<
  Pool,
  | 'name'
  | 'cluster'
  | 'desired'
  | 'actual'
  | 'autoscale'
  | 'limits'
  | 'version'
  | 'image'
  | 'zones'
  | 'state'
  | 'stateMessage'
  | 'spot'
  | 'system'
  | 'orchestration'
> {
  ready: number | null;
  /** Nodes that do not run the version or image that the pool shows, as after an upgrade that stopped. */
  outdated: number | null;
  cordoned: number | null;
  /** What its nodes really run. */
  nodeVersions: string[];
  groups: GroupOverview[];
  health: Health;
  /** What to check while health is False, a line each. */
  healthChecks: string[];
  /** For an empty pool of one size: the node that it would get. */
  template: NodeTemplate | null;
  /** Machines both provisioned and powered on; given for a scale set. */
  running?: number | null;
  machines: Machine[] | null;
  /** Why `machines` is null, if the list was asked for. */
  machinesProblem: string | null;
}

/** What is known of a pool beyond the pool itself, which costs further calls. */
export interface PoolDetails {
  health: Health;
  machines: Machine[] | null;
  /** Why the machines could not be listed. */
  machinesError?: PoolwatchError;
  /** Lower-case names and providerIDs of machines that have had time to register. Read only if one has no Node. */
  longSince?: string[];
  /** By size in lower case; the empty key is for a pool with no stated size. */
  templates: Map<string, NodeTemplate>;
}

function isOfSize(node: ClusterNode, pool: Pool, size: string | undefined): boolean {
  return size === undefined || !hasSeveralSizes(pool) || sameName(sizeOfNode(node), size);
}

export function nodesOfPool(
  provider: Provider,
  pool: Pool,
  nodes: readonly ClusterNode[],
  size?: string,
): ClusterNode[] {
  return nodes.filter((node) => provider.owns(pool.cluster, pool.name, node) && isOfSize(node, pool, size));
}

/** Of a pool's nodes. Not every node names its image, so that counts only where one does or the pool has failed. */
export function outdatedNodes(
  provider: Provider,
  { version, image, activity }: Pool,
  nodes: readonly ClusterNode[],
): ClusterNode[] {
  const powered = nodes.filter(
    (node) => node.kubeletVersion !== null && !provider.judge(node, null).deallocated,
  );
  const telling =
    activity === 'failed' || powered.some((node) => provider.judge(node, { version: null, image }).onTarget);
  return powered.filter((node) => !provider.judge(node, { version, image: telling ? image : null }).onTarget);
}

/** What cannot be read stays unknown, so that a pool is still shown to someone with few rights. */
export async function readPoolDetails(
  services: Services,
  cluster: Cluster,
  pool: Pool,
  signal?: AbortSignal,
  nodes?: readonly ClusterNode[] | null,
): Promise<PoolDetails> {
  const provider = await services.provider(pool.cluster);
  const calls = services.pacer.caller({ signal });
  let machinesError: PoolwatchError | undefined;
  const machines = await provider.machines(calls, pool).catch((error: unknown) => {
    if (!(error instanceof PoolwatchError)) throw error;
    services.log(`Could not list the machines of ${pool.name}: ${error.message}`);
    machinesError = error;
    return null;
  });
  // A provider gives null for a list that it is refused, and for a pool that has no machines behind it yet.
  if (!machines && !pool.foundByLabels && pool.activity === 'settled')
    machinesError ??= new PoolwatchError(
      'forbidden',
      `${provider.cloud} did not give the list. Doctor shows whether a right is missing.`,
    );
  const templates = new Map<string, NodeTemplate>();
  for (const group of pool.groups.length > 0 ? pool.groups : [{ ...pool, size: null }]) {
    if (actualOf(pool, machines, group) ?? group.desired ?? 1) continue;
    templates.set(
      group.size?.toLowerCase() ?? '',
      await provider.nodeTemplate(calls, cluster, pool, group.size),
    );
  }
  const longSince = nodes ? await readLongSince(services, pool, machines, nodes, signal) : undefined;
  return { health: await healthOf(services, pool), machines, machinesError, templates, longSince };
}

/** For `PoolDetails.longSince`; undefined, with no request, while every machine has its Node. */
export async function readLongSince(
  services: Services,
  pool: Pool,
  machines: Machine[] | null,
  nodes: readonly ClusterNode[],
  signal?: AbortSignal,
): Promise<string[] | undefined> {
  if (withoutNode(machines, nodes).length === 0) return undefined;
  const provider = await services.provider(pool.cluster);
  const dating = { pool: pool.name, onMissing: (sentence: string) => services.log(sentence) };
  const calls = services.pacer.caller({ signal });
  return longSinceAskedFor(
    (await provider.dateMachines?.(calls, pool.cluster, dating).catch(() => [])) ?? [],
  );
}

function withoutNode(machines: Machine[] | null, nodes: readonly ClusterNode[]): Machine[] {
  const nodeOf = nodeFinder(nodes);
  return (machines ?? []).filter(
    (machine) => !['deleting', 'deallocated', 'stopped'].includes(machine.condition) && !nodeOf(machine),
  );
}

function actualOf(
  pool: Pool,
  machines: Machine[] | null,
  group: { size: string | null; actual: number | null },
): number | null {
  if (pool.groups.length > 1) return group.actual;
  return machines ? presentMachines(machines, null).length : (group.actual ?? pool.actual);
}

/** With no nodes, Kubernetes could not be reached, and the Ready counts are unknown. */
export function overviewOf(
  { pool, details, nodes }: { pool: Pool; details: PoolDetails; nodes: readonly ClusterNode[] | null },
  provider: Provider,
  startupTaints: string[],
): PoolOverview {
  const { machines, templates, longSince = [] } = details;
  const own = nodes ? nodesOfPool(provider, pool, nodes) : [];
  const overdue = (longSince.length > 0 && nodes ? withoutNode(machines, own) : []).filter(
    ({ name, providerId }) =>
      longSince.includes((providerId ?? name).toLowerCase()) || longSince.includes(name.toLowerCase()),
  );
  const health = healthAtSight(
    details.health,
    pool,
    own,
    overdue.map(({ name }) => name),
  );
  const rules = rulesForPool({ ...DEFAULT_READINESS, startupTaints }, pool);
  const usable = own.filter((node) => waitingFor(node, rules) === null);
  const readyOf = (size?: string) => nodes && usable.filter((node) => isOfSize(node, pool, size)).length;
  const {
    name,
    cluster,
    desired,
    autoscale,
    version,
    image,
    zones,
    state,
    stateMessage,
    spot,
    system,
    orchestration,
  } = pool;
  const running = machines?.filter(({ condition }) => condition === 'running').length ?? null;
  return {
    name,
    desired,
    actual: machines ? presentMachines(machines, null).length : pool.actual,
    ready: readyOf(),
    outdated: nodes && outdatedNodes(provider, pool, own).length,
    cordoned: nodes && own.filter(({ cordoned, ready }) => cordoned && (ready || !pool.deallocates)).length,
    nodeVersions: [...new Set(own.map(({ kubeletVersion }) => kubeletVersion))]
      .flatMap((one) => one?.replace(/^v/, '') ?? [])
      .sort(compareVersions),
    autoscale,
    ...(pool.limits ? { limits: pool.limits } : {}),
    groups: pool.groups.map((group) => ({
      size: group.size,
      desired: group.desired,
      actual: actualOf(pool, machines, group),
      ready: readyOf(group.size),
      autoscale: group.autoscale,
      template: templates.get(group.size.toLowerCase()) ?? null,
    })),
    health,
    healthChecks: checksFor(health),
    template: pool.groups.length > 1 ? null : ([...templates.values()][0] ?? null),
    ...(orchestration ? { orchestration, running } : {}),
    ...{ cluster, version, image, zones, state, stateMessage, spot, system, machines },
    machinesProblem: details.machinesError?.message ?? null,
  };
}
