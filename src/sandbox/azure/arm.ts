import type { Bucket } from '../http/buckets';
import { refusal, type RouteContext } from '../http/service';
import type { SimOperation } from '../world/operation';
import type { World } from '../world/world';

export const GROUP_PATH = '/subscriptions/:subscription/resourcegroups/:group';

/** AKS's own errors are flat. */
export function aksError(
  status: number,
  code: string,
  message: string,
  headers?: Record<string, string>,
): Error {
  return refusal(status, { code, details: null, message, subcode: '' }, headers);
}

/** ARM's and Compute's are wrapped. */
export function armError(
  status: number,
  code: string,
  message: string,
  headers?: Record<string, string>,
): Error {
  return refusal(status, { error: { code, message } }, headers);
}

export function resourceNotFound(type: string, c: RouteContext, name: string): Error {
  const group = c.req.param('group') ?? '';
  return armError(
    404,
    'ResourceNotFound',
    `The Resource '${type}/${name}' under resource group '${group}' was not found.`,
  );
}

export function same(one: string | undefined, other: string | undefined): boolean {
  return one?.toLowerCase() === other?.toLowerCase();
}

/** Whether something lies in the subscription, and the group if there is one, that the URL names. */
export function inScope(
  c: RouteContext,
  { subscription, group }: { subscription: string; group: string },
): boolean {
  return same(subscription, c.req.param('subscription')) && same(group, c.req.param('group') ?? group);
}

const AKS_BUCKETS = {
  'aks-put-pool': { size: 20, refillPerSecond: 1 / 60 },
  'aks-put-cluster': { size: 20, refillPerSecond: 1 / 60 },
  'aks-status': { size: 200, refillPerSecond: 2 },
  'aks-get-cluster': { size: 60, refillPerSecond: 1 },
  'aks-list-subscription': { size: 500, refillPerSecond: 1 },
  'aks-list-group': { size: 60, refillPerSecond: 1 },
  'aks-other': { size: 60, refillPerSecond: 1 },
} satisfies Record<string, Bucket>;

function aksBucketOf(method: string, path: string, subscription: string): [keyof typeof AKS_BUCKETS, string] {
  if (/\/locations\/[^/]+\/operation(s|results)\//.test(path)) return ['aks-status', subscription];
  if (path.endsWith('/managedclusters'))
    return [path.includes('/resourcegroups/') ? 'aks-list-group' : 'aks-list-subscription', path];
  const isCluster = /\/managedclusters\/[^/]+$/.test(path);
  if (method === 'PUT') return [isCluster ? 'aks-put-cluster' : 'aks-put-pool', path];
  return method === 'GET' && isCluster ? ['aks-get-cluster', path] : ['aks-other', subscription];
}

/** Draws on ARM's bucket and then on AKS's, and throws the 429 of whichever is empty. */
export function throttle(world: World, c: RouteContext, subscription: string): void {
  const { method, path } = c.req;
  const kind = method === 'GET' ? 'reads' : method === 'DELETE' ? 'deletes' : 'writes';
  const limit = kind === 'reads' ? { size: 250, refillPerSecond: 25 } : { size: 200, refillPerSecond: 10 };
  const arm = world.buckets.take(c.env, `arm-${kind}`, subscription, limit);
  if (arm.wait > 0) {
    const message = `Number of '${kind}' requests for subscription '${subscription}' exceeded the limit.`;
    throw armError(429, 'SubscriptionRequestsThrottled', message, { 'retry-after': String(arm.wait) });
  }
  c.header(`x-ms-ratelimit-remaining-subscription-${kind}`, String(arm.remaining));
  if (!path.includes('/microsoft.containerservice/') || path.includes('/microsoft.authorization/')) return;
  const [name, scope] = aksBucketOf(method, path, subscription);
  const { wait } = world.buckets.take(c.env, name, scope, AKS_BUCKETS[name]);
  if (wait === 0) return;
  const message = `The request limit has been exceeded for SubID='${subscription}', please retry again in ${wait} seconds.`;
  throw aksError(429, 'Throttled', message, { 'retry-after': String(wait) });
}

/** One page of a list. With `trailing`, a last page that is empty follows, as it often does in AKS. */
export function page<T>(
  world: World,
  c: RouteContext,
  items: T[],
  describe: (item: T) => unknown,
  { size = 100, trailing = false } = {},
): Response {
  const url = new URL(c.req.url);
  const from = Number(url.searchParams.get('$skiptoken') ?? 0);
  const fault = world.faults.take(c.env.entry, ['empty-page', 'foreign-paging']);
  const to = fault ? from : Math.min(items.length, from + (world.options.pageSize ?? size));
  url.searchParams.set('$skiptoken', String(to));
  const origin = fault?.type === 'foreign-paging' ? world.site.foreignUrl : world.site.url;
  const more = fault !== undefined || to < items.length || (trailing && to > from);
  const nextLink = more ? origin + url.pathname + url.search : undefined;
  return c.json({ value: items.slice(from, to).map(describe), nextLink });
}

const STATES = { running: 'InProgress', succeeded: 'Succeeded', failed: 'Failed', cancelled: 'Canceled' };

export function statusOf(operation: SimOperation): string {
  return STATES[operation.truth.state];
}

/** A resource's state, given its latest operation and the word for that while it runs. */
export function provisioningState(latest: SimOperation | null, verb: string): string {
  if (!latest) return 'Succeeded';
  return latest.running ? verb : statusOf(latest);
}
