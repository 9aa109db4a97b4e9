import { messageOf, PoolwatchError } from '../core/errors';
import { CONNECT_SECONDS } from './limits';
import { errorCodeOf } from './text-file';

/** The code of an error about the server's certificate. */
export const CERTIFICATE_REJECTED = 'CertificateRejected';

export interface Destination {
  url: URL;
  proxy: URL | null;
}

function unreachable(code: string, message: string): PoolwatchError {
  return new PoolwatchError('unreachable', message, { code });
}

function nameOf({ url, proxy }: Destination): string {
  return proxy ? `${url.host} through the proxy ${proxy.host}` : url.host;
}

function certificateRemedy(code: string): string {
  if (code.includes('ALTNAME')) return "Check the server's address, or the kubeconfig's tls-server-name.";
  if (/EXPIRED|NOT_YET_VALID/.test(code)) return "Check this machine's date, and the server's certificate.";
  return "Name its CA in NODE_EXTRA_CA_CERTS or the extra CA files, or in a cluster's kubeconfig.";
}

/** For an error that came before the request could be written. */
export function connectFailure(error: unknown, to: Destination): PoolwatchError {
  const code = errorCodeOf(error);
  const firstHop = to.proxy ? `the proxy ${to.proxy.host}` : to.url.host;
  if (code === 'ENOTFOUND' || code === 'EAI_AGAIN') {
    const message = `The name of ${firstHop} could not be resolved. Check the address, and the VPN if it is private.`;
    return unreachable('NameNotResolved', message);
  }
  if (code === 'ECONNREFUSED') {
    const message = `The connection to ${firstHop} was refused. Check the address, and that it is running.`;
    return unreachable('ConnectionRefused', message);
  }
  if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(code)) {
    const message = `The certificate of ${nameOf(to)} is not trusted (${code}). ${certificateRemedy(code)}`;
    return unreachable(CERTIFICATE_REJECTED, message);
  }
  if (code === 'EPROTO' || /^ERR_(O?SSL|TLS)/.test(code)) {
    const message = `No TLS connection to ${nameOf(to)} could be made (${code}). Check the port, and any client certificate and key.`;
    return unreachable('TlsFailed', message);
  }
  const message = `No connection to ${nameOf(to)} could be made (${code || messageOf(error)}). Check the network, VPN or proxy.`;
  return unreachable('Unreachable', message);
}

export function connectTimeout(to: Destination): PoolwatchError {
  const message = `No connection to ${nameOf(to)} was made within ${CONNECT_SECONDS} s. Check the network, VPN, proxy and any allowed IP ranges.`;
  return unreachable('ConnectTimeout', message);
}

export function tunnelRefusal(status: number, { url, proxy }: Destination): PoolwatchError {
  const subject = proxy ? `The proxy ${proxy.host}` : 'The proxy';
  if (status === 407) {
    const message = `${subject} wants a user name and password (407). Give them in its address, as http://USER:PASSWORD@HOST:PORT.`;
    return unreachable('ProxySignInRequired', message);
  }
  const message = `${subject} would not connect to ${url.host} (${status}). Check its rules and credentials, or add the host to NO_PROXY.`;
  return unreachable('ProxyRefused', message);
}

/** For an error that came once the request may have left. */
export function brokenExchange(error: unknown, to: Destination): PoolwatchError {
  const message = `The connection to ${nameOf(to)} broke before the answer was complete (${errorCodeOf(error) || messageOf(error)}). Check the network, VPN or proxy.`;
  return new PoolwatchError('no-answer', message, { code: 'ConnectionLost' });
}
