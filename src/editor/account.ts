import * as vscode from 'vscode';
import { invalid, messageOf, PoolwatchError, signInError } from '../app/errors';
import type { Settings } from '../core/settings';
import { sameName } from '../present/format';
import { ACCOUNT, type HostAccount, type Tenant } from '../app/providers';
import type { Preferences } from './preferences';

/** The first editor whose sign-in takes a claims challenge. */
const ANSWERS_CHALLENGES = '1.105';

/** Tokens from one of the editor's own accounts. Only `signIn` ever prompts. */
export class EditorAccount implements HostAccount {
  /** By tenant: the claims that the cloud last asked for. */
  private readonly challenges = new Map<string | undefined, string>();

  constructor(
    private readonly preferences: Preferences,
    private readonly settings: () => Settings,
  ) {}

  get kind(): NonNullable<typeof ACCOUNT> {
    if (!ACCOUNT) throw invalid("No provider signs in with one of the editor's accounts.");
    return ACCOUNT;
  }

  tenants(): Promise<Tenant[]> {
    return Promise.resolve(this.preferences.get('tenants'));
  }

  tenantOf(scopeId: string): string | undefined {
    const known = [this.preferences.get('chosen'), this.preferences.get('found')].flatMap(
      (scopes) => scopes[this.kind.provider] ?? [],
    );
    return known.find(({ id }) => sameName(id, scopeId))?.tenant ?? this.preferences.get('tenants')[0]?.id;
  }

  async token(scope: string, tenant: string | undefined): Promise<string> {
    const account = this.preferences.get('account') ?? undefined;
    const session = await this.session(scope, tenant, { silent: true, account }).catch(() => undefined);
    if (session) return session.accessToken;
    const name = this.preferences.get('tenants').find(({ id }) => id === tenant)?.name ?? tenant;
    throw signInError(
      `Your ${this.kind.name} sign-in${name === undefined ? '' : ` to ${name}`} has expired or is missing.`,
      `Run "Poolwatch: Sign In to ${this.kind.cloud}".`,
      { hostCanSignIn: true },
    );
  }

  challenged(tenant: string | undefined, claims: string): boolean {
    if (vscode.version.localeCompare(ANSWERS_CHALLENGES, 'en', { numeric: true }) < 0) return false;
    this.challenges.set(tenant, claims);
    return true;
  }

  /** With no account, the user chooses one or signs in to another. */
  async signIn(scope: string, tenant?: string, account?: vscode.AuthenticationSessionAccountInformation) {
    this.checkEnvironment();
    const claims = this.challenges.get(tenant);
    this.challenges.delete(tenant);
    try {
      const session = await this.session(
        scope,
        tenant,
        {
          createIfNone: true,
          clearSessionPreference: !account,
          account,
        },
        claims,
      );
      if (session) return session;
    } catch (error) {
      if (!/cancel|did not consent/i.test(messageOf(error))) {
        throw new PoolwatchError(
          'sign-in',
          `The ${this.kind.name} sign-in failed: ${messageOf(error)} You can run "${this.kind.fallback.login}" instead, then refresh the Clusters view.`,
        );
      }
    }
    throw new vscode.CancellationError();
  }

  private checkEnvironment(): void {
    const { needs } = this.kind.issuer(this.settings());
    if (needs && vscode.workspace.getConfiguration().get(needs.setting) !== needs.value)
      throw invalid(`To sign in to this cloud, set ${needs.setting} to "${needs.value}" in your settings.`);
  }

  private async session(
    scope: string,
    tenant: string | undefined,
    options: vscode.AuthenticationGetSessionOptions,
    claims?: string,
  ) {
    const scopes = tenant === undefined ? [scope] : [scope, `VSCODE_TENANT:${tenant}`];
    const challenge = {
      wwwAuthenticate: `Bearer error="insufficient_claims", claims="${claims ?? ''}"`,
      fallbackScopes: scopes,
    };
    // The types are those of the oldest editor supported, which takes scopes only.
    const request = claims === undefined ? scopes : (challenge as unknown as string[]);
    return vscode.authentication.getSession(this.kind.issuer(this.settings()).id, request, options);
  }
}
