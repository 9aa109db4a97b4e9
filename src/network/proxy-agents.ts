import type { Agent, ClientRequest } from 'node:http';
import { HttpProxyAgent } from 'http-proxy-agent';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { SocksProxyAgent } from 'socks-proxy-agent';
import { CONNECT_SECONDS, POOLING } from './limits';

/** The library would wait for ever on a proxy that accepts the connection and then says nothing. */
class TunnelAgent extends HttpsProxyAgent<string> {
  override async connect(request: ClientRequest, options: Parameters<HttpsProxyAgent<string>['connect']>[1]) {
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), CONNECT_SECONDS * 1000);
    Object.assign(this.connectOpts, { signal: late.signal });
    try {
      return await super.connect(request, options);
    } finally {
      clearTimeout(timer);
    }
  }
}

/** `ca` is for a proxy that is itself reached over TLS. */
export function proxyAgent(proxy: URL, secure: boolean, ca: string | undefined): Agent {
  const { timeout, ...pooling } = POOLING;
  // Behind a SOCKS proxy, names are the proxy's to resolve, as with kubectl: private ones exist only there.
  const agent = proxy.protocol.startsWith('socks')
    ? new SocksProxyAgent(proxy.href.replace(/^socks5:/, 'socks5h:'), pooling)
    : new (secure ? TunnelAgent : HttpProxyAgent)(proxy, { ...pooling, ca });
  Object.assign(agent.options, { timeout });
  // Left unset, the library guesses it from the call stack.
  agent.protocol = secure ? 'https:' : 'http:';
  return agent;
}
