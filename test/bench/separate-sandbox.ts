import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createEngine } from '../../src/app/engine';

/** The sandbox in a process of its own, so that its work is not counted as Poolwatch's. */
export async function startSeparateSandbox(options) {
  const child = fork(process.argv[1], ['--serve']);
  const ask = async (message) => (child.send(message), (await once(child, 'message'))[0]);
  const address = await ask(options);
  const home = mkdtempSync(join(tmpdir(), 'poolwatch-bench-'));
  return {
    address,
    newEngine: () => createEngine({ env: { POOLWATCH_HOME: home }, sandbox: address }),
    /** A function from a cluster, a pool and a zero to the true seconds of that pool's operation. */
    async truth() {
      const operations = await ask({ what: 'truth' });
      return (cluster, pool, zero) => {
        const { ended, nodesMet } = operations.findLast(
          (one) => one.cluster === cluster && one.pool === pool,
        );
        return { controlPlane: ended - zero, nodes: nodesMet - zero };
      };
    },
    requests: () => ask({ what: 'requests' }),
    populate: (details) => ask({ what: 'populate', ...details }),
    stop() {
      child.kill();
      rmSync(home, { recursive: true, force: true });
    },
  };
}

export async function serveSandbox() {
  const [options] = await once(process, 'message');
  const { startSandbox } = await import('../../src/sandbox/index');
  const { id, url, caPem, token, kubeconfig, truth, log, control } = await startSandbox(options);
  const answers = {
    truth: () => truth.operations,
    requests: () => log.requests.map(({ service, status }) => ({ service, status })),
    // Dealt out by name, since the sandbox's scheduler would weigh every node for every pod.
    populate({ cluster, pool, pods, budgets }) {
      const nodes = control.nodes(cluster, pool).map(({ metadata }) => metadata.name);
      for (const [index, pod] of pods.entries())
        control.addPods(cluster, { ...pod, pool, node: nodes[index % nodes.length] });
      for (const budget of budgets) control.addBudget(cluster, budget);
      return true;
    },
  };
  process.on('message', ({ what, ...details }) => process.send(answers[what](details)));
  process.on('disconnect', () => process.exit());
  process.send({ id, url, caPem, token, kubeconfig });
}
