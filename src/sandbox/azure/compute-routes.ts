import { z } from 'zod';
import { bodyOf, type RouteContext, type Routes } from '../http/service';
import type { World } from '../world/world';
import { armError, GROUP_PATH, page, resourceNotFound, same } from './arm';
import {
  describeAutoscale,
  describeInstance,
  describeSet,
  describeThinVm,
  describeVm,
  setIdOf,
} from './compute-shapes';
import { instanceView } from './instance-view';
import type { AsyncOperations } from './operations';
import { instanceIdOf, ScaleSet, type MachineGroup } from './scale-set';

const COMPUTE = '/providers/microsoft.compute';
const AUTOSCALE = '/providers/microsoft.insights/autoscalesettings';
const SET = `${GROUP_PATH}${COMPUTE}/virtualmachinescalesets/:set`;
const VM = `${GROUP_PATH}${COMPUTE}/virtualmachines/:vm`;
const everywhere = (type: string) => [
  `/subscriptions/:subscription${COMPUTE}/${type}`,
  `${GROUP_PATH}${COMPUTE}/${type}`,
];

const unreadable = (reason: string) => armError(400, 'BadRequest', `The request is invalid: ${reason}`);
const expands = (c: RouteContext) => same(c.req.query('$expand'), 'instanceView');
const setUpdate = z.looseObject({
  sku: z.looseObject({ capacity: z.number().int().optional() }).optional(),
  tags: z.record(z.string(), z.string()).optional(),
});

export function mountCompute(
  routes: Routes,
  world: World,
  groupsIn: (c: RouteContext) => MachineGroup[],
  operations: AsyncOperations,
): void {
  const setsIn = (c: RouteContext) => groupsIn(c).filter(({ mode }) => mode !== 'None');
  const setOf = (c: RouteContext) => {
    const name = c.req.param('set') ?? '';
    const set = setsIn(c).find((other) => same(other.name, name));
    if (!set) throw resourceNotFound('Microsoft.Compute/virtualMachineScaleSets', c, name);
    return set;
  };
  const changeable = (c: RouteContext) => {
    const set = setOf(c);
    if (!(set instanceof ScaleSet))
      throw armError(
        403,
        'DenyAssignmentAuthorizationFailed',
        'The node resource group is locked down by AKS.',
      );
    if (![set.eTag, '*', undefined].includes(c.req.header('if-match')))
      throw armError(412, 'PreconditionFailed', "The If-Match header does not match the resource's etag.");
    return set;
  };
  const vmOf = (c: RouteContext) => {
    const id = c.req.param('vm') ?? '';
    const sets = c.req.param('set') ? [setOf(c)] : groupsIn(c).filter(({ mode }) => mode !== 'Uniform');
    const flexible = sets[0]?.mode === 'Flexible' && !c.req.path.endsWith('/instanceview');
    if (c.req.param('set') && !flexible && !/^\d+$/.test(id))
      throw armError(400, 'InvalidParameter', 'Virtual Machine Scale Set VM instanceId must be a number.');
    for (const set of sets) {
      const machine = set.sim.machines.find((other) => same(instanceIdOf(set, other), id));
      if (machine) return { set, machine };
    }
    throw resourceNotFound('Microsoft.Compute/virtualMachines', c, id);
  };
  const where = ({ location }: MachineGroup) => ({ namespace: 'Microsoft.Compute', location }) as const;

  routes.on('GET', everywhere('virtualmachinescalesets'), (c) => page(world, c, setsIn(c), describeSet));
  routes.on('GET', [`/subscriptions/:subscription${AUTOSCALE}`, GROUP_PATH + AUTOSCALE], (c) =>
    page(world, c, setsIn(c).flatMap(describeAutoscale), (setting) => setting),
  );
  routes.get(SET, (c) => c.json(describeSet(setOf(c))));
  routes.on(['PATCH', 'PUT'], SET, async (c) => {
    const { sku, tags } = await bodyOf(c, setUpdate, unreadable);
    const set = changeable(c);
    const operation = set.resize(sku?.capacity ?? set.capacity, c.env);
    set.tags = tags ?? (c.req.method === 'PUT' ? {} : set.tags);
    return operations.accept(c, operation, where(set), 200, describeSet(set));
  });
  routes.post(`${SET}/delete`, async (c) => {
    const { instanceIds } = await bodyOf(
      c,
      z.object({ instanceIds: z.array(z.string()).min(1) }),
      unreadable,
    );
    const set = changeable(c);
    return operations.accept(c, set.deleteInstances(instanceIds, c.env), where(set), 202);
  });
  routes.get(`${SET}/virtualmachines`, (c) => {
    const set = setOf(c);
    const { machines } = set.sim;
    if (set.mode === 'Uniform')
      return page(world, c, machines, (machine) => describeInstance(set, machine, expands(c)));
    if (!expands(c))
      return page(world, c, machines, (machine) => describeThinVm(set, machine), { size: 1000 });
    const message = `Operation 'VirtualMachineScaleSets.virtualMachines.GET' is not allowed on Virtual Machine Scale Set '${set.name}'.`;
    throw armError(400, 'BadRequest', message);
  });
  routes.on('GET', everywhere('virtualmachines'), (c) => {
    const filter = c.req.query('$filter');
    const setId = /^'?virtualMachineScaleSet\/id'? eq '([^']+)'$/i.exec(filter ?? '')?.[1];
    const groups = groupsIn(c).filter(({ mode }) => mode !== 'Uniform');
    const refuses = groups.some((group) => group instanceof ScaleSet && group.groupSeed.refusesFilteredList);
    if ((filter !== undefined || expands(c)) && (refuses || setId === undefined))
      throw armError(400, 'BadRequest', 'The $filter or $expand of this request is not supported.');
    const vms = groups
      .filter((set) => setId === undefined || same(setIdOf(set), setId))
      .flatMap((set) => set.sim.machines.map((machine) => ({ set, machine })));
    return page(world, c, vms, ({ set, machine }) => describeVm(set, machine, expands(c)), { size: 50 });
  });
  routes.on('GET', [VM, `${SET}/virtualmachines/:vm`], (c) => {
    const { set, machine } = vmOf(c);
    return c.json((c.req.param('set') ? describeInstance : describeVm)(set, machine, expands(c)));
  });
  routes.on('GET', [`${VM}/instanceview`, `${SET}/virtualmachines/:vm/instanceview`], (c) => {
    const { set, machine } = vmOf(c);
    return c.json(instanceView(set, machine));
  });
}
