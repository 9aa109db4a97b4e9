import type { RouteContext, Routes } from '../http/service';
import type { SimOperation } from '../world/operation';
import type { World } from '../world/world';
import { aksError, armError, statusOf } from './arm';

type Namespace = 'Microsoft.ContainerService' | 'Microsoft.Compute';

/** The asynchronous operations of AKS and Compute, and the URLs at which they are polled. */
export class AsyncOperations {
  /** The free text that a running operation shows in place of `InProgress`. */
  readonly progress = new WeakMap<SimOperation, () => string>();
  private readonly known = new Map<string, SimOperation>();

  constructor(private readonly world: World) {}

  remember(operation: SimOperation): void {
    this.known.set(operation.id, operation);
    const [oldest] = this.known.keys();
    if (oldest !== undefined && this.known.size > this.world.keep) this.known.delete(oldest);
  }

  /** Answers the request that started the operation. A 202 also has a `Location`. */
  accept(
    c: RouteContext,
    operation: SimOperation,
    { namespace, location }: { namespace: Namespace; location: string },
    status: 200 | 201 | 202,
    body?: object,
  ): Response {
    const { world } = this;
    this.remember(operation);
    const origin = world.faults.take(c.env.entry, ['foreign-polling'])
      ? world.site.foreignUrl
      : world.site.url;
    const base = `${origin}/subscriptions/${c.req.param('subscription') ?? ''}/providers/${namespace}/locations/${location}`;
    const tail = `${operation.id}?api-version=2025-03-01&t=${Math.floor(world.now())}&h=${world.hex(16)}`;
    const result =
      namespace === 'Microsoft.Compute' ? `operations/${tail}&monitor=true` : `operationresults/${tail}`;
    c.header('azure-asyncoperation', `${base}/operations/${tail}`);
    if (status === 202) c.header('location', `${base}/${result}`);
    this.advise(c);
    return body ? c.json(body, status) : c.body(null, status);
  }

  /** Where a polling URL gives seven decimals, `operations/latest` gives whole seconds. */
  describe(operation: SimOperation, decimals: number, zone = 'Z') {
    const { started, ended } = operation.truth;
    const time = (at: number) => this.world.cloudTime(at, decimals) + zone;
    return {
      name: operation.id,
      status: (operation.running ? this.progress.get(operation)?.() : undefined) ?? statusOf(operation),
      startTime: time(started),
      endTime: ended === null ? undefined : time(ended),
      error: operation.error ?? undefined,
    };
  }

  find(id: string): SimOperation {
    const operation = this.known.get(id);
    if (!operation) throw armError(404, 'NotFound', `The operation '${id}' was not found.`);
    return operation;
  }

  mount(routes: Routes): void {
    routes.get('/subscriptions/:subscription/providers/:namespace/locations/:location/:form/:id', (c) => {
      const { namespace, form, id } = c.req.param();
      const operation = this.find(id);
      const compute = namespace === 'microsoft.compute';
      if (operation.running) this.advise(c);
      if (form === 'operations' && !c.req.query('monitor'))
        return c.json(this.describe(operation, 7, compute ? '+00:00' : 'Z'));
      if (operation.error)
        throw (compute ? armError : aksError)(400, operation.error.code, operation.error.message);
      c.header('location', c.req.url);
      return c.body(null, operation.running ? 202 : compute ? 200 : 204);
    });
  }

  private advise(c: RouteContext): void {
    const seconds = this.world.options.retryAfterSeconds;
    if (seconds !== undefined) c.header('retry-after', String(seconds));
  }
}
