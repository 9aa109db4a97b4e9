import { resolve } from 'node:path';
import { invalid } from '../../core/errors';
import type { TokenSource } from '../../core/pools/kubernetes';
import type { Host } from '../../network/host';
import { isLoopback } from '../../network/proxy-route';
import { readTextFile } from '../../network/text-file';
import type { Headers, TlsOptions } from '../../network/transport';
import { runExecPlugin } from './exec-plugin';
import type { ResolvedContext } from './kubeconfig';
import { oidcCredential } from './oidc';

/** A server and a user, with the cloud's own token where that stands in for a plugin. */
export interface Target extends ResolvedContext {
  token?: TokenSource;
}

/** All that a request needs. */
export interface Connection {
  server: string;
  tls: TlsOptions;
  proxyUrl?: string;
  headers: Headers;
  /** Asked before each request, since it keeps its own cache. */
  token?: TokenSource;
  /** When its credential ends, in seconds of wall time. */
  expires?: number;
  /** Which credential it sends, and what to do if that is rejected. */
  credential: { name: string; fix: string };
}

/** A token file is rotated in place, so it is read again this often. */
const TOKEN_FILE_SECONDS = 60;

const ANONYMOUS = {
  name: 'a request with no credential',
  fix: 'Sign in again, so that the context has one, and check that its server is https.',
};

type Text = string | null | undefined;
type Identity = Pick<TlsOptions, 'cert' | 'key'> &
  Pick<Connection, 'token' | 'expires' | 'credential'> & { bearer?: Text };

async function pem(what: string, folder: string, data: Text, file: Text): Promise<string | undefined> {
  if (data) return Buffer.from(data, 'base64').toString('utf8');
  return file ? readTextFile(resolve(folder, file), `The kubeconfig's ${what}`) : undefined;
}

export function serverOf({ cluster, name }: Target): string {
  if (URL.canParse(cluster.server) && /^https?:/.test(cluster.server))
    return cluster.server.replace(/\/+$/, '');
  throw invalid(`The server of the context "${name}" is not a web address. Write it like https://HOST:PORT.`);
}

/** What a plugin that asks for it is told of the cluster. */
function clusterInfoOf({ cluster }: Target, ca: string | undefined) {
  return {
    server: cluster.server,
    'certificate-authority-data': ca && Buffer.from(ca).toString('base64'),
    'insecure-skip-tls-verify': cluster['insecure-skip-tls-verify'] || undefined,
    'tls-server-name': cluster['tls-server-name'] || undefined,
    'proxy-url': cluster['proxy-url'] || undefined,
    'disable-compression': cluster['disable-compression'] || undefined,
    config:
      cluster.extensions?.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension ?? null,
  };
}

async function identityOf(host: Host, target: Target, ca: string | undefined): Promise<Identity> {
  const { user, token } = target;
  const { folder, exec, 'auth-provider': provider } = user;
  const ready = host.env.POOLWATCH_KUBE_TOKEN?.trim();
  if (ready) {
    const fix = 'Set POOLWATCH_KUBE_TOKEN to a fresh token, or unset it: it outranks the kubeconfig.';
    return { bearer: ready, credential: { name: 'the token in POOLWATCH_KUBE_TOKEN', fix } };
  }
  const stated = (what: string) => ({
    name: `the ${what} of the context "${target.name}"`,
    fix: `Sign in again to get a new ${what}, and put it in ${user.file ?? 'the kubeconfig'}.`,
  });
  const cert = await pem(
    'client certificate',
    folder,
    user['client-certificate-data'],
    user['client-certificate'],
  );
  const key = await pem('client key', folder, user['client-key-data'], user['client-key']);
  if (user.tokenFile) {
    const bearer = await readTextFile(resolve(folder, user.tokenFile), "The kubeconfig's token file").catch(
      (error: unknown) => {
        if (user.token) return user.token;
        throw error;
      },
    );
    const credential = { name: `the token in ${user.tokenFile}`, fix: 'Put a fresh token in that file.' };
    return { cert, key, bearer, credential, expires: host.clock.now().wall + TOKEN_FILE_SECONDS };
  }
  if (user.token) return { cert, key, bearer: user.token, credential: stated('token') };
  if (token && (exec || provider || !cert)) {
    const fix = "Ask the cluster's administrator to let that account in, or use a context that works.";
    return { token, credential: { name: "the cloud's sign-in", fix } };
  }
  const stored = provider?.config ?? {};
  if (provider?.name === 'oidc') {
    const issuerCa = await pem(
      "OIDC issuer's CA",
      '',
      stored['idp-certificate-authority-data'],
      stored['idp-certificate-authority'],
    );
    return { cert, key, ...(await oidcCredential(host, user, issuerCa)), credential: stated('OIDC token') };
  }
  // As in kubectl, a plugin does not run for a user who has a credential already.
  if (!exec || cert || user.username) {
    const bearer = stored['id-token'] ?? stored['access-token'];
    const what = bearer ? 'token' : user.username ? 'password' : 'client certificate';
    return { cert, key, bearer, credential: bearer || user.username || cert ? stated(what) : ANONYMOUS };
  }
  const issued = await runExecPlugin(host, { plugin: exec, folder, cluster: clusterInfoOf(target, ca) });
  return {
    cert: issued.clientCertificateData ?? undefined,
    key: issued.clientKeyData ?? undefined,
    bearer: issued.token,
    expires: Date.parse(issued.expirationTimestamp ?? '') / 1000 || undefined,
    credential: {
      name: `the credential that ${exec.command} gave`,
      fix: `Sign in again with the tool behind ${exec.command}, as an account that the cluster lets in.`,
    },
  };
}

function impersonationOf(user: Target['user']): Headers {
  const extra = Object.entries(user['as-user-extra'] ?? {}).map(([key, values]): [string, string[]] => [
    `extra-${encodeURIComponent(key).replaceAll('(', '%28').replaceAll(')', '%29')}`,
    values,
  ]);
  const all: [string, Text[]][] = [
    ['user', [user.as]],
    ['uid', [user['as-uid']]],
    ['group', user['as-groups'] ?? []],
    ...extra,
  ];
  const headers: Headers = {};
  for (const [name, values] of all) {
    // Node sends a header's characters as Latin-1, and Kubernetes reads UTF-8.
    const sent = values.flatMap((value) => (value ? Buffer.from(value).toString('latin1') : []));
    if (sent.length > 0) headers[`impersonate-${name}`] = sent;
  }
  return headers;
}

export async function connectionTo(host: Host, target: Target): Promise<Connection> {
  const { cluster, user } = target;
  const server = serverOf(target);
  const ca = await pem(
    'CA',
    cluster.folder,
    cluster['certificate-authority-data'],
    cluster['certificate-authority'],
  );
  const tls = {
    ca,
    serverName: cluster['tls-server-name'] ?? undefined,
    skipVerify: cluster['insecure-skip-tls-verify'] ?? false,
  };
  const route = { server, tls, proxyUrl: cluster['proxy-url'] ?? undefined };
  const headers = impersonationOf(user);
  // No credential crosses a network in the clear.
  if (server.startsWith('http:') && (route.proxyUrl || !isLoopback(new URL(server))))
    return { ...route, headers, credential: ANONYMOUS };

  const { cert, key, bearer, ...rest } = await identityOf(host, target, ca);
  if (bearer) headers.authorization = `Bearer ${bearer.trim()}`;
  else if (user.username) {
    headers.authorization = `Basic ${Buffer.from(`${user.username}:${user.password ?? ''}`).toString('base64')}`;
  }
  return { ...route, tls: { ...tls, cert, key }, headers, ...rest };
}
