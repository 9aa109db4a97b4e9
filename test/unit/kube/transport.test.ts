import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import https from 'node:https';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { generate } from 'selfsigned';
import { afterAll, afterEach, beforeAll, describe, expect, it, vi } from 'vitest';
import { DEFAULT_SETTINGS } from '../../../src/core/settings';
import { createTransport } from '../../../src/network/node-transport';
import { routeOf } from '../../../src/network/proxy-route';
import { readText } from '../../../src/network/transport';
import { freePorts } from '../../support/apiserver';

let origin, ca, folder;
const servers = [];
const sockets = new Set();
const hostOf = (settings = {}, env = {}) => ({ env, settings: () => ({ ...DEFAULT_SETTINGS, ...settings }) });
const get = (path, more = {}, transport = createTransport(hostOf())) =>
  transport({ method: 'GET', url: origin + path, headers: {}, tls: { ca }, ...more });

async function listen(server) {
  servers.push(server.on('connection', (socket) => sockets.add(socket.on('error', () => {}))));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `127.0.0.1:${server.address().port}`;
}

const ROUTES = {
  '/port': (request, response) => response.end(String(request.socket.remotePort)),
  '/echo': (request, response) => request.pipe(response),
  '/gzip': (_, response) => response.setHeader('content-encoding', 'gzip').end(gzipSync('größe')),
  '/open': (_, response) => response.write('first'),
  '/cut': (request, response) => response.write('part', () => request.socket.destroy()),
  '/drop': (request) => request.socket.destroy(),
};

beforeAll(async () => {
  const extensions = [{ name: 'subjectAltName', altNames: [{ type: 7, ip: '127.0.0.1' }] }];
  const pems = await generate([{ name: 'commonName', value: 'test' }], {
    keyType: 'ec',
    algorithm: 'sha256',
    extensions,
  });
  ca = pems.cert;
  folder = await mkdtemp(join(tmpdir(), 'poolwatch-transport-'));
  const server = https.createServer({ cert: ca, key: pems.private }, (request, response) =>
    ROUTES[request.url](request, response),
  );
  origin = `https://${await listen(server)}`;
});

afterEach(() => {
  vi.restoreAllMocks();
  vi.useRealTimers();
});

afterAll(async () => {
  for (const socket of sockets) socket.destroy();
  for (const server of servers) server.close();
  await rm(folder, { recursive: true });
});

