import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { sandboxVariables } from '../../../src/app/providers';
import { startSandbox } from '../../../src/sandbox/index';
import { person } from './fake-vscode';

const trusted = vi.hoisted(() => ({ ca: '' }));

// Node reads NODE_EXTRA_CA_CERTS only as it starts.
vi.mock('../../../src/network/node-transport', async (original) => {
  const real = await original();
  return {
    ...real,
    createTransport(host) {
      const send = real.createTransport(host);
      return (request) => send({ ...request, tls: request.tls ?? { ca: trusted.ca } });
    },
  };
});

/** To the hosts, this sandbox is a real cloud behind a private endpoint. Call it before opening a window. */
export async function startCloud(options) {
  const folder = mkdtempSync(join(tmpdir(), 'poolwatch-hosts-'));
  const cloud = await startSandbox(options);
  trusted.ca = cloud.caPem;
  const home = { HOME: folder, USERPROFILE: folder, PATH: folder, POOLWATCH_HOME: folder };
  const env = { ...sandboxVariables(cloud), ...home, KUBECONFIG: join(folder, 'kubeconfig') };
  writeFileSync(env.KUBECONFIG, cloud.kubeconfig);
  for (const [name, value] of Object.entries({ ...env, POOLWATCH_POLL: '20ms' })) vi.stubEnv(name, value);
  Object.assign(person, { settings: {}, answers: [], declines: [], shown: [], asked: [] });
  // Registered first, so it runs after each window has closed.
  onTestFinished(async () => {
    await cloud.stop();
    vi.unstubAllEnvs();
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  });
  return { folder, cloud };
}
