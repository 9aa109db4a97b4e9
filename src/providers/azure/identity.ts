import type { TokenCredential } from '@azure/core-auth';
import {
  ClientCertificateCredential,
  ClientSecretCredential,
  ManagedIdentityCredential,
  WorkloadIdentityCredential,
} from '@azure/identity';
import { messageOf, PoolwatchError } from '../../core/errors';
import { withTimeout } from '../../core/time/waiting';
import type { Host } from '../../network/host';
import type { Token } from '../token-cache';
import { cloudOf } from './clouds';
import { httpClientOver } from './http-client';

const TIMEOUT_SECONDS = 30;

function optionsOf(host: Host) {
  const authority = host.env.AZURE_AUTHORITY_HOST?.trim() || cloudOf(host).authority;
  return {
    httpClient: httpClientOver(host.transport),
    authorityHost: authority.includes('://') ? authority : `https://${authority}`,
    disableInstanceDiscovery: true,
    retryOptions: { maxRetries: 0 },
  };
}

function principalOf(host: Host): TokenCredential {
  const { AZURE_TENANT_ID: tenantId = '', AZURE_CLIENT_ID: clientId = '', ...env } = host.env;
  const options = optionsOf(host);
  if (env.AZURE_CLIENT_SECRET)
    return new ClientSecretCredential(tenantId, clientId, env.AZURE_CLIENT_SECRET, options);
  if (env.AZURE_CLIENT_CERTIFICATE_PATH) {
    const certificate = {
      certificatePath: env.AZURE_CLIENT_CERTIFICATE_PATH,
      certificatePassword: env.AZURE_CLIENT_CERTIFICATE_PASSWORD,
    };
    return new ClientCertificateCredential(tenantId, clientId, certificate, options);
  }
  return new WorkloadIdentityCredential({
    ...options,
    tenantId,
    clientId,
    tokenFilePath: env.AZURE_FEDERATED_TOKEN_FILE,
  });
}

async function tokenOf(
  host: Host,
  make: () => TokenCredential,
  scope: string,
  { what, ...details }: { what: string; fix: string; signedOut?: boolean },
): Promise<Token> {
  const timeoutError = () => new Error(`No answer came within ${TIMEOUT_SECONDS} s.`);
  try {
    const token = await withTimeout(host.clock, { seconds: TIMEOUT_SECONDS, timeoutError }, (abortSignal) =>
      make().getToken(scope, { abortSignal }),
    );
    if (!token) throw new Error('The answer held no token.');
    return { value: token.token, expiresAt: token.expiresOnTimestamp / 1000 };
  } catch (error) {
    const secret = host.env.AZURE_CLIENT_SECRET;
    const [first = ''] = messageOf(error).split(/[\r\n]/);
    // The library wraps Entra's own sentence in timestamps and trace ids.
    const line = /AADSTS\d+:.*?(?=(?: -)? (?:Correlation|Trace) ID:|$)/.exec(first)?.[0] ?? first;
    const cause = secret ? line.replaceAll(secret, '…') : line;
    throw new PoolwatchError('sign-in', `${what} ${details.fix} The cause: ${cause.slice(0, 400)}`, details);
  }
}

/** For the service principal or workload identity that the `AZURE_*` variables name. */
export function principalToken(host: Host, scope: string): Promise<Token> {
  const advice = {
    what: 'The service principal could not sign in.',
    fix: 'Check AZURE_TENANT_ID, AZURE_CLIENT_ID and its secret, certificate or token file.',
  };
  return tokenOf(host, () => principalOf(host), scope, advice);
}

export function managedIdentityToken(host: Host, scope: string): Promise<Token> {
  const clientId = host.env.AZURE_CLIENT_ID || undefined;
  const advice = {
    what: "This machine's managed identity gave no token.",
    fix: 'Assign it one, or run "az login".',
    signedOut: true,
  };
  return tokenOf(host, () => new ManagedIdentityCredential({ ...optionsOf(host), clientId }), scope, advice);
}
