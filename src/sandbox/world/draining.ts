import type { Machine } from './machine';

export interface DrainOptions {
  signal?: AbortSignal;
  /** In seconds of real life. */
  timeout?: number;
  ignoreBudgets?: boolean;
}

/** Cordons a machine's Node and evicts its pods. Resolves to null, or to what still blocked it at the timeout. */
export async function drain(
  machine: Machine,
  { signal, timeout = 1800, ignoreBudgets = false }: DrainOptions = {},
): Promise<{ pod: string; budget: string } | null> {
  const { world, workloads } = machine.pool.cluster;
  const deadline = world.now() + timeout / world.speed;
  machine.kubelet.cordon(true);
  machine.kubelet.event('Normal', 'Drain', `Draining node: ${machine.name}`);
  for (;;) {
    await world.pause(machine.pool.delays.podStop, signal);
    const pods = workloads.evictable(machine.name);
    if (pods.length === 0) return null;
    const [blocked] = pods.flatMap((pod) => {
      const [budget] = ignoreBudgets ? [] : workloads.blockers(pod);
      if (!budget) workloads.terminate(pod);
      const { namespace = '', name } = pod.metadata;
      return budget ? [{ pod: `${namespace}/${name}`, budget: budget.metadata.name }] : [];
    });
    if (!blocked) continue;
    if (world.now() >= deadline) return blocked;
    const message = `Eviction blocked by Too Many Requests (usually a pdb): ${blocked.pod}`;
    machine.kubelet.event('Warning', 'Drain', message);
    await world.pause(machine.pool.delays.evictionRetry, signal);
  }
}
