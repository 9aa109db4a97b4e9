import type { Caller } from '../../core/calls/caller';
import { PoolwatchError } from '../../core/errors';
import { checkSignIn, failedCheck, type Fixes } from '../../core/pools/access-check';
import type { Check } from '../../core/pools/provider';
import { listOf } from '../../core/text';
import { endpointFixes } from '../endpoint';
import type { ProviderHost } from '../provider-host';
import type { Arm } from './arm';
import { claimsOf } from './claims';
import { cloudOf } from './clouds';
import { credentialsOf, type Audience } from './credentials';
import { ifServed } from './errors';
import { groupPlace, type Place } from './references';
import { grants, listPermissions } from './rights';
import { ENDPOINT } from './settings';

/** Something that Poolwatch does, with the rights that it takes and a built-in role that has them. */
export interface Need {
  name: string;
  actions: string[];
  role: string;
  /** Nothing works without it. */
  essential?: boolean;
  /** A role on the cluster alone does not give it. */
  onGroup?: boolean;
}

function holderOf(token: string): string | undefined {
  const { upn, unique_name, appid, tid } = claimsOf(token);
  const name = upn ?? unique_name ?? appid;
  return name !== undefined && tid !== undefined ? `${name} in tenant ${tid}` : name;
}

export async function describeSignIn(host: ProviderHost, audience: Audience = {}): Promise<string> {
  const signIn = await credentialsOf(host).signIn();
  const holder = holderOf(await signIn.token(cloudOf(host).scope, audience));
  return `${holder ? `${holder}, through` : 'Through'} ${signIn.name}.`;
}

async function rightsChecks(arm: Arm, calls: Caller, place: Place, needs: Need[]): Promise<Check[]> {
  const list = ({ path, subscription, name }: Place) =>
    ifServed(listPermissions(arm, calls, { url: path, subscription, subject: name }));
  const own = await list(place);
  if (!own) throw new PoolwatchError('refused', `Azure does not say which rights you have on ${place.name}.`);
  const group = groupPlace(`vmss:${place.subscription}/${place.group}`);
  // Someone with no role on the group may not even ask.
  const ofGroup = group.path === place.path ? own : ((await list(group)) ?? []);
  return needs.map(({ name, actions, role, essential, onGroup }) => {
    const missing = actions.filter((action) => !grants(onGroup ? ofGroup : own, action));
    if (missing.length === 0) return { name, status: 'ok', detail: 'Allowed.' };
    return {
      name,
      status: essential ? 'failed' : 'warning',
      detail: `Missing ${listOf(missing)}.`,
      fix: `Ask for the role "${role}" on ${onGroup ? `the resource group ${place.group}` : place.name}.`,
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
  const { checks, accepted } = await checkSignIn(
    { name: 'Azure sign-in', describe: () => describeSignIn(arm.host, place) },
    { name: 'Azure API', reach, fixes: endpointFixes(arm.host, ENDPOINT) },
  );
  if (!accepted) return checks;
  const warning =
    (name: string, fixes?: Fixes) =>
    (error: unknown): Check[] => [{ ...failedCheck(name, error, fixes), status: 'warning' }];
  const mfa = await arm
    .checkMfa({ url: place.path, subscription: place.subscription, subject: place.name })
    .then(() => [], warning('Azure multi-factor authentication'));
  const refused = 'Check your roles under Access control in the Azure portal.';
  const rights = await rightsChecks(arm, calls, place, needs).catch(warning('Azure rights', { refused }));
  return [...checks, ...mfa, ...rights];
}
