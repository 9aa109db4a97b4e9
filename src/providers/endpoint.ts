import { invalid } from '../core/errors';
import type { Fixes } from '../core/pools/access-check';
import type { Host } from '../network/host';
import { valueOf, type ProviderSetting } from './settings';

/** The origin that takes a cloud's calls in place of its public API: the variable's, else the setting's. */
export function endpointOverride(host: Host, setting: ProviderSetting<string>): string | undefined {
  const variable = setting.selectsService?.overriddenBy ?? '';
  const fromVariable = host.env[variable]?.trim();
  const text = fromVariable || valueOf(host.settings(), setting).trim();
  if (!text) return undefined;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol === 'https:' && url.href === `${url.origin}/`) return url.origin;
  // The value is not shown, since a mistaken one may hold a password.
  throw invalid(
    `${fromVariable ? variable : 'The endpoint setting'} must be https://host:port, with nothing after it.`,
  );
}

/** For a cloud that does not answer while its calls are redirected: the network is then not the first suspect. */
export function endpointFixes(host: Host, setting: ProviderSetting<string>): Fixes {
  const origin = endpointOverride(host, setting);
  if (origin === undefined) return {};
  const variable = setting.selectsService?.overriddenBy ?? '';
  const source = host.env[variable]?.trim() ? variable : `The setting poolwatch.${setting.name}`;
  const fix = `${source} sends the calls to ${origin}. Check that it answers there, or unset it.`;
  return { unreachable: fix, 'no-answer': fix };
}

export function isOnOrigin(url: string, origin: string): boolean {
  return URL.canParse(url) && new URL(url).origin === origin;
}
