import { z } from 'zod';
import type { Caller } from '../../core/calls/caller';
import { hasKind, PoolwatchError } from '../../core/errors';
import type { Check } from '../../core/pools/provider';
import { listOf } from '../../core/text';
import type { Arm } from './arm';
import { cloudOf } from './clouds';
import { ifServed } from './errors';
import { parseJson } from './http-client';
import type { Place } from './references';

/** Something that Poolwatch does, with the rights that it takes and a built-in role that has them. */
export interface Need {
  name: string;
  actions: string[];
  role: string;
  /** Nothing works without it. */
  essential?: boolean;
}

const patterns = z.array(z.string()).nullish();
const permissionSchema = z.object({ actions: patterns, notActions: patterns });
const claimsSchema = z.record(z.string(), z.unknown());

function covers(patternList: string[] | null | undefined, action: string): boolean {
  return (patternList ?? []).some((pattern) => {
    const source = pattern.replace(/[^\w*]/g, '\\$&').replace(/\*+/g, '.*');
    return new RegExp(`^${source}$`, 'i').test(action);
  });
}

/** For display only: the token is not verified. */
function holderOf(token: string): string | undefined {
  const claims = claimsSchema.safeParse(
    parseJson(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString()),
  ).data;
  const [name, tenant] = [claims?.upn ?? claims?.unique_name ?? claims?.appid, claims?.tid];
  if (typeof name !== 'string') return undefined;
  return typeof tenant === 'string' ? `${name} in tenant ${tenant}` : name;
}

async function rightsChecks(arm: Arm, calls: Caller, place: Place, needs: Need[]): Promise<Check[]> {
  const url = `${place.path}/providers/Microsoft.Authorization/permissions?api-version=2022-04-01`;
  const request = { url, subscription: place.subscription, subject: `your rights on ${place.name}` };
  const permissions = await ifServed(arm.list(calls, request, permissionSchema));
  if (!permissions)
    throw new PoolwatchError('refused', `Azure does not say which rights you have on ${place.name}.`);
  const granted = (action: string) =>
    permissions.some(({ actions, notActions }) => covers(actions, action) && !covers(notActions, action));
  return needs.map(({ name, actions, role, essential }) => {
    const missing = actions.filter((action) => !granted(action));
    if (missing.length === 0) return { name, status: 'ok', detail: 'Allowed.' };
    return {
      name,
      status: essential ? 'failed' : 'warning',
      detail: `Missing ${listOf(missing)}.`,
      fix: `Ask for the role "${role}" on ${place.name}.`,
    };
  });
}

/** Who is signed in, whether `reach` succeeds, and which needs lack a right. A check that fails is a result. */
export async function examine(
  arm: Arm,
  calls: Caller,
  place: Place,
  needs: Need[],
  reach: () => Promise<Check>,
): Promise<Check[]> {
  const checks: Check[] = [];
  const attempt = async (failure: Omit<Check, 'detail'>, run: () => Promise<Check | Check[]>) => {
    try {
      checks.push(...[await run()].flat());
      return null;
    } catch (error) {
      if (!(error instanceof PoolwatchError)) throw error;
      checks.push({ ...failure, detail: error.message });
      return error;
    }
  };
  const name = 'Azure sign-in';
  const signInError = await attempt(
    { name, status: 'failed', fix: 'Sign in from the editor, or run "az login".' },
    async () => {
      const signIn = await arm.credentials.signIn();
      const holder = holderOf(await signIn.token(cloudOf(arm.host).scope, place));
      return { name, status: 'ok', detail: `${holder ? `${holder}, through` : 'Through'} ${signIn.name}.` };
    },
  );
  if (signInError) return checks;
  const reachError = await attempt({ name: 'Azure API', status: 'failed' }, reach);
  if (reachError && !hasKind(reachError, 'forbidden')) return checks;
  const fix = 'Check your roles under Access control in the Azure portal.';
  await attempt({ name: 'Azure rights', status: 'warning', fix }, () =>
    rightsChecks(arm, calls, place, needs),
  );
  return checks;
}
