import pLimit from 'p-limit';
import { PoolwatchError } from '../../core/errors';
import { findPool } from '../../core/operations/rules';
import type { Cluster } from '../../core/pools/cluster';
import type { ClusterNode } from '../../core/pools/node';
import { overviewOf, readPoolDetails } from '../../core/pools/overview';
import type { Pool } from '../../core/pools/pool';
import type { Services } from '../../core/services';
import type { CommandContext } from '../context';
import { EXIT } from '../exit';
import { bold, paragraph } from '../terminal/text';
import { SANDBOX_BADGE } from '../views/operation';
import { drawPoolDetails, drawPools } from '../views/pools';

const POOLS_AT_ONCE = 8;

/** What a cloud fails to answer is left out with a warning; what the user named wrongly is still an error. */
async function orWarning<T>(
  context: CommandContext,
  lacking: string,
  work: () => Promise<T>,
): Promise<T | null> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof PoolwatchError) || error.kind === 'invalid' || context.signal.aborted) throw error;
    context.terminal.warn(`${lacking} ${error.message}`);
    return null;
  }
}

async function nodesOf(
  context: CommandContext,
  services: Services,
  cluster: Cluster,
): Promise<ClusterNode[] | null> {
  const kube = await services.kubernetes(cluster, context.planOptions().kube ?? {});
  const watch = await kube?.watchNodes(
    { changes: () => undefined },
    { precise: false, signal: context.signal },
  );
  const nodes = watch?.items() ?? null;
  watch?.close();
  return nodes;
}

export async function pools(context: CommandContext, typed: string, name?: string): Promise<number> {
  const { signal } = context;
  const { services } = await context.engine();
  const ref = await context.cluster(typed, 'read');
  const calls = services.pacer.caller({ signal });
  const poolsOf = async (owner: string): Promise<Pool[]> =>
    (await services.provider(owner)).pools(calls, owner);
  const cluster = await (await services.provider(ref)).cluster(calls, ref);
  const { nested } = cluster;
  const [own, beneath, nodes] = await Promise.all([
    poolsOf(cluster.ref),
    nested === null ? null : orWarning(context, 'Its Karpenter pools are left out.', () => poolsOf(nested)),
    orWarning(context, 'Ready counts are unknown.', () => nodesOf(context, services, cluster)),
  ]);
  const all = [...own, ...(beneath ?? [])];
  const overviews = await pLimit(POOLS_AT_ONCE).map(
    name === undefined ? all : [findPool(all, name, cluster)],
    async (pool) => {
      const details = await readPoolDetails(services, cluster, pool, signal);
      return overviewOf(
        { pool, details, nodes },
        await services.provider(pool.cluster),
        services.settings().startupTaints,
      );
    },
  );
  const sandbox = services.sandbox !== null;
  const readOnly = services.readOnly(cluster.ref) ?? cluster.readOnly;
  context.print({ pools: overviews, cluster: cluster.ref, readOnly, sandbox }, (width) => [
    ...paragraph([bold(cluster.ref), ...(sandbox ? [' ', SANDBOX_BADGE] : [])], width),
    ...(readOnly === null ? [] : paragraph(readOnly, width)),
    '',
    ...(overviews.length > 0 ? drawPools(overviews, width) : ['It has no pools to show.']),
    ...(name === undefined ? [] : overviews.flatMap((pool) => drawPoolDetails(pool, width))),
    ...(beneath?.length && name === undefined
      ? ['', ...paragraph(`To change its Karpenter pools, name the cluster as ${nested ?? ''}`, width)]
      : []),
  ]);
  return EXIT.done;
}
