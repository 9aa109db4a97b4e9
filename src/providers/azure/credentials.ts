import { hasKind } from '../../core/errors';
import type { Host } from '../../network/host';
import { perHost, type ProviderHost } from '../provider-host';
import { TokenCache, tokenFromVariable } from '../token-cache';
import { azAccounts, azToken, type AzAccount } from './az';
import { azLoginAdvice } from './claims';
import { VARIABLES } from './settings';

export const TOKEN_VARIABLE = VARIABLES.token;

/** Whom a token is for: a subscription's tenant, a named tenant, or with neither the default one. */
export interface Audience {
  subscription?: string;
  tenant?: string;
}

/** Where tokens come from. The first that is set up is the only one asked. */
export interface SignIn {
  id: 'variable' | 'account' | 'principal' | 'az';
  name: string;
  /** What to do when Azure rejects its token. */
  remedy: string;
  /** What to do when Azure wants a token with further claims. */
  challengeRemedy(scope: string, tenant: string | undefined, claims: string): string;
  token(scope: string, audience: Audience, options?: { renew?: boolean }): Promise<string>;
}

function namesPrincipal({ env }: Host): boolean {
  const proof =
    env.AZURE_CLIENT_SECRET || env.AZURE_CLIENT_CERTIFICATE_PATH || env.AZURE_FEDERATED_TOKEN_FILE;
  return Boolean(env.AZURE_TENANT_ID && env.AZURE_CLIENT_ID && proof);
}

export class Credentials {
  private readonly cache: TokenCache;
  /** By subscription: its tenant and user. Those that share both share a token, which spares runs of `az`. */
  private readonly azLogins = new Map<string, string>();

  constructor(private readonly host: ProviderHost) {
    this.cache = new TokenCache(host.clock);
  }

  async signIn(): Promise<SignIn> {
    const { host, cache } = this;
    const ready = tokenFromVariable(host.env, TOKEN_VARIABLE);
    if (ready !== undefined) {
      const renew = `Set ${TOKEN_VARIABLE} to a fresh token`;
      return {
        id: 'variable',
        name: TOKEN_VARIABLE,
        remedy: `${renew}, or unset it: it outranks every other sign-in.`,
        challengeRemedy: (...challenge) => `${azLoginAdvice(...challenge)} ${renew}.`,
        token: () => Promise.resolve(ready),
      };
    }
    const account = host.account;
    if (account && (await account.tenants()).length > 0) {
      return {
        id: 'account',
        name: "the editor's Microsoft account",
        remedy: 'Run "Poolwatch: Sign In to Azure".',
        challengeRemedy: (scope, tenant, claims) =>
          account.challenged?.(tenant, claims)
            ? 'Run "Poolwatch: Sign In to Azure", which will ask for it.'
            : `${azLoginAdvice(scope, tenant, claims)} Then run "Poolwatch: Sign In to Azure" and choose no tenant, or update the editor.`,
        // The editor keeps and refreshes its own tokens, and one kept here would outlive signing out.
        token: (scope, { subscription = '', tenant }) =>
          account.token(scope, tenant ?? account.tenantOf(subscription)),
      };
    }
    if (namesPrincipal(host)) {
      return {
        id: 'principal',
        name: 'the service principal in AZURE_CLIENT_ID',
        remedy: 'Check AZURE_TENANT_ID and AZURE_CLIENT_ID.',
        challengeRemedy: () => 'Ask your administrator which access policy applies to the service principal.',
        token: (scope, _audience, options) =>
          cache.get(
            `principal ${scope}`,
            async () => (await import('./identity')).principalToken(host, scope),
            options,
          ),
      };
    }
    return {
      id: 'az',
      name: host.settings().managedIdentity ? 'az, or else the managed identity' : 'az',
      remedy: 'Run "az login".',
      challengeRemedy: azLoginAdvice,
      token: (scope, { subscription }, options) => {
        const key = subscription?.toLowerCase() ?? '';
        const fetch = () => this.machineToken(scope, subscription);
        return cache.get(`az ${this.azLogins.get(key) ?? key} ${scope}`, fetch, options);
      },
    };
  }

  async azAccounts(): Promise<AzAccount[]> {
    const accounts = await azAccounts(this.host);
    for (const { id, tenantId, user } of accounts)
      this.azLogins.set(id.toLowerCase(), `${tenantId}/${user?.name ?? ''}`);
    return accounts;
  }

  /** An expired `az` sign-in is reported, never replaced by another identity. */
  private async machineToken(scope: string, subscription: string | undefined) {
    try {
      return await azToken(this.host, scope, subscription);
    } catch (error) {
      const nobody = hasKind(error, 'sign-in') && error.signedOut;
      if (!nobody || !this.host.settings().managedIdentity) throw error;
      return (await import('./identity')).managedIdentityToken(this.host, scope);
    }
  }
}

/** AKS and scale sets share one set of tokens. */
export const credentialsOf = perHost((host: ProviderHost) => new Credentials(host));
