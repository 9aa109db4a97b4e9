import { z } from 'zod';
import { hasKind, messageOf, PoolwatchError, signInError } from '../../core/errors';
import type { TokenSource } from '../../core/pools/kubernetes';
import { withTimeout } from '../../core/time/waiting';
import type { Host } from '../../network/host';
import { readText } from '../../network/transport';
import { endpointOverride } from '../endpoint';
import { complaintOf, runProgram } from '../program';
import { perHost } from '../provider-host';
import { valueOf } from '../settings';
import { TokenCache, tokenFromVariable } from '../token-cache';
import { ENDPOINT, GCLOUD_PATH, VARIABLES } from './settings';
import type { Identity, SignIn } from './sign-in';

const TOKEN_VARIABLE = VARIABLES.token;
/** gcloud takes its token from the first of these that is set, whoever is logged in. */
const GCLOUD_OVERRIDES = [
  'CLOUDSDK_AUTH_ACCESS_TOKEN',
  'CLOUDSDK_AUTH_ACCESS_TOKEN_FILE',
  'CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE',
];
const METADATA_SECONDS = 10;
const KEY_FILE_SECONDS = 60;

const configHelper = z.object({
  credential: z.object({ access_token: z.string().min(1), token_expiry: z.string().nullish() }),
  configuration: z
    .object({
      properties: z.object({ core: z.object({ account: z.string(), project: z.string() }).partial() }),
    })
    .optional()
    .catch(undefined),
});

const metadataToken = z.object({ access_token: z.string().min(1), expires_in: z.number() });

export function googleEndpoint(host: Host): string | undefined {
  return endpointOverride(host, ENDPOINT);
}

/** No error of the parser is passed on, since it would quote the token. */
function tokenAnswer<T>(schema: z.ZodType<T>, text: string, failure: Error): T {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    throw failure;
  }
}

async function fromGcloud(host: Host, renew: boolean): Promise<SignIn> {
  const env = {
    CLOUDSDK_CORE_DISABLE_PROMPTS: '1',
    CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK: 'true',
    // Left alone, gcloud probes for a metadata server itself.
    ...(host.settings().managedIdentity ? {} : { CLOUDSDK_CORE_CHECK_GCE_METADATA: 'false' }),
  };
  const args = ['config', 'config-helper', '--format=json', ...(renew ? ['--force-auth-refresh'] : [])];
  const result = await runProgram(
    host,
    { name: 'gcloud', path: valueOf(host.settings(), GCLOUD_PATH), env },
    args,
  );
  // There gcloud's own account is the machine's, which it cannot see with its probe off.
  const onVm = host.settings().managedIdentity
    ? ''
    : " On a Google VM or in Cloud Shell, allow the machine's own account with --managed-identity (in the editor, poolwatch.managedIdentity).";
  if (result === null) {
    const fix = `Install gcloud and run "gcloud auth login", or set GOOGLE_APPLICATION_CREDENTIALS or ${TOKEN_VARIABLE}.${onVm}`;
    throw signInError('Not signed in to Google Cloud.', fix, { signedOut: true });
  }
  const override = GCLOUD_OVERRIDES.find((name) => host.env[name]);
  const login = override
    ? `Renew ${override}, or unset it: it outranks gcloud's account.`
    : 'Run "gcloud auth login".';
  if (result.status !== 0) {
    const complaint = complaintOf(result);
    const signedOut = /not currently have an active account/i.test(complaint);
    const fix = signedOut ? `${login}${onVm}` : login;
    throw new PoolwatchError('sign-in', `gcloud gave no token. ${fix} It said: ${complaint}`, {
      fix,
      signedOut,
    });
  }
  const { credential, configuration } = tokenAnswer(
    configHelper,
    result.stdout,
    signInError('gcloud printed no token.', `${login} Update gcloud if that does not help.`),
  );
  const { account, project } = configuration?.properties.core ?? {};
  return {
    value: credential.access_token,
    expiresAt: Date.parse(credential.token_expiry ?? '') / 1000 || undefined,
    identity: { source: override ?? 'gcloud', fix: login, account: override ? undefined : account, project },
  };
}

function within<T>(host: Host, seconds: number, who: string, work: (signal: AbortSignal) => Promise<T>) {
  const timeoutError = () =>
    new PoolwatchError('unreachable', `${who} did not answer within ${seconds} s. Check the network.`);
  return withTimeout(host.clock, { seconds, timeoutError }, work);
}

async function fromMetadataServer(host: Host): Promise<SignIn> {
  const server = host.env.GCE_METADATA_HOST ?? 'metadata.google.internal';
  const url = `http://${server}/computeMetadata/v1/instance/service-accounts/default/token`;
  const text = await within(host, METADATA_SECONDS, 'It', async (signal) =>
    readText(await host.transport({ method: 'GET', url, headers: { 'metadata-flavor': 'Google' }, signal })),
  );
  const token = tokenAnswer(metadataToken, text, new Error('Attach a service account to this machine.'));
  return {
    value: token.access_token,
    expiresAt: host.clock.now().wall + token.expires_in,
    identity: {
      source: 'the metadata server',
      fix: "Check this machine's service account and its access scopes.",
    },
  };
}

async function signIn(host: Host, renew: boolean): Promise<SignIn> {
  const keyFile = host.env.GOOGLE_APPLICATION_CREDENTIALS?.trim();
  if (keyFile) {
    const { fromKeyFile } = await import('./key-file');
    return within(host, KEY_FILE_SECONDS, "Google's token service", (signal) =>
      fromKeyFile(host, keyFile, { endpoint: googleEndpoint(host), signal }),
    );
  }
  try {
    return await fromGcloud(host, renew);
  } catch (error) {
    if (!hasKind(error, 'sign-in') || !host.settings().managedIdentity) throw error;
    return fromMetadataServer(host).catch((cause: unknown) => {
      const message = `The metadata server gave no token. ${messageOf(cause)} ${error.message}`;
      throw new PoolwatchError('sign-in', message, { fix: error.fix, signedOut: error.signedOut });
    });
  }
}

/** One token serves Google's APIs and the clusters' Kubernetes APIs. */
export class GoogleCredentials {
  /** Of the last token that was fetched. */
  identity: Identity = {
    source: TOKEN_VARIABLE,
    fix: `Set ${TOKEN_VARIABLE} to a fresh token, or unset it: it outranks every other sign-in.`,
  };
  private readonly cache: TokenCache;

  constructor(private readonly host: Host) {
    this.cache = new TokenCache(host.clock);
  }

  readonly token: TokenSource = async ({ renew = false } = {}) => {
    const fetch = async () => {
      const found = await signIn(this.host, renew);
      this.identity = found.identity;
      return found;
    };
    return tokenFromVariable(this.host.env, TOKEN_VARIABLE) ?? this.cache.get('google', fetch, { renew });
  };

  async describe(): Promise<string> {
    await this.token();
    const { account, source } = this.identity;
    return account ? `${account}, from ${source}.` : `A token from ${source}.`;
  }

  /** Replaces a token that was rejected, unless another call already has. False if there is no other. */
  async renew(rejected: string): Promise<boolean> {
    return (await this.token()) !== rejected || (await this.token({ renew: true })) !== rejected;
  }
}

export const credentialsOf = perHost((host: Host) => new GoogleCredentials(host));
