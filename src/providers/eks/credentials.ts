import { join } from 'node:path';
import { Readable } from 'node:stream';
import { parseKnownFiles } from '@smithy/shared-ini-file-loader';
import type { AwsCredentialIdentity, HttpRequest } from '@smithy/types';
import { hasKind, invalid, messageOf, signInError } from '../../core/errors';
import { withTimeout } from '../../core/time/waiting';
import type { Host } from '../../network/host';
import { endpointOverride } from '../endpoint';
import { perHost } from '../provider-host';
import { valueOf } from '../settings';
import { TokenCache, tokenFromVariable } from '../token-cache';
import { ENDPOINT, PROFILE, VARIABLES } from './settings';

export interface SignIn {
  keys: AwsCredentialIdentity;
  source: string;
  /** What to do when AWS rejects the keys. */
  fix: string;
}

interface SdkSource extends Omit<SignIn, 'keys'> {
  /** It is the last resort, so its failure means that nothing is set up. */
  signedOut?: boolean;
  load: (signal: AbortSignal) => Promise<AwsCredentialIdentity>;
}

type Profiles = Awaited<ReturnType<typeof parseKnownFiles>>;

const SIGN_IN_SECONDS = 60;
const HOW_TO_SIGN_IN =
  'Run "aws configure" or "aws sso login", or set AWS_PROFILE. On an AWS machine, pass --managed-identity (in the editor, poolwatch.managedIdentity).';

/** How the keys that a profile starts from are renewed. */
function profileFix(profiles: Profiles, name: string, seen: string[] = []): string {
  const profile = profiles[name] ?? {};
  const { source_profile: parent, role_arn: role } = profile;
  if (role && parent !== undefined && parent !== name && !seen.includes(parent))
    return `${profileFix(profiles, parent, [...seen, name])} It must be allowed to assume ${role}.`;
  if (profile.sso_session || profile.sso_start_url) return `Run "aws sso login --profile ${name}".`;
  if (profile.login_session) return `Run "aws login --profile ${name}".`;
  if (profile.aws_access_key_id) return `Give it valid keys with "aws configure --profile ${name}".`;
  return `Check what the profile "${name}" takes its keys from, or choose another.`;
}

/** Whether the profile, or one that it assumes a role from, takes its keys from the machine or its container. */
function usesMetadata(profiles: Profiles, name: string, seen: string[] = []): boolean {
  const { credential_source: source, source_profile: parent } = profiles[name] ?? {};
  if (source !== undefined && source !== 'Environment') return true;
  return parent !== undefined && !seen.includes(parent) && usesMetadata(profiles, parent, [...seen, name]);
}

/** Finds keys in the AWS CLI's order. The SDK's default chain is not used for that, since it ends at the metadata service. */
export class AwsCredentials {
  private readonly cache: TokenCache;

  constructor(private readonly host: Host) {
    this.cache = new TokenCache(host.clock);
  }

  /** The profile that was asked for by name. */
  get profile(): string | undefined {
    const { env } = this.host;
    return this.chosenProfile || env.AWS_PROFILE || env.AWS_DEFAULT_PROFILE || undefined;
  }

  /** An emulator's token stands in for every other credential, and for the user's AWS configuration. */
  get readyToken(): string | undefined {
    return tokenFromVariable(this.host.env, VARIABLES.token);
  }

  async region(): Promise<string | undefined> {
    const { env } = this.host;
    if (this.readyToken) return undefined;
    return (
      env.AWS_REGION || env.AWS_DEFAULT_REGION || (await this.profiles())[this.profile ?? 'default']?.region
    );
  }

  /** `region` is where a role is assumed, if the profile names none. */
  async get(region: string, options?: { renew?: boolean }): Promise<SignIn> {
    const find = async () => {
      const found = await this.find(region);
      const expiry = found.keys.expiration?.getTime();
      const { accessKeyId, secretAccessKey, sessionToken } = found.keys;
      const value = JSON.stringify({ ...found, keys: { accessKeyId, secretAccessKey, sessionToken } });
      return { value, expiresAt: expiry && expiry / 1000 };
    };
    return JSON.parse(await this.cache.get(this.profile ?? '', find, options)) as SignIn;
  }

  async describe(): Promise<string> {
    return `Keys from ${(await this.get((await this.region()) ?? 'us-east-1')).source}.`;
  }

  private get chosenProfile(): string {
    return valueOf(this.host.settings(), PROFILE).trim();
  }

  private get files() {
    const { env } = this.host;
    const home = env.HOME || env.USERPROFILE;
    return {
      configFilepath: env.AWS_CONFIG_FILE || (home && join(home, '.aws', 'config')),
      filepath: env.AWS_SHARED_CREDENTIALS_FILE || (home && join(home, '.aws', 'credentials')),
      ignoreCache: true,
    };
  }

  private profiles(): Promise<Profiles> {
    return parseKnownFiles(this.files);
  }

