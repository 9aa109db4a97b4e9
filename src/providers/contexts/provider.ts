import type { Caller } from '../../core/calls/caller';
import { hasKind, invalid } from '../../core/errors';
import { failedCheck } from '../../core/pools/access-check';
import { shortName, type Cluster, type ClusterRef } from '../../core/pools/cluster';
import type { Check, Provider } from '../../core/pools/provider';
import { plural } from '../../core/text';
import type { KubeClient } from '../../kubernetes/client';
import { createKarpenter } from '../karpenter/provider';
import type { ProviderHost } from '../provider-host';
import { ClusterPools } from './cluster-pools';
import { READ_ONLY, templateOfLabelled } from './labelled-pools';
import { contextNameOf, contextRef, CONTEXTS } from './reference';

/** Finding a cloud cluster's access costs a call to its cloud, which a poll should not. */
const ACCESS_SECONDS = 300;
const READ_ONLY_BECAUSE = {
  absent: READ_ONLY,
  forbidden: `${READ_ONLY} If that is Karpenter, ask for the right to list nodepools.karpenter.sh.`,
};

/** Clusters that are reached through Kubernetes alone: a context's, or the pools nested in a cloud's cluster. */
export function createContextProvider(host: ProviderHost): Provider {
  const outer = new Map<ClusterRef, { client: KubeClient; at: number }>();
  const known = new Map<ClusterRef, ClusterPools>();
  const karpenter = createKarpenter(host.clock, clientOf);
  const isNested = (ref: ClusterRef) => host.isCloudCluster(contextNameOf(ref));

  async function clientOf(ref: ClusterRef): Promise<KubeClient> {
    const context = contextNameOf(ref);
    if (context === '') throw invalid(`"${ref}" names no context. Write it like kube:CONTEXT.`);
    if (!isNested(ref)) return (await host.connector()).forContext({ context });
    const last = outer.get(ref);
    if (last && host.clock.now().mono - last.at < ACCESS_SECONDS) return last.client;
    const client = await host.kubernetes(context);
    outer.set(ref, { client, at: host.clock.now().mono });
    return client;
  }

  function poolsOf(ref: ClusterRef): ClusterPools {
    const pools = known.get(ref) ?? new ClusterPools(ref, karpenter, isNested(ref));
    known.set(ref, pools);
    return pools;
  }

  function clusterOf(ref: ClusterRef, server: string): Cluster {
    return {
      ref,
      name: isNested(ref) ? shortName(ref) : contextNameOf(ref),
      ...{ region: null, version: null, state: null, readOnly: null, nested: null },
      updatable: false,
      apiHosts: URL.canParse(server) ? [new URL(server).hostname] : [],
    };
  }

  async function checkPools(calls: Caller, ref: ClusterRef): Promise<Check> {
    const name = 'Pools';
    try {
      const pools = await poolsOf(ref).read(calls, await clientOf(ref));
      const labelled = pools.filter((pool) => pool.foundByLabels).length;
      return {
        name,
        status: 'ok',
        detail: `${plural(pools.length, 'pool')}, ${labelled} found by nodes' labels.`,
      };
    } catch (error) {
      if (hasKind(error, 'sign-in')) return failedCheck('Sign-in', error);
      return failedCheck(hasKind(error, 'forbidden') ? name : 'Kubernetes API', error);
    }
  }

  const hasKarpenter = (ref: ClusterRef) => isNested(ref) || poolsOf(ref).karpenter instanceof Set;

  return {
    id: CONTEXTS,
    cloud: 'Kubernetes',
    ...karpenter.changes,
    cloudOf: (ref, pool) => (poolsOf(ref).isKarpenters(pool) ? 'Karpenter' : 'Kubernetes'),
    owns: (ref, pool, node) => poolsOf(ref).poolOf(node) === pool,
    judge: () => ({ onTarget: true, deallocated: false }),
    kubernetes: async (_calls, { ref }) => (await clientOf(ref)).access,

    async scopes() {
      const contexts = await (await host.connector()).contexts();
      return contexts.length > 0 ? [{ provider: CONTEXTS, id: 'kubeconfig', name: 'Kubeconfig' }] : [];
    },

    // No context is contacted, since that would run every sign-in plugin in the kubeconfig.
    async clusters() {
      const contexts = await (await host.connector()).contexts();
      return contexts.map(({ name, server, current }) => ({
        ...clusterOf(contextRef(name), server),
        current,
      }));
    },

    async cluster(calls, ref) {
      const pools = poolsOf(ref);
      const { server } = await clientOf(ref);
      const [version] = await Promise.all([
        karpenter.version(calls, ref).catch(() => null),
        pools.learn(calls).catch((error: unknown) => {
          if (!hasKind(error, 'forbidden')) throw error;
        }),
      ]);
      const readOnly =
        pools.karpenter instanceof Set || isNested(ref) ? null : READ_ONLY_BECAUSE[pools.karpenter];
      return { ...clusterOf(ref, server), version, readOnly };
    },

    pools: async (calls, ref) => poolsOf(ref).read(calls, await clientOf(ref)),
    machines: async (calls, pool) => (pool.foundByLabels ? null : karpenter.machines(calls, pool)),
    nodeTemplate: (_calls, _cluster, pool, size) =>
      Promise.resolve(pool.foundByLabels ? templateOfLabelled(pool, size) : karpenter.nodeTemplate(pool)),

    async operations(calls, ref, pool) {
      if (pool === null || poolsOf(ref).isLabelled(pool)) return [];
      if (!poolsOf(ref).isKarpenters(pool)) await poolsOf(ref).learn(calls);
      return poolsOf(ref).isKarpenters(pool) ? karpenter.operations(calls, ref, pool) : [];
    },
    poll: karpenter.poll,

    watchClaims: async (ref, ...rest) =>
      hasKarpenter(ref) ? karpenter.watchClaims(ref, ...rest) : undefined,
    watchPools: async (ref, ...rest) => (hasKarpenter(ref) ? karpenter.watchPools(ref, ...rest) : undefined),

    async doctor(calls, ref) {
      const own = isNested(ref) ? [] : [await checkPools(calls, ref)];
      if (own[0]?.name === 'Sign-in') return own;
      return [...own, ...(hasKarpenter(ref) ? await karpenter.doctor(calls, ref) : [])];
    },
  };
}
