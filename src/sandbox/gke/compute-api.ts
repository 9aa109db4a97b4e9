import type { RouteContext, Routes } from '../http/service';
import type { Machine } from '../world/machine';
import type { Runtime } from '../world/runtime';
import type { World } from '../world/world';
import { machineType } from './catalogue';
import type { GkeCluster } from './cluster';
import { notFound } from './errors';
import { groupName, type GkePool, type Group } from './pool';
import { addRegions } from './regions';

const ZONE = '/compute/v1/projects/:project/zones/:zone';
const GROUP = `${ZONE}/instanceGroupManagers/:group`;

interface Placed {
  pool: GkePool;
  group: Group;
}

/** One page of a list, under the name that Google's API gives it. */
export function pageOf(world: World, c: RouteContext, key: string, items: unknown[]): Response {
  const from = Number(c.req.query('pageToken') ?? 0);
  const to = world.faults.take(c.env.entry, ['empty-page']) ? from : from + (world.options.pageSize ?? 500);
  const page = items.slice(from, to);
  return Response.json({
    [key]: page.length > 0 ? page : undefined,
    nextPageToken: to < items.length ? String(to) : undefined,
  });
}

function stateOf({ state }: Machine) {
  if (state === 'creating') return { instanceStatus: 'STAGING', currentAction: 'CREATING' };
  if (state === 'deleting') return { instanceStatus: 'STOPPING', currentAction: 'DELETING' };
  return { instanceStatus: 'RUNNING', currentAction: 'NONE' };
}

/** Compute Engine writes its times in Pacific time. */
function computeTime(world: Runtime, time: number): string {
  return `${world.cloudTime(time - 8 * 3600, 3)}-08:00`;
}

function describeInstance({ pool, group }: Placed, machine: Machine) {
  const { world, sim, location } = pool.cluster;
  const { name, spec, truth } = machine;
  const zone = pool.urlOf(group).replace(/\/instanceGroupManagers.*/, '');
  return {
    kind: 'compute#instance',
    name,
    zone,
    selfLink: `${zone}/instances/${name}`,
    machineType: `${zone}/machineTypes/${spec.size}`,
    status: stateOf(machine).instanceStatus,
    labels: {
      'goog-k8s-cluster-name': sim.name,
      'goog-k8s-cluster-location': location,
      'goog-k8s-node-pool-name': pool.name,
    },
    creationTimestamp: computeTime(world, truth.created),
    lastStartTimestamp: truth.running && computeTime(world, truth.running),
  };
}

/** An instance that could not be made yet is listed too, with no status. */
function instancesOf({ pool, group }: Placed): { instance: string; currentAction: string }[] {
  const link = (name: string) => pool.urlOf(group).replace(/instanceGroupManagers.*/, `instances/${name}`);
  const lacking = Math.max(0, group.target - pool.activeIn(group).length);
  return [
    ...pool.machinesIn(group).map((machine) => ({ instance: link(machine.name), ...stateOf(machine) })),
    ...Array.from({ length: lacking }, (_, n) => ({
      instance: link(`${group.base}-x${n}`),
      currentAction: 'CREATING',
    })),
  ];
}

function managerOf(placed: Placed) {
  const { pool, group } = placed;
  const instances = instancesOf(placed);
  const doing = (action: string) => instances.filter(({ currentAction }) => currentAction === action).length;
  return {
    kind: 'compute#instanceGroupManager',
    name: groupName(group),
    selfLink: pool.urlOf(group),
    baseInstanceName: group.base,
    targetSize: group.target + group.surge,
    currentActions: { none: doing('NONE'), creating: doing('CREATING'), deleting: doing('DELETING') },
    status: { isStable: doing('NONE') === instances.length },
  };
}

/** Written from the documentation, with no recording. Its lists ignore `filter`. */
export function addComputeApi(routes: Routes, world: World, clusters: GkeCluster[]): void {
  const inZone = (c: RouteContext): Placed[] =>
    clusters
      .filter(({ project, seed }) => project === c.req.param('project') && !seed.autopilot)
      .flatMap(({ pools }) => [...pools.values()])
      .flatMap((pool) => pool.allGroups.map((group) => ({ pool, group })))
      .filter(({ group }) => group.zone === c.req.param('zone'));
  const groupIn = (c: RouteContext) => {
    const found = inZone(c).find(({ group }) => groupName(group) === c.req.param('group'));
    if (found) return found;
    throw notFound(c.req.path);
  };

  addRegions(routes, clusters);
  routes.get(`${ZONE}/instanceGroupManagers`, (c) => pageOf(world, c, 'items', inZone(c).map(managerOf)));
  const instancesIn = (c: RouteContext) =>
    inZone(c).flatMap((placed) =>
      placed.pool.machinesIn(placed.group).map((machine) => describeInstance(placed, machine)),
    );
  routes.get(`${ZONE}/instances`, (c) => pageOf(world, c, 'items', instancesIn(c)));
  routes.get(`${ZONE}/instances/:name`, (c) => {
    const found = instancesIn(c).find(({ name }) => name === c.req.param('name'));
    if (!found) throw notFound(c.req.path);
    return Response.json(found);
  });
  routes.get(GROUP, (c) => Response.json(managerOf(groupIn(c))));
  routes.post(`${GROUP}/listManagedInstances`, (c) =>
    pageOf(world, c, 'managedInstances', instancesOf(groupIn(c))),
  );
  routes.get(`${ZONE}/machineTypes/:name`, (c) => {
    const name = c.req.param('name');
    const type = machineType(name);
    if (!type) throw notFound(c.req.path);
    const gpus = [{ guestAcceleratorType: 'nvidia-l4', guestAcceleratorCount: type.gpus }];
    return Response.json({
      name,
      guestCpus: type.cpus,
      memoryMb: type.memoryGiB * 1024,
      accelerators: type.gpus > 0 ? gpus : undefined,
    });
  });
}
