import { z } from 'zod';
import { PoolwatchError, signInError } from '../../core/errors';
import type { Host } from '../../network/host';
import { complaintOf, runProgram } from '../program';
import { valueOf } from '../settings';
import type { Token } from '../token-cache';
import { parseJson } from './http-client';
import { AZ_PATH } from './settings';

/** `az` is not installed, or has no account at all. */
const NOBODY = { code: 'NotSignedIn', signedOut: true, hostCanSignIn: true };

const tokenSchema = z.object({
  accessToken: z.string().regex(/^[\x21-\x7e]+$/),
  expires_on: z.coerce.number().optional(),
  expiresOn: z.string().nullish(),
});

const accountsSchema = z.array(
  z.object({
    id: z.string(),
    name: z.string(),
    tenantId: z.string(),
    state: z.string().nullish(),
    user: z.object({ name: z.string() }).nullish(),
  }),
);

export type AzAccount = z.infer<typeof accountsSchema>[number];

function runAz(host: Host, args: string[]) {
  return runProgram(host, { name: 'az', path: valueOf(host.settings(), AZ_PATH) }, [
    ...args,
    '--output',
    'json',
  ]);
}

/** The subscriptions of every tenant that `az` is signed in to, from its own files. Empty if it cannot say. */
export async function azAccounts(host: Host): Promise<AzAccount[]> {
  const result = await runAz(host, ['account', 'list']);
  const accounts = accountsSchema.safeParse(parseJson(result?.stdout ?? '')).data ?? [];
  // A tenant with no subscription is listed as one, under the tenant's id.
  return accounts.filter(({ id, tenantId }) => id !== tenantId);
}

export async function azToken(host: Host, scope: string, subscription: string | undefined): Promise<Token> {
  const resource = scope.replace(/\/\.default$/, '');
  const account = subscription === undefined ? [] : ['--subscription', subscription];
  const result = await runAz(host, ['account', 'get-access-token', '--resource', resource, ...account]);
  if (!result) {
    const fix = 'Install the Azure CLI and run "az login", or sign in from the editor.';
    throw signInError('Nobody is signed in to Azure, and az is not installed.', fix, NOBODY);
  }
  if (result.status !== 0) {
    const complaint = complaintOf(result);
    if (/az login.* to set ?up account/i.test(complaint))
      throw signInError('Nobody is signed in to Azure.', 'Run "az login".', NOBODY);
    const fix = 'Run "az login" again.';
    throw new PoolwatchError('sign-in', `az gave no token. ${fix} It said: ${complaint}`, { fix });
  }
  const token = tokenSchema.safeParse(parseJson(result.stdout)).data;
  if (!token)
    throw signInError('az printed something other than a token.', 'Update it, then run "az login".');
  // Before version 2.54 there is only `expiresOn`, in local time.
  const expiresAt = token.expires_on ?? Date.parse(token.expiresOn ?? '') / 1000;
  return { value: token.accessToken, expiresAt: Number.isFinite(expiresAt) ? expiresAt : undefined };
}
