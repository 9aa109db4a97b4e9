import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it, vi } from 'vitest';
import { APISERVER_TIMEOUT, missingApiserver, startApiserver } from '../../support/apiserver';
import { scratchCli } from '../../support/cli';
import { describeWith } from '../../support/needs';

describeWith(missingApiserver, 'the command line, with nodes in a real kube-apiserver', () => {
  let cli, apiserver, env;
  beforeAll(async () => {
    cli = scratchCli();
    apiserver = await startApiserver();
    const { server, caPem, token } = apiserver;
    const pools = [
      { name: 'system', count: 1 },
      { name: 'work', count: 2 },
    ];
    const sandbox = await cli.serve({
      speed: 30,
      clusters: [{ cloud: 'aks', name: 'prod', pools, apiserver: { server, caPem, token } }],
    });
    // Reached as a private endpoint is, without --sandbox.
    env = {
      POOLWATCH_AZURE_ENDPOINT: sandbox.url,
      POOLWATCH_AZURE_TOKEN: sandbox.token,
      NODE_EXTRA_CA_CERTS: sandbox.files.ca,
    };
    await vi.waitFor(async () => expect(await nodeNames()).toHaveLength(2), { timeout: 60_000 });
  }, APISERVER_TIMEOUT);
  afterAll(async () => {
    await cli?.dispose();
    await apiserver?.stop();
  });

  async function nodeNames() {
    const { items } = await apiserver.request('GET', '/api/v1/nodes');
    return items.map(({ metadata }) => metadata.name).filter((name) => name.includes('work'));
  }

  it("times a scale-up on both clocks, with the cluster's own credential", async () => {
    const { code, json, stderr } = await cli.run(
      ['scale', 'prod', 'work', '--count', '4', '--yes', '--json'],
      { env },
    );
    expect(code, stderr).toBe(0);
    expect(json).toMatchObject({
      sandbox: false,
      controlPlane: { state: 'done' },
      nodes: { state: 'done', ready: 4 },
    });
    expect(json.nodeTimings).toHaveLength(2);
    expect(await nodeNames()).toEqual(expect.arrayContaining(json.nodeTimings.map(({ name }) => name)));
    expect(cli.journalText()).not.toContain(apiserver.token);
  });

  it('names the Kubernetes rights that a read-only role lacks', async () => {
    writeFileSync(join(cli.folder, 'reader'), apiserver.kubeconfigFor(apiserver.readOnlyToken));
    const { json } = await cli.run(['doctor', 'prod', '--kubeconfig', 'reader', '--json'], { env });
    const lacking = json.checks.filter(({ status }) => status !== 'ok').map(({ name }) => name);
    expect(lacking).toEqual(['Cordon nodes', 'Evict pods']);
  });
});
