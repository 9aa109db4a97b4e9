import { ContainerServiceClient } from '@azure/arm-containerservice';
import { CoreV1Api, KubeConfig, makeInformer } from '@kubernetes/client-node';
import { setTimeout as delay } from 'node:timers/promises';

/** Two other ways to time a scale-up. Both use the stock clients, and judge nodes as Poolwatch does. */

const now = () => (performance.timeOrigin + performance.now()) / 1000;
const POOL_LABEL = 'kubernetes.azure.com/agentpool';

function isReady({ spec, status }) {
  const starting = spec.taints?.some(({ effect }) => effect !== 'PreferNoSchedule');
  return !starting && status.conditions.some(({ type, status }) => type === 'Ready' && status === 'True');
}

export async function stockClients({ url, caPem, token, kubeconfig }, { subscription, group, name }) {
  const credential = { getToken: async () => ({ token, expiresOnTimestamp: Date.now() + 3_600_000 }) };
  const { agentPools } = new ContainerServiceClient(credential, subscription, {
    endpoint: url,
    tlsOptions: { ca: caPem },
  });
  const config = new KubeConfig();
  config.loadFromString(kubeconfig);
  config.setCurrentContext(name);
  const core = config.makeApiClient(CoreV1Api);
  const informer = makeInformer(config, '/api/v1/nodes', () => core.listNode());
  informer.on('error', () => void informer.start());
  await informer.start();

  async function time(pool, count, pollSeconds, untilReady) {
    const current = await agentPools.get(group, name, pool);
    const zero = now();
    const poller = agentPools.createOrUpdate(
      group,
      name,
      pool,
      { ...current, count },
      { updateIntervalInMs: pollSeconds * 1000 },
    );
    const [controlPlane, nodes] = await Promise.all(
      [poller.pollUntilDone(), untilReady()].map((end) => end.then(() => now() - zero)),
    );
    return { zero, measured: { controlPlane, nodes } };
  }

  return {
    stop: () => informer.stop(),

    /** The SDK's poller at its default of 2 s, and the informer. */
    byStockClients: (pool, count) =>
      time(pool, count, 2, () => {
        const ready = () =>
          informer.list().filter((node) => node.metadata.labels[POOL_LABEL] === pool && isReady(node));
        return new Promise((resolve) => informer.on('change', () => ready().length >= count && resolve()));
      }),

    /** Telescope's method: the cloud is asked every 30 s, and the nodes are listed every 10 s. */
    byPolling: (pool, count) =>
      time(pool, count, 30, async () => {
        const list = () => core.listNode({ labelSelector: `${POOL_LABEL}=${pool}` });
        while ((await list()).items.filter(isReady).length < count) await delay(10_000);
      }),
  };
}
