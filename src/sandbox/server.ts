import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { ReadableStream } from 'node:stream/web';
import { headersOf } from './http/service';
import type { SandboxOptions } from './options';
import { createSandbox, type Sandbox } from './sandbox';

export interface RunningSandbox extends Sandbox {
  stop(): Promise<void>;
}

/** Hono's own Node adapter would print each dropped connection and answer it with a 500; here it must just drop. */
async function answer(sandbox: Sandbox, incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
  const { url, foreignUrl } = sandbox.world.site;
  const origin = `https://${incoming.headers.host ?? ''}` === foreignUrl ? foreignUrl : url;
  const body = await buffer(incoming);
  const response = await sandbox.fetch(
    new Request(origin + (incoming.url ?? '/'), {
      method: incoming.method,
      headers: incoming.headers as Record<string, string>,
      body: body.length > 0 ? body : undefined,
    }),
  );
  outgoing.writeHead(response.status, headersOf(response));
  if (!response.body) return void outgoing.end();
  if (outgoing.destroyed) return response.body.cancel();
  outgoing.flushHeaders();
  const source = Readable.fromWeb(response.body as ReadableStream);
  outgoing.once('close', () => source.destroy());
  await pipeline(source, outgoing);
}

/** Serves the sandbox over HTTPS on a free port of 127.0.0.1, with a certificate of its own. */
export async function startSandbox(options: SandboxOptions = {}): Promise<RunningSandbox> {
  const { newCertificate } = await import('./certificate');
  const { private: key, cert } = await newCertificate();
  // The client closes idle connections, so that it never sends on one that is just being closed.
  const server = createServer({ key, cert, keepAliveTimeout: 0 });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const site = { url: `https://127.0.0.1:${port}`, foreignUrl: `https://localhost:${port}`, caPem: cert };
  let sandbox: Sandbox | undefined;
  const stop = async () => {
    sandbox?.world.stop();
    const closed = new Promise((resolve) => server.close(resolve));
    server.closeAllConnections();
    await closed;
  };
  try {
    const created = (sandbox = createSandbox(options, site));
    server.on('request', (incoming: IncomingMessage, outgoing: ServerResponse) => {
      answer(created, incoming, outgoing).catch(() => outgoing.destroy());
    });
    await created.control.settled();
    if (created.world.defects.length > 0) throw created.world.defects[0];
    return { ...created, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
