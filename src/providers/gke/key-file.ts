import {
  ExternalAccountAuthorizedUserClient,
  ExternalAccountClient,
  gaxios,
  Impersonated,
  JWT,
  UserRefreshClient,
  type AuthClient,
} from 'google-auth-library';
import { z } from 'zod';
import { hasKind, messageOf, PoolwatchError, signInError } from '../../core/errors';
import type { Host } from '../../network/host';
import { errorCodeOf, readTextFile } from '../../network/text-file';
import { readText } from '../../network/transport';
import type { SignIn } from './sign-in';

const SOURCE = 'GOOGLE_APPLICATION_CREDENTIALS';
/** With the e-mail scope, Kubernetes knows the account by its address, as role bindings name it. */
const SCOPES = [
  'https://www.googleapis.com/auth/cloud-platform',
  'https://www.googleapis.com/auth/userinfo.email',
];

const keySchema = z.looseObject({
  type: z.string(),
  client_email: z.string().optional(),
  project_id: z.string().optional(),
  quota_project_id: z.string().optional(),
  service_account_impersonation_url: z.string().optional(),
  delegates: z.array(z.string()).optional(),
});
type Key = z.infer<typeof keySchema>;

interface Route {
  endpoint: string | undefined;
  signal: AbortSignal;
}

async function readKey(path: string): Promise<Key> {
  const unusable = (why: string) =>
    signInError(`${SOURCE} ${why}.`, "Point it at a credential's JSON file, or unset it.");
  // The value is not shown, since people put the key itself there.
  const text = await readTextFile(path, 'The key').catch((error: unknown) => {
    throw unusable(`names no file that can be read (${errorCodeOf(error)})`);
  });
  try {
    return keySchema.parse(JSON.parse(text));
  } catch {
    throw unusable(`names ${path}, which is not a Google credential`);
  }
}

/** The auth library's HTTP, through the host's proxy and CAs. */
function transporterOver(host: Host, { endpoint, signal }: Route): gaxios.Gaxios {
  const fetchImplementation: typeof fetch = async (target, init) => {
    const request = new Request(target, { method: init?.method, headers: init?.headers, body: init?.body });
    const { hostname, pathname, search } = new URL(request.url);
    const url = endpoint && hostname.endsWith('.googleapis.com') ? endpoint + pathname + search : request.url;
    const sent = new Map<string, string>();
    request.headers.forEach((value, name) => sent.set(name, value));
    const response = await host.transport({
      method: request.method,
      url,
      headers: Object.fromEntries(sent),
      body: (await request.text()) || undefined,
      signal,
    });
    const headers = { 'content-type': response.headers['content-type'] ?? 'application/json' };
    return new Response(await readText(response), { status: response.status, headers });
  };
  return new gaxios.Gaxios({ fetchImplementation, retryConfig: { shouldRetry: () => false } });
}

function clientFor(key: Key, transporter: gaxios.Gaxios): AuthClient {
  if (key.type === 'service_account' || key.type === 'authorized_user') {
    const client =
      key.type === 'service_account'
        ? new JWT({ scopes: SCOPES, transporter })
        : new UserRefreshClient({ transporter });
    client.fromJSON(key);
    return client;
  }
  if (key.type === 'impersonated_service_account') {
    return new Impersonated({
      sourceClient: clientFor(keySchema.parse(key.source_credentials), transporter),
      targetPrincipal: impersonated(key),
      targetScopes: SCOPES,
      delegates: key.delegates,
      transporter,
    });
  }
  const options = { ...key, scopes: SCOPES, transporter } as never;
  if (key.type === 'external_account_authorized_user')
    return new ExternalAccountAuthorizedUserClient(options);
  const client = ExternalAccountClient.fromJSON(options);
  if (!client) throw new Error(`its type, ${JSON.stringify(key.type)}, is not one of Google's`);
  // The library gives its token exchange a transporter of its own, which would miss the proxy.
  (client as unknown as { stsCredential: { transporter: unknown } }).stsCredential.transporter = transporter;
  return client;
}

function impersonated(key: Key): string | undefined {
  return /([^/]+):generateAccessToken$/.exec(key.service_account_impersonation_url ?? '')?.[1];
}

/** A token for the service account, user or federated identity in the file. No other source is tried. */
export async function fromKeyFile(host: Host, path: string, route: Route): Promise<SignIn> {
  const key = await readKey(path);
  const fix = `Renew the credential in ${path}, or unset ${SOURCE}: it outranks gcloud.`;
  try {
    const client = clientFor(key, transporterOver(host, route));
    const { token } = await client.getAccessToken();
    if (!token) throw new Error('no token came back');
    const expiry = client.credentials.expiry_date;
    const account = impersonated(key) ?? key.client_email;
    return {
      value: token,
      expiresAt: expiry ? expiry / 1000 : undefined,
      identity: { source: SOURCE, fix, account, project: key.project_id, quotaProject: key.quota_project_id },
    };
  } catch (error) {
    // The library's error holds the request, key and all, so only its message is kept.
    const cause = error instanceof Error ? error.cause : undefined;
    if (hasKind(cause, 'unreachable', 'no-answer')) throw new PoolwatchError('unreachable', cause.message);
    throw signInError(`${SOURCE} gave no token (${messageOf(error).slice(0, 300)}).`, fix);
  }
}
