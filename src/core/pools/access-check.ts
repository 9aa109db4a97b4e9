import { hasKind, PoolwatchError, type ErrorKind } from '../errors';
import type { Check } from './provider';

export type Fixes = Partial<Record<ErrorKind, string>>;

export const NETWORK_FIX = 'Check the network, VPN and proxy.';

const USUAL_FIXES: Fixes = {
  unreachable: NETWORK_FIX,
  'no-answer': NETWORK_FIX,
  throttled: 'Wait a minute, then check again.',
  forbidden: 'Ask for the missing right, or use an account that has it.',
  'not-found': "Check the cluster's reference, and that the account signed in can see it.",
};

/** An expected failure as a check, with the error's own fix or else the one for its kind. A defect is thrown on. */
export function failedCheck(name: string, error: unknown, fixes: Fixes = {}): Check {
  if (!(error instanceof PoolwatchError)) throw error;
  const fix = error.fix ?? fixes[error.kind] ?? USUAL_FIXES[error.kind];
  if (fix === undefined) return { name, status: 'failed', detail: error.message };
  const detail = error.message.replace(fix, '').replace(/ {2,}/g, ' ').trim();
  return { name, status: 'failed', detail, fix };
}

/**
 * The checks of a sign-in and of the first call made with it. Holding a token proves nothing, so the sign-in passes
 * only once the service has taken it, and only then is it `accepted`.
 */
export async function checkSignIn(
  signIn: { name: string; describe: () => Promise<string> },
  api: { name: string; reach: () => Promise<Omit<Check, 'name'>>; fixes: Fixes },
): Promise<{ checks: Check[]; accepted: boolean }> {
  const { name } = signIn;
  let who: string;
  try {
    who = await signIn.describe();
  } catch (error) {
    return { checks: [failedCheck(name, error, api.fixes)], accepted: false };
  }
  const passed: Check = { name, status: 'ok', detail: who };
  try {
    return { checks: [passed, { name: api.name, ...(await api.reach()) }], accepted: true };
  } catch (error) {
    const failed = failedCheck(api.name, error, api.fixes);
    if (hasKind(error, 'sign-in'))
      return { checks: [{ ...failed, name, detail: `${who} ${failed.detail}` }], accepted: false };
    if (hasKind(error, 'forbidden', 'not-found')) return { checks: [passed, failed], accepted: true };
    const untried: Check = { name, status: 'warning', detail: `${who} Whether it works is not known.` };
    return { checks: [untried, failed], accepted: false };
  }
}