describe('the transport', () => {
  it('sends a body and undoes gzip', async () => {
    expect(await readText(await get('/echo', { method: 'PUT', body: 'größe' }))).toBe('größe');
    expect(await readText(await get('/gzip'))).toBe('größe');
  });

  it('keeps a connection alive until asked for a new one', async () => {
    const transport = createTransport(hostOf());
    const port = async (more = {}) => readText(await get('/port', more, transport));
    const first = await port();
    expect(await port()).toBe(first);
    expect(await port({ newConnection: true })).not.toBe(first);
  });

  it("streams a body, and ends it with the signal's reason", async () => {
    const stop = new AbortController();
    const chunks = (await get('/open', { signal: stop.signal })).body[Symbol.asyncIterator]();
    expect(String((await chunks.next()).value)).toBe('first');
    stop.abort(new Error('enough'));
    await expect(chunks.next()).rejects.toThrow('enough');
  });

  it('is unreachable only when the request cannot have arrived', async () => {
    const [closed] = await freePorts(1);
    await expect(get('', { url: `https://127.0.0.1:${closed}` })).rejects.toMatchObject({
      kind: 'unreachable',
      code: 'ConnectionRefused',
    });
    await expect(get('/port', { tls: {} })).rejects.toMatchObject({
      kind: 'unreachable',
      code: 'CertificateRejected',
    });
    await expect(get('/port', { tls: { ca, serverName: 'other' } })).rejects.toThrow('tls-server-name');
    await expect(get('/drop')).rejects.toMatchObject({ kind: 'no-answer' });
    await expect(get('/cut').then(readText)).rejects.toMatchObject({ kind: 'no-answer' });
  });

  it('calls a failure on a reused connection a lost answer', async () => {
    const transport = createTransport(hostOf());
    await readText(await get('/port', {}, transport));
    await expect(get('/drop', { method: 'POST', body: '{}' }, transport)).rejects.toMatchObject({
      kind: 'no-answer',
    });
  });

  it.each(['server', 'proxy'])('gives up on a %s that accepts and then says nothing', async (mute) => {
    const server = createServer((socket) => socket.resume());
    const address = await listen(server);
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    const failure = get(
      '/port',
      mute === 'proxy' ? { proxyUrl: address } : { url: `https://${address}` },
    ).catch((error) => error);
    const [socket] = await once(server, 'connection');
    vi.advanceTimersByTime(10_000);
    expect(await failure).toMatchObject({ kind: 'unreachable', code: 'ConnectTimeout' });
    await once(socket, 'close');
  });

  it('trusts extra CA files, however they were saved, and names a bad one', async () => {
    const file = join(folder, 'ca.pem');
    const through = () => get('/port', { tls: undefined }, createTransport(hostOf({ extraCaFiles: [file] })));
    await expect(through()).rejects.toThrow(`${file} cannot be read: it does not exist`);
    await writeFile(file, 'nothing');
    await expect(through()).rejects.toThrow('holds no PEM certificate');
    await writeFile(file, `\ufeff${ca.replace(/\r?\n/g, '\r\n')}`, 'utf16le');
    expect((await through()).status).toBe(200);
  });

  it('does not quote a token that cannot be sent', async () => {
    const error = await get('/port', { headers: { authorization: 'Bearer se\ncret' } }).catch((e) => e);
    expect([error.kind, error.message.includes('cret')]).toEqual(['sign-in', false]);
  });

  it("goes through a kubeconfig's SOCKS proxy even where the editor has patched https", async () => {
    let tunnels = 0;
    const socks = createServer(async (socket) => {
      await once(socket, 'data');
      socket.write(Buffer.from([5, 0]));
      const [ask] = await once(socket, 'data');
      const onward = connect(ask.readUInt16BE(ask.length - 2), '127.0.0.1').on('error', () => {});
      socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
      socket.pipe(onward).pipe(socket);
      tunnels++;
    });
    const { request } = https;
    const patched = vi
      .spyOn(https, 'request')
      .mockImplementation((options) => request({ ...options, agent: new https.Agent() }));
    expect(await readText(await get('/gzip', { proxyUrl: `socks5://${await listen(socks)}` }))).toBe('größe');
    expect([tunnels, patched.mock.calls.length]).toEqual([1, 0]);
    expect(await readText(await get('/gzip'))).toBe('größe');
    expect(patched).toHaveBeenCalledOnce();
  });
});

describe('choosing a proxy', () => {
  const proxyFor = (url, env, settings = {}, own = undefined) =>
    routeOf(hostOf(settings, { https_proxy: 'env.invalid:1', ...env }), new URL(url), own).proxy?.hostname;

  it('ranks the kubeconfig over the setting over the variable', () => {
    const settings = { proxy: 'http://setting.invalid' };
    expect(proxyFor('https://a.invalid', {})).toBe('env.invalid');
    expect(proxyFor('https://a.invalid', {}, settings)).toBe('setting.invalid');
    expect(proxyFor('https://a.invalid', { NO_PROXY: '*' }, settings, 'http://own.invalid')).toBe(
      'own.invalid',
    );
    expect(proxyFor('https://a.invalid', {}, { ...settings, noProxy: ['*.invalid'] })).toBeUndefined();
  });

  it.each([
    ['corp.invalid', 'https://api.corp.invalid', true],
    ['x, .CORP.invalid', 'https://api.corp.invalid', true],
    ['corp.invalid', 'https://notcorp.invalid', false],
    ['corp.invalid:443', 'https://corp.invalid', true],
    ['corp.invalid:8443', 'https://corp.invalid', false],
    ['192.0.2.0/24', 'https://192.0.2.7:6443', true],
    ['192.0.2.0/99', 'https://192.0.2.7', false],
    ['2001:db8::/32', 'https://[2001:db8::1]', true],
    ['', 'https://127.0.0.1:6443', true],
  ])('with NO_PROXY "%s", whether %s is direct is %s', (NO_PROXY, url, direct) => {
    expect(proxyFor(url, { NO_PROXY }) === undefined).toBe(direct);
  });

  it('names the source of a bad address, and not its password', () => {
    expect(() => proxyFor('https://a.invalid', { HTTPS_PROXY: 'ftp://u:secret@p' })).toThrow(
      /^HTTPS_PROXY is not(?!.*secret)/,
    );
  });
});
