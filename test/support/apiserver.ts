import { spawn } from 'node:child_process';
import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { request as httpsRequest } from 'node:https';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { findProgram, missing } from './needs';

const REMEDY = 'run `node scripts/components.mjs kubernetes`, or put it on PATH';

/** Why `startApiserver` cannot work here, for `describeWith`; null if it can. */
export const missingApiserver =
  missing.program('kube-apiserver', 'kubernetes', REMEDY) ?? missing.program('etcd', 'kubernetes', REMEDY);

/** For the hook that starts it. It takes about 5 s on an idle machine. */
export const APISERVER_TIMEOUT = 180_000;

export async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

function launch(name, flags) {
  const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
  const child = spawn(findProgram(name, 'kubernetes'), args, {
    env: {},
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const kill = () => child.kill('SIGKILL');
  const program = { name, log: '', running: true, stop: () => (kill(), closed) };
  const closed = once(child, 'close').then(() => {
    program.running = false;
    process.off('exit', kill);
  });
  child.stderr.on('data', (chunk) => (program.log = (program.log + chunk).slice(-2000)));
  process.on('exit', kill);
  return program;
}

/**
 * A real etcd and kube-apiserver on loopback, with no controllers and no kubelets. `token` may do anything,
 * `readOnlyToken` may get, list and watch anything, and `noRightsToken` is signed in and may do nothing.
 */
export async function startApiserver({ flags = {} } = {}) {
  const folder = await mkdtemp(join(tmpdir(), 'poolwatch-apiserver-'));
  const [client, peer, port] = await freePorts(3);
  const [token, readOnlyToken, noRightsToken] = [1, 2, 3].map(() => randomBytes(16).toString('hex'));
  const [tokens, key] = [join(folder, 'tokens.csv'), join(folder, 'accounts.key')];
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  await writeFile(key, privateKey.export({ type: 'sec1', format: 'pem' }));
  await writeFile(
    tokens,
    `${token},admin,1,system:masters\n${readOnlyToken},reader,2\n${noRightsToken},nobody,3\n`,
  );

  const [clientUrl, peerUrl] = [client, peer].map((number) => `http://127.0.0.1:${number}`);
  const programs = [
    launch('etcd', {
      'data-dir': join(folder, 'etcd'),
      'listen-client-urls': clientUrl,
      'advertise-client-urls': clientUrl,
      'listen-peer-urls': peerUrl,
      'initial-advertise-peer-urls': peerUrl,
      'initial-cluster': `default=${peerUrl}`,
      'unsafe-no-fsync': true,
    }),
    launch('kube-apiserver', {
      'etcd-servers': clientUrl,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'endpoint-reconciler-type': 'none',
      'secure-port': port,
      'cert-dir': folder,
      'token-auth-file': tokens,
      'authorization-mode': 'RBAC',
      'service-account-issuer': 'https://127.0.0.1',
      'service-account-key-file': key,
      'service-account-signing-key-file': key,
      'service-cluster-ip-range': '10.0.0.0/24',
      'disable-admission-plugins': 'ServiceAccount',
      ...flags,
    }),
  ];
  const server = `https://127.0.0.1:${port}`;
  let caPem = '';

  async function stop() {
    await Promise.all(programs.map((program) => program.stop()));
    await rm(folder, { recursive: true, force: true });
  }

  /** As the administrator, and through none of the product's code. Rejects unless the status is 2xx. */
  async function request(method, path, body = undefined) {
    const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    const headers = { authorization: `Bearer ${token}`, 'content-type': type };
    const outgoing = httpsRequest(server + path, { method, headers, ca: caPem });
    const payload = body === undefined ? '' : JSON.stringify(body);
    const [answer] = await once(
      outgoing.setHeader('content-length', Buffer.byteLength(payload)).end(payload),
      'response',
    );
    const content = await text(answer);
    if (answer.statusCode >= 300) throw new Error(`${method} ${path}: ${answer.statusCode} ${content}`);
    return answer.headers['content-type']?.includes('json') ? JSON.parse(content) : content;
  }

  /** Adds RBAC rules to `reader` or `nobody`, the users of the two lesser tokens. */
  async function grant(user, rules) {
    const apiGroup = 'rbac.authorization.k8s.io';
    const metadata = { name: `${user}-${randomBytes(4).toString('hex')}` };
    await request('POST', `/apis/${apiGroup}/v1/clusterroles`, { metadata, rules });
    await request('POST', `/apis/${apiGroup}/v1/clusterrolebindings`, {
      metadata,
      roleRef: { apiGroup, kind: 'ClusterRole', name: metadata.name },
      subjects: [{ apiGroup, kind: 'User', name: user }],
    });
  }

  /** A kubeconfig whose one context is `local`. */
  function kubeconfigFor(bearer) {
    const cluster = { server, 'certificate-authority-data': Buffer.from(caPem).toString('base64') };
    return JSON.stringify({
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': 'local',
      clusters: [{ name: 'local', cluster }],
      users: [{ name: 'local', user: { token: bearer } }],
      contexts: [{ name: 'local', context: { cluster: 'local', user: 'local' } }],
    });
  }

  for (const deadline = Date.now() + APISERVER_TIMEOUT - 10_000; ; await delay(200)) {
    try {
      caPem = await readFile(join(folder, 'apiserver.crt'), 'utf8');
      await request('GET', '/readyz');
      await request('GET', '/api/v1/namespaces/default');
      break;
    } catch (cause) {
      const dead = programs.find(({ running }) => !running);
      if (!dead && Date.now() < deadline) continue;
      await stop();
      const { name, log } = dead ?? programs[1];
      throw new Error(`${name} did not start:\n${log}`, { cause });
    }
  }
  await grant('reader', [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list', 'watch'] }]);
  const kubeconfig = kubeconfigFor(token);
  return {
    server,
    caPem,
    token,
    readOnlyToken,
    noRightsToken,
    kubeconfig,
    kubeconfigFor,
    request,
    grant,
    stop,
  };
}