  private async find(region: string): Promise<SignIn> {
    const { host, readyToken } = this;
    const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = host.env;
    if (readyToken) {
      if (!endpointOverride(host, ENDPOINT))
        throw invalid(`${VARIABLES.token} is for an emulator. Unset it, or set ${VARIABLES.endpoint} too.`);
      const keys = { accessKeyId: 'POOLWATCH', secretAccessKey: 'none', sessionToken: readyToken };
      const fix = `Set ${VARIABLES.token} to a fresh token, or unset it: it outranks every other sign-in.`;
      return { keys, source: VARIABLES.token, fix };
    }
    if (accessKeyId && secretAccessKey && !this.chosenProfile) {
      const sessionToken = host.env.AWS_SESSION_TOKEN?.trim() || undefined;
      const keys = { accessKeyId: accessKeyId.trim(), secretAccessKey: secretAccessKey.trim(), sessionToken };
      const fix =
        'Renew AWS_ACCESS_KEY_ID, its secret and any session token, or unset them: they outrank every profile.';
      return { keys, source: 'AWS_ACCESS_KEY_ID', fix };
    }
    const { source, fix, signedOut, load } = await this.sdkSource(region);
    const timeoutError = () =>
      signInError(`The AWS sign-in took over ${SIGN_IN_SECONDS} s.`, fix, { signedOut });
    try {
      return {
        keys: await withTimeout(host.clock, { seconds: SIGN_IN_SECONDS, timeoutError }, load),
        source,
        fix,
      };
    } catch (error) {
      if (hasKind(error, 'sign-in', 'invalid', 'unreachable')) throw error;
      throw signInError(`The AWS sign-in failed: ${messageOf(error).replace(/\.?$/, '.')}`, fix, {
        signedOut,
      });
    }
  }

  private async sdkSource(region: string): Promise<SdkSource> {
    const { env } = this.host;
    const { managedIdentity } = this.host.settings();
    // The notice is about releases of the SDK that are later than the bundled one.
    process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
    const options = (signal: AbortSignal) => ({
      parentClientConfig: { region },
      clientConfig: {
        // `auto`, which a profile may ask for, would question the metadata service.
        defaultsMode: 'standard' as const,
        endpoint: endpointOverride(this.host, ENDPOINT),
        requestHandler: { handle: (request: HttpRequest) => this.carry(request, signal) },
      },
    });
    const { AWS_WEB_IDENTITY_TOKEN_FILE: webIdentityTokenFile, AWS_ROLE_ARN: roleArn } = env;
    if (webIdentityTokenFile && roleArn && !this.chosenProfile) {
      const { fromTokenFile } = await import('@aws-sdk/credential-provider-web-identity');
      return {
        source: 'AWS_WEB_IDENTITY_TOKEN_FILE',
        fix: 'Check AWS_WEB_IDENTITY_TOKEN_FILE and AWS_ROLE_ARN, or unset them: they outrank every profile.',
        load: (signal) => fromTokenFile({ ...options(signal), webIdentityTokenFile, roleArn })(),
      };
    }
    const profiles = await this.profiles();
    const profile = this.profile ?? 'default';
    if (this.profile && !profiles[profile])
      throw signInError(
        `There is no AWS profile "${profile}".`,
        'Choose one that "aws configure list-profiles" shows.',
      );
    const signsIn = /^(aws_access_key_id|role_arn|credential_|sso_|login_session)/;
    if (Object.keys(profiles[profile] ?? {}).some((key) => signsIn.test(key))) {
      if (!managedIdentity && usesMetadata(profiles, profile))
        throw signInError(
          `The AWS profile "${profile}" uses this machine's identity.`,
          'Allow that with --managed-identity (in the editor, poolwatch.managedIdentity), or choose another profile.',
        );
      const { fromIni } = await import('@aws-sdk/credential-provider-ini');
      return {
        source: `profile ${profile}`,
        fix: profileFix(profiles, profile),
        load: (signal) => fromIni({ ...options(signal), ...this.files, profile })(),
      };
    }
    if (!managedIdentity) throw signInError('Not signed in to AWS.', HOW_TO_SIGN_IN, { signedOut: true });
    const { defaultProvider } = await import('@aws-sdk/credential-provider-node');
    return {
      source: "this machine's identity",
      fix: 'Attach a role to this machine, or set AWS_PROFILE.',
      signedOut: true,
      load: (signal) => defaultProvider({ ...options(signal), ...this.files })(),
    };
  }

  /** The SDK's calls to STS and IAM Identity Center take the same proxy and CAs as ours. */
  private async carry(request: HttpRequest, signal: AbortSignal) {
    const { method, protocol, hostname, port, path, headers } = request;
    const query = new URLSearchParams(request.query as Record<string, string>).toString();
    const url = `${protocol}//${hostname}${port ? `:${port}` : ''}${path}${query && `?${query}`}`;
    const body = request.body ? Buffer.from(request.body as string).toString() : undefined;
    const answer = await this.host.transport({ method, url, headers, body, signal });
    return {
      response: { statusCode: answer.status, headers: answer.headers, body: Readable.from(answer.body) },
    };
  }
}

export const credentialsOf = perHost((host: Host) => new AwsCredentials(host));
