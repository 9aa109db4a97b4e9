import type { CloudModule } from '../cloud-module';
import type { LoggedRequest } from '../http/request-log';
import { newRoutes, type Rejection, type RouteContext, type Routes } from '../http/service';
import type { World } from '../world/world';
import { mountAks } from './aks-routes';
import { armError, inScope, page, same, throttle } from './arm';
import { mountCompute } from './compute-routes';
import { groupBehind } from './compute-shapes';
import { AZURE_DEFAULTS } from './defaults';
import { ManagedCluster } from './managed-cluster';
import { AsyncOperations } from './operations';
import { mountQuotas } from './quota-routes';
import { seedScaleSets } from './scale-set';
import { placeOf, type AksSeed, type ScaleSetsSeed } from './seeds';

type AzureSeed = AksSeed | ScaleSetsSeed;

const READER_ACTIONS = [
  '*/read',
  'Microsoft.ContainerService/managedClusters/listClusterUserCredential/action',
];

/** The name that a role would give the request, such as `Microsoft.Compute/virtualMachineScaleSets/write`. */
function actionOf({ method, path }: LoggedRequest): string {
  const [namespace = 'Microsoft.Resources', ...rest] = path.split(/\/providers\//i)[1]?.split('/') ?? [];
  const verb = { GET: 'read', DELETE: 'delete', POST: 'action' }[method] ?? 'write';
  return [namespace, ...rest.filter((_, index) => index % 2 === 0), verb].join('/');
}

function rejection(kind: Rejection, _status: number, request: LoggedRequest) {
  const errors: Record<Rejection, [code: string, message: string]> = {
    'no-token': ['InvalidAuthenticationToken', 'The access token is invalid.'],
    'token-expired': ['ExpiredAuthenticationToken', 'The access token has expired.'],
    forbidden: [
      'AuthorizationFailed',
      `The client 'sandbox' does not have authorization to perform action '${actionOf(request)}' over scope '${request.path}' or the scope is invalid.`,
    ],
    'not-found': ['NotFound', `Nothing was found at '${request.path}'.`],
    throttled: ['Throttled', 'The request limit has been exceeded.'],
    'server-error': ['InternalServerError', 'The service encountered an internal error.'],
  };
  const [code, message] = errors[kind];
  return { error: { code, message } };
}

/** Tenants, subscriptions and permissions, and what ARM checks before it hands a request on. */
function mountResourceManager(routes: Routes, world: World, seeds: AzureSeed[]): void {
  const subscriptions = [...new Set(seeds.map((seed) => placeOf(seed).subscription))].map((id, index) => {
    const own = seeds.filter((seed) => placeOf(seed).subscription === id);
    return {
      id: `/subscriptions/${id}`,
      subscriptionId: id,
      tenantId: own.map((seed) => placeOf(seed).tenant)[0],
      displayName:
        own.find((seed) => seed.subscriptionName)?.subscriptionName ??
        `Sandbox${index ? ` ${index + 1}` : ''}`,
      state: 'Enabled',
    };
  });
  const subscriptionOf = (id: string) => {
    const subscription = subscriptions.find(({ subscriptionId }) => same(subscriptionId, id));
    if (!subscription)
      throw armError(404, 'SubscriptionNotFound', `The subscription '${id}' could not be found.`);
    return subscription;
  };
  routes.use(async (c, next) => {
    c.header('x-ms-correlation-request-id', c.req.header('x-ms-correlation-request-id') ?? world.uuid());
    if (!c.req.query('api-version'))
      throw armError(
        400,
        'MissingApiVersionParameter',
        'The api-version query parameter is required for all requests.',
      );
    const [, , id] = c.req.path.split('/');
    if (id) throttle(world, c, subscriptionOf(id).subscriptionId);
    await next();
  });
  routes.get('/tenants', (c) => {
    const tenants = [...new Set(subscriptions.map(({ tenantId }) => tenantId))];
    return page(world, c, tenants, (tenantId) => ({
      id: `/tenants/${tenantId ?? ''}`,
      tenantId,
      displayName: 'Sandbox',
    }));
  });
  routes.get('/subscriptions', (c) => page(world, c, subscriptions, (subscription) => subscription));
  routes.get('/subscriptions/:id', (c) => c.json(subscriptionOf(c.req.param('id'))));
  routes.get('/subscriptions/*', async (c, next) => {
    if (!c.req.path.endsWith('/providers/microsoft.authorization/permissions')) return next();
    return c.json({
      value: [{ actions: c.env.grant.role === 'reader' ? READER_ACTIONS : ['*'], notActions: [] }],
    });
  });
}

export const azureModule: CloudModule<AzureSeed> = {
  defaults: AZURE_DEFAULTS,

  mount(world, seeds) {
    const routes = newRoutes({ ignoreCase: true });
    const operations = new AsyncOperations(world);
    const clusters = seeds.flatMap((seed) =>
      seed.cloud === 'aks' ? [new ManagedCluster(world, seed, operations)] : [],
    );
    const sets = seeds.flatMap((seed) => (seed.cloud === 'vmss' ? seedScaleSets(world, seed) : []));
    const managedIn = (c: RouteContext) =>
      clusters
        .filter(({ subscription, nodeGroup }) => inScope(c, { subscription, group: nodeGroup }))
        .flatMap(({ pools }) => [...pools.values()])
        .filter(({ sim }) => sim.behaviour.nodes !== 'never-created')
        .map(groupBehind);
    mountResourceManager(routes, world, seeds);
    operations.mount(routes);
    mountAks(routes, world, clusters, operations);
    mountQuotas(routes, seeds, clusters, sets);
    const groupsIn = (c: RouteContext) => [...sets.filter((set) => inScope(c, set)), ...managedIn(c)];
    mountCompute(routes, world, groupsIn, operations);
    return {
      name: 'azure',
      owns: (path) => /^\/(subscriptions|tenants)(\/|$)/i.test(path),
      readsOnly: (path) => /\/listClusterUserCredential$/i.test(path),
      routes,
      rejection,
    };
  },
};
