import http from 'node:http';
import https from 'node:https';
import { urlToHttpOptions } from 'node:url';
import { invalid, PoolwatchError } from '../core/errors';
import { exchange } from './exchange';
import { connectFailure, type Destination } from './failures';
import { POOLING } from './limits';
import { routeOf, type NetworkHost } from './proxy-route';
import { errorCodeOf } from './text-file';
import type { HttpRequest, Transport } from './transport';
import { trustedCas } from './trust';

function parseUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : null;
  if (url?.protocol === 'https:' || url?.protocol === 'http:') return url;
  throw invalid(`"${text.split('?')[0] ?? ''}" is not a web address. Write it like https://HOST:PORT.`);
}

async function newAgent({ url, proxy }: Destination, ca: string | undefined): Promise<http.Agent> {
  const secure = url.protocol === 'https:';
  if (proxy) return (await import('./proxy-agents')).proxyAgent(proxy, secure, ca);
  return secure ? new https.Agent(POOLING) : new http.Agent(POOLING);
}

/** The editor may swap the agent for its own, so everything about TLS goes on the request. */
function optionsOf({ method, headers, body, tls = {} }: HttpRequest, url: URL, ca: string | undefined) {
  const options: https.RequestOptions = {
    ...urlToHttpOptions(url),
    method,
    // A later header replaces an earlier one of the same name, whatever its case.
    headers: {
      ...headers,
      'accept-encoding': headers['accept-encoding'] === 'identity' ? 'identity' : 'gzip',
      ...(body === undefined ? {} : { 'content-length': Buffer.byteLength(body) }),
    },
    defaultPort: url.protocol === 'https:' ? 443 : 80,
  };
  if (tls.ca ?? ca) options.ca = tls.ca ?? ca;
  if (tls.cert) Object.assign(options, { cert: tls.cert, key: tls.key });
  if (tls.serverName) options.servername = tls.serverName;
  if (tls.skipVerify) options.rejectUnauthorized = false;
  return options;
}

/**
 * VS Code patches `request` to apply the system's proxy, its sign-in and its certificates, which is welcome
 * except where the route is `fixed`, since it would then drop a kubeconfig's proxy. The class is not patched.
 */
function start(options: https.RequestOptions, fixed: boolean, to: Destination): http.ClientRequest {
  try {
    if (fixed) return new http.ClientRequest(options);
    return (to.url.protocol === 'https:' ? https : http).request(options);
  } catch (error) {
    if (errorCodeOf(error) !== 'ERR_INVALID_CHAR') throw connectFailure(error, to);
    throw new PoolwatchError('sign-in', 'The token holds a line break or a stray character. Copy it again.');
  }
}

export function createTransport(host: NetworkHost): Transport {
  const extraCas = trustedCas(host);
  const agents = new Map<string, { agent: Promise<http.Agent>; ca: string | undefined }>();

  function agentFor(to: Destination, ca: string | undefined): Promise<http.Agent> {
    const key = `${to.url.origin} ${to.proxy?.href ?? ''}`;
    const known = agents.get(key);
    const entry = known && known.ca === ca ? known : { agent: newAgent(to, ca), ca };
    agents.set(key, entry);
    return entry.agent;
  }

  return async (request) => {
    const url = parseUrl(request.url);
    const { proxy, exempt } = routeOf(host, url, request.proxyUrl);
    const to = { url, proxy };
    const ca = await extraCas();
    const agent = await agentFor(to, ca);
    request.signal?.throwIfAborted();
    if (request.newConnection) {
      for (const socket of Object.values(agent.freeSockets).flat()) socket?.destroy();
    }
    const fixed = Boolean(request.proxyUrl) || (exempt && request.tls?.ca !== undefined);
    return exchange(start({ ...optionsOf(request, url, ca), agent }, fixed, to), request, to);
  };
}
