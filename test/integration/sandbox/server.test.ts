import { once } from 'node:events';
import { get } from 'node:https';
import { text } from 'node:stream/consumers';
import { afterEach, beforeEach, describe, expect, it } from 'vitest';
import { startSandbox } from '../../../src/sandbox/index';

const NODES = '/k8s/c/api/v1/nodes';

describe('the sandbox over HTTPS', () => {
  let sandbox;
  beforeEach(async () => {
    sandbox = await startSandbox({ latency: 0, clusters: [{ cloud: 'aks', name: 'c' }] });
  });
  afterEach(() => sandbox.stop());

  async function open(path, { token = sandbox.token, ca = sandbox.caPem } = {}) {
    const request = get(sandbox.url + path, {
      ca,
      agent: false,
      headers: { authorization: `Bearer ${token}` },
    });
    const [response] = await once(request, 'response');
    return response;
  }

  it('binds to loopback, and wants its own certificate and token', async () => {
    expect(new URL(sandbox.url).hostname).toBe('127.0.0.1');
    expect(JSON.parse(await text(await open(NODES))).items).toHaveLength(1);
    expect((await open(NODES, { token: 'wrong' })).statusCode).toBe(401);
    await expect(open(NODES, { ca: [] })).rejects.toThrow('self-signed');
  });

  it('drops the connection for a reset, of a request or of a watch', async () => {
    sandbox.control.inject({ type: 'reset' });
    await expect(open(NODES)).rejects.toMatchObject({ code: 'ECONNRESET' });
    const body = text(await open(`${NODES}?watch=true`));
    sandbox.control.inject({ type: 'watch-reset' });
    await expect(body).rejects.toMatchObject({ code: 'ECONNRESET' });
  });

  it('forgets a watch whose client has gone', async () => {
    const watch = await open(`${NODES}?watch=true`);
    expect(sandbox.world.faults.watches.size).toBe(1);
    watch.destroy();
    await expect.poll(() => sandbox.world.faults.watches.size, { timeout: 20_000 }).toBe(0);
  });

  it('stops with a watch open', async () => {
    const cut = expect(text(await open(`${NODES}?watch=true`))).rejects.toMatchObject({ code: 'ECONNRESET' });
    await sandbox.stop();
    await cut;
  });
});
