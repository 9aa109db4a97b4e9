import { hasKind } from '../core/errors';
import { checkSignIn, failedCheck } from '../core/pools/access-check';
import type { Check } from '../core/pools/provider';
import { plural } from '../core/text';
import type { Descriptor } from '../providers/descriptor';
import { endpointFixes } from '../providers/endpoint';
import type { ProviderSetting } from '../providers/settings';
import { PROVIDERS } from '../providers/registry';
import { clustersOf } from './discovery';
import type { WiredServices } from './services';

/** An organisation can have thousands of projects, and a few prove the sign-in. */
const MOST_SCOPES = 8;

/** Scopes may come from local files, so only listing their clusters shows that the cloud takes the sign-in. */
async function listSome(
  services: WiredServices,
  { id, scope }: Descriptor,
  signal?: AbortSignal,
): Promise<Omit<Check, 'name'>> {
  const { noun, whenNone: fix } = 'noun' in scope ? scope : { noun: 'scope', whenNone: undefined };
  const scopes = await (await services.providerById(id)).scopes(services.pacer.caller({ signal }));
  if (scopes.length === 0) return { status: 'warning', detail: `This sign-in sees no ${noun}.`, fix };
  const lists = await Promise.allSettled(
    scopes.slice(0, MOST_SCOPES).map((each) => clustersOf(services, each, signal)),
  );
  const found = lists.flatMap((list) => (list.status === 'fulfilled' ? [list.value] : []));
  const errors = lists.flatMap((list): unknown[] => (list.status === 'rejected' ? [list.reason] : []));
  const rejected = errors.find((error) => hasKind(error, 'sign-in'));
  if (rejected || found.length === 0) throw rejected ?? errors[0];
  const of = found.length < scopes.length ? ` of ${scopes.length}` : '';
  const detail = `${plural(found.flat().length, 'cluster')} in ${plural(found.length, noun)}${of}.`;
  if (errors.length === 0) return { status: 'ok', detail };
  const failed = failedCheck('', errors[0]);
  return { status: 'warning', detail: `${detail} ${failed.detail}`, fix: failed.fix };
}

async function checksOf(
  services: WiredServices,
  provider: Descriptor,
  signal?: AbortSignal,
): Promise<Check[]> {
  const { signIn, settings, variables } = provider;
  if (!signIn) return [];
  const host = services.providerHost;
  const name = `${signIn.cloud} sign-in`;
  try {
    const who = await signIn.describe(host);
    const endpoint = settings.find(
      (setting): setting is ProviderSetting<string> =>
        setting.selectsService?.overriddenBy === variables.endpoint,
    );
    const { checks } = await checkSignIn(
      { name, describe: () => Promise.resolve(who) },
      {
        name: `${provider.name} clusters`,
        reach: () => listSome(services, provider, signal),
        fixes: endpoint ? endpointFixes(host, endpoint) : {},
      },
    );
    return checks;
  } catch (error) {
    const failed = failedCheck(name, error);
    // Few people use every cloud.
    return [hasKind(error, 'sign-in') && error.signedOut ? { ...failed, status: 'warning' } : failed];
  }
}

/** For each cloud: which credential is in use, whether the cloud takes it, and what it sees. */
export async function cloudChecks(services: WiredServices, signal?: AbortSignal): Promise<Check[]> {
  return (await Promise.all(PROVIDERS.map((provider) => checksOf(services, provider, signal)))).flat();
}
