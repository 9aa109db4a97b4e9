import { resolve } from 'node:path';
import { invalid } from '../../core/errors';
import type { TokenSource } from '../../core/pools/kubernetes';
import type { Host } from '../../network/host';
import { isLoopback } from '../../network/proxy-route';
import { readTextFile } from '../../network/text-file';
import type { TlsOptions } from '../../network/transport';
import { runExecPlugin } from './exec-plugin';
import type { ResolvedContext } from './kubeconfig';

/** A server and a user, with the cloud's own token where that stands in for a plugin. */
export interface Target extends ResolvedContext {
  token?: TokenSource;
}

/** All that a request needs. */
export interface Connection {
  server: string;
  tls: TlsOptions;
  proxyUrl?: string;
  headers: Record<string, string>;
  /** Asked before each request, since it keeps its own cache. */
  token?: TokenSource;
  /** When its credential ends, in seconds of wall time. */
  expires?: number;
}

/** A token file is rotated in place, so it is read again this often. */
const TOKEN_FILE_SECONDS = 60;

type Text = string | null | undefined;

async function pem(what: string, folder: string, data: Text, file: Text): Promise<string | undefined> {
  if (data) return Buffer.from(data, 'base64').toString('utf8');
  return file ? readTextFile(resolve(folder, file), `The kubeconfig's ${what}`) : undefined;
}

export function serverOf({ cluster, name }: Target): string {
  if (URL.canParse(cluster.server) && /^https?:/.test(cluster.server))
    return cluster.server.replace(/\/+$/, '');
  throw invalid(`The server of the context "${name}" is not a web address. Write it like https://HOST:PORT.`);
}

async function identityOf(host: Host, { user, cluster, token }: Target, ca: string | undefined) {
  const ready = host.env.POOLWATCH_KUBE_TOKEN?.trim();
  if (ready) return { bearer: ready };
  const cert = await pem('client certificate', user.folder, user.certData, user.certFile);
  const key = await pem('client key', user.folder, user.keyData, user.keyFile);
  if (user.tokenFile) {
    const bearer = await readTextFile(resolve(user.folder, user.tokenFile), "The kubeconfig's token file");
    return { cert, key, bearer, expires: host.clock.now().wall + TOKEN_FILE_SECONDS };
  }
  if (user.token) return { cert, key, bearer: user.token };
  if (token && (user.exec || user.authProvider || !cert)) return { token };
  if (!user.exec) {
    // Refreshing would rotate the refresh token, and kubectl's copy could not be replaced.
    const stored = user.authProvider?.config;
    return { cert, key, bearer: stored?.['id-token'] ?? stored?.['access-token'] };
  }
  const issued = await runExecPlugin(host, {
    plugin: user.exec,
    folder: user.folder,
    cluster: {
      server: cluster.server,
      'certificate-authority-data': ca && Buffer.from(ca).toString('base64'),
      'tls-server-name': cluster.tlsServerName ?? undefined,
      'proxy-url': cluster.proxyUrl ?? undefined,
    },
  });
  return {
    cert: issued.clientCertificateData ?? cert,
    key: issued.clientKeyData ?? key,
    bearer: issued.token,
    expires: Date.parse(issued.expirationTimestamp ?? '') / 1000 || undefined,
  };
}

export async function connectionTo(host: Host, target: Target): Promise<Connection> {
  const { cluster, user } = target;
  const server = serverOf(target);
  const ca = await pem('CA', cluster.folder, cluster.caData, cluster.caFile);
  const tls = { ca, serverName: cluster.tlsServerName ?? undefined, skipVerify: cluster.skipTLSVerify };
  const route = { server, tls, proxyUrl: cluster.proxyUrl ?? undefined };
  // No credential crosses a network in the clear.
  if (server.startsWith('http:') && (route.proxyUrl || !isLoopback(new URL(server))))
    return { ...route, headers: {} };

  const { cert, key, bearer, token, expires } = await identityOf(host, target, ca);
  const headers: Record<string, string> = {};
  if (bearer) headers.authorization = `Bearer ${bearer.trim()}`;
  else if (user.username) {
    headers.authorization = `Basic ${Buffer.from(`${user.username}:${user.password ?? ''}`).toString('base64')}`;
  }
  if (user.impersonateUser) headers['impersonate-user'] = user.impersonateUser;
  return { ...route, tls: { ...tls, cert, key }, headers, token, expires };
}
