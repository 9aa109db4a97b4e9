import { once } from 'node:events';
import { existsSync } from 'node:fs';
import https from 'node:https';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import tls from 'node:tls';
import { generate } from 'selfsigned';
import { afterAll, afterEach, beforeAll, expect, it } from 'vitest';
import { DEFAULT_SETTINGS } from '../../../src/core/settings';
import { createTransport } from '../../../src/network/node-transport';
import { readText } from '../../../src/network/transport';
import { COMPONENTS, describeWith } from '../../support/needs';
import { missingTinyproxy, startTinyproxy } from './tinyproxy';

/** The editor leaves 127.0.0.1 alone, and Linux has the whole range on loopback. */
const ADDRESS = '127.0.0.2';
const libraryOf = (editor) =>
  join(COMPONENTS, editor, 'share/code-server/lib/vscode/node_modules/@vscode/proxy-agent');
const notLinux = process.platform === 'linux' ? null : `no ${ADDRESS}: run it on Linux`;

for (const editor of ['editor', 'editor-oldest']) {
  const noEditor = existsSync(libraryOf(editor)) ? null : `no ${editor}: run \`node scripts/components.mjs\``;

  describeWith(
    [noEditor, notLinux, missingTinyproxy],
    `the transport under the https patch of ${editor}`,
    () => {
      const original = { request: https.request, get: https.get };
      const originalTls = { connect: tls.connect, createSecureContext: tls.createSecureContext };
      let proxy, server, ca;

      /** Patches as the extension host does, and gives a request whose answer is the port that it came from. */
      function inEditor({ systemProxy = undefined, systemCas = [] } = {}) {
        const { createHttpPatch, createTlsPatch, createProxyResolver, resetCaches } = createRequire(
          import.meta.url,
        )(libraryOf(editor));
        resetCaches?.();
        const quiet = () => {};
        const params = {
          env: {},
          log: { trace: quiet, debug: quiet, info: quiet, warn: quiet, error: quiet },
          getProxySupport: () => 'override',
          getProxyURL: () => systemProxy,
          addCertificatesV1: () => systemCas.length > 0,
          loadAdditionalCertificates: async () => systemCas,
          resolveProxy: async () => 'DIRECT',
          ...{
            addCertificatesV2: quiet,
            getLogLevel: quiet,
            isUseHostProxyEnabled: quiet,
            proxyResolveTelemetry: quiet,
            loadSystemCertificatesFromNode: quiet,
          },
        };
        const patch = createHttpPatch(params, https, createProxyResolver(params).resolveProxyWithRequest);
        Object.assign(https, { __vscodeOriginal: original }, patch);
        Object.assign(tls, createTlsPatch(params, tls));
        const transport = createTransport({ env: {}, settings: () => DEFAULT_SETTINGS });
        const url = `https://${ADDRESS}:${server.address().port}`;
        return async (more = {}) =>
          readText(await transport({ method: 'GET', url, headers: {}, tls: { ca }, ...more }));
      }

      beforeAll(async () => {
        const extensions = [{ name: 'subjectAltName', altNames: [{ type: 7, ip: ADDRESS }] }];
        const pems = await generate([{ name: 'commonName', value: 'test' }], {
          keyType: 'ec',
          algorithm: 'sha256',
          extensions,
        });
        ca = pems.cert;
        server = https.createServer({ cert: ca, key: pems.private }, ({ socket }, response) =>
          response.end(String(socket.remotePort)),
        );
        await once(server.listen(0, ADDRESS), 'listening');
        proxy = await startTinyproxy();
      });

      afterEach(() => {
        delete Object.assign(https, original).__vscodeOriginal;
        Object.assign(tls, originalTls);
      });

      afterAll(() => {
        server.close().closeAllConnections();
        return proxy.stop();
      });

      it("trusts a cluster's CA, and keeps the connection alive once it is known to be direct", async () => {
        const get = inEditor();
        await get();
        expect(await get()).toBe(await get());
      });

      it("keeps a kubeconfig's proxy-url", async () => {
        const before = await proxy.tunnels();
        await inEditor()({ proxyUrl: proxy.url });
        expect(await proxy.tunnels()).toBe(before + 1);
      });

      it("stays on the editor's own proxy", async () => {
        const get = inEditor({ systemProxy: proxy.url });
        const before = await proxy.tunnels();
        for (let count = 0; count < 3; count++) await get();
        expect(await proxy.tunnels()).toBe(before + 3);
      });

      it("goes on using a CA that only the editor's store has", async () => {
        const get = inEditor({ systemCas: [ca] });
        for (let count = 0; count < 3; count++) expect(await get({ tls: undefined })).toMatch(/^\d+$/);
      });
    },
  );
}
