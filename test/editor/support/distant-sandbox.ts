import { serve } from '@hono/node-server';
import { once } from 'node:events';
import { createServer } from 'node:https';
import { generate } from 'selfsigned';
import { createSandbox } from '../../../src/sandbox/index';

/** The editor applies its proxy to every address but 127.0.0.1, and Linux has the whole range on loopback. */
const ADDRESS = '127.0.0.2';

export const missingAddress = process.platform === 'linux' ? null : `no ${ADDRESS}: run it on Linux`;

/** A sandbox that the editor takes for another machine. `connections` counts those that it has had. */
export async function startDistantSandbox(options) {
  const { cert, private: key } = await generate([{ name: 'commonName', value: 'test' }], {
    keyType: 'ec',
    algorithm: 'sha256',
    extensions: [{ name: 'subjectAltName', altNames: [{ type: 7, ip: ADDRESS }] }],
  });
  const server = serve({
    fetch: (request) => sandbox.fetch(request),
    createServer,
    serverOptions: { cert, key, keepAliveTimeout: 0 },
    hostname: ADDRESS,
    port: 0,
    overrideGlobalObjects: false,
  });
  let connections = 0;
  await once(
    server.on('connection', () => connections++),
    'listening',
  );
  const url = `https://${ADDRESS}:${server.address().port}`;
  const sandbox = createSandbox(options, { url, foreignUrl: `${url}/unused`, caPem: cert });
  await sandbox.control.settled();
  return {
    ...sandbox,
    connections: () => connections,
    stop() {
      sandbox.world.stop();
      server.close().closeAllConnections();
    },
  };
}
