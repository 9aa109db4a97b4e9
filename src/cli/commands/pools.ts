import pLimit from 'p-limit';
import { PoolwatchError } from '../../core/errors';
import { lookAtNodes } from '../../core/operations/node-look';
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

async function nodesOf(
  context: CommandContext,
  services: Services,
  cluster: Cluster,
): Promise<ClusterNode[] | null> {
  const { kube, nodes, problem } = await lookAtNodes(services, cluster, {
    ...context.planOptions(),
    daemonSets: [],
  });
  if (problem) context.terminal.warn(`Ready counts are unknown. ${problem.message}`);
  return kube && !problem ? nodes : null;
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
  const leaveOut = (error: unknown) => {
    if (!(error instanceof PoolwatchError) || signal.aborted) throw error;
    context.terminal.warn(`Its Karpenter pools are left out. ${error.message}`);
    return null;
  };
  const [own, beneath, nodes] = await Promise.all([
    poolsOf(cluster.ref),
    nested === null ? null : poolsOf(nested).catch(leaveOut),
    nodesOf(context, services, cluster),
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
