import type { z } from 'zod';
import { bodyOf, type RouteContext, type Routes } from '../http/service';
import { SERVER_CONFIG } from './catalogue';
import { createPool, deletePool, resizePool, setAutoscaling, setLabels } from './changes';
import type { GkeCluster } from './cluster';
import { badArgument, googleError, notFound } from './errors';
import * as requests from './requests';
import { upgradePool } from './upgrade';

const LOCATION = '/v1/projects/:project/:kind{locations|zones}/:location';
const CLUSTER = `${LOCATION}/clusters/:cluster`;
const POOL = `${CLUSTER}/nodePools/:pool`;

const read = <Schema extends z.ZodType>(c: RouteContext, schema: Schema) =>
  bodyOf(c, schema, (reason) => badArgument(`Invalid value at ${reason}`));

/** A custom method follows the last name after a colon. */
function nameIn(c: RouteContext, parameter: string): string {
  return c.req.param(parameter)?.split(':')[0] ?? '';
}

function verbOf(c: RouteContext): string | undefined {
  return /:(\w+)$/.exec(c.req.path)?.[1];
}

const unlessEmpty = <T>(items: T[]) => (items.length > 0 ? items : undefined);

export function addContainerApi(routes: Routes, clusters: GkeCluster[]): void {
  const inLocation = (c: RouteContext) =>
    clusters.filter(
      ({ project, location }) =>
        project === c.req.param('project') && [location, '-'].includes(nameIn(c, 'location')),
    );
  const listed = (c: RouteContext) => {
    const missing = new Set(inLocation(c).flatMap(({ seed, location }) => (seed.unlisted ? [location] : [])));
    const answering = inLocation(c).filter(({ location }) => !missing.has(location));
    return { answering, missingZones: unlessEmpty([...missing]) };
  };
  const clusterIn = (c: RouteContext) => {
    const name = nameIn(c, 'cluster');
    const found = inLocation(c).find(({ seed }) => seed.name === name);
    if (found) return found;
    throw notFound(
      `projects/${c.req.param('project') ?? ''}/zones/${nameIn(c, 'location')}/clusters/${name}`,
    );
  };
  const poolIn = (c: RouteContext) => clusterIn(c).pool(nameIn(c, 'pool'));
  const operationIn = (c: RouteContext) => {
    const name = nameIn(c, 'operation');
    const [found] = inLocation(c).flatMap(({ operations }) => operations.get(name) ?? []);
    if (found) return found;
    throw notFound(`operation "${name}"`);
  };

  routes.get(`${LOCATION}/:config{server[cC]onfig}`, () => Response.json(SERVER_CONFIG));
  routes.get(`${LOCATION}/clusters`, (c) => {
    const { answering, missingZones } = listed(c);
    return Response.json({
      clusters: unlessEmpty(answering.map((one) => one.json(c.env.grant.token))),
      missingZones,
    });
  });
  routes.get(CLUSTER, (c) => Response.json(clusterIn(c).json(c.env.grant.token)));
  routes.post(CLUSTER, async (c) => {
    if (verbOf(c) !== 'setResourceLabels') throw notFound(c.req.path);
    const body = await read(c, requests.setLabels);
    return Response.json(setLabels(clusterIn(c), body, c.env).json());
  });
  routes.put(CLUSTER, async (c) => {
    const { update } = await read(c, requests.updateCluster);
    const pool = clusterIn(c).pool(update.desiredNodePoolId);
    const operation = update.desiredNodePoolAutoscaling
      ? setAutoscaling(pool, update.desiredNodePoolAutoscaling, c.env)
      : upgradePool(pool, { nodeVersion: update.desiredNodeVersion ?? '-' }, c.env);
    return Response.json(operation.json());
  });

  routes.get(`${CLUSTER}/nodePools`, (c) => {
    const cluster = clusterIn(c);
    cluster.requireStandard();
    return Response.json({ nodePools: unlessEmpty([...cluster.pools.values()].map((pool) => pool.json())) });
  });
  routes.post(`${CLUSTER}/nodePools`, async (c) => {
    const { nodePool } = await read(c, requests.createPool);
    return Response.json(createPool(clusterIn(c), nodePool, c.env).json());
  });
  routes.get(POOL, (c) => Response.json(poolIn(c).json()));
  routes.delete(POOL, (c) => Response.json(deletePool(poolIn(c), c.env).json()));
  routes.put(POOL, async (c) => {
    const update = await read(c, requests.updatePool);
    return Response.json(upgradePool(poolIn(c), update, c.env).json());
  });
  routes.post(POOL, async (c) => {
    if (verbOf(c) === 'setSize') {
      const { nodeCount } = await read(c, requests.setSize);
      return Response.json(resizePool(poolIn(c), nodeCount, c.env).json());
    }
    if (verbOf(c) !== 'setAutoscaling') throw notFound(c.req.path);
    const { autoscaling } = await read(c, requests.setAutoscaling);
    return Response.json(setAutoscaling(poolIn(c), autoscaling, c.env).json());
  });

  routes.get(`${LOCATION}/operations`, (c) => {
    const { answering, missingZones } = listed(c);
    const operations = answering.flatMap((cluster) =>
      [...cluster.operations.values()].map((one) => one.json()),
    );
    return Response.json({ operations: unlessEmpty(operations), missingZones });
  });
  routes.get(`${LOCATION}/operations/:operation`, (c) => Response.json(operationIn(c).json()));
  routes.post(`${LOCATION}/operations/:operation`, (c) => {
    if (verbOf(c) !== 'cancel') throw notFound(c.req.path);
    const { sim, spec } = operationIn(c);
    if (spec.type !== 'UPGRADE_NODES' || !sim.running)
      throw googleError(400, 'FAILED_PRECONDITION', `Operation ${sim.id} cannot be cancelled.`);
    sim.cancel();
    return Response.json({});
  });
}
