import { z } from 'zod';
import { PoolwatchError, signInError, type ErrorKind } from '../../core/errors';

const reasons = z.array(z.object({ reason: z.string().optional() })).catch([]);
const envelope = z.object({
  error: z.object({ message: z.string(), status: z.string().optional(), details: reasons, errors: reasons }),
});

const ANOTHER_OPERATION =
  /incompatible operation|operation \S+ is currently|wait and try again|concurrent operations|is currently being/i;
const OUT_OF_QUOTA = /insufficient .{0,40}quota|quota '?[A-Z0-9_]+'? exceeded|GCE_QUOTA_EXCEEDED/i;
const RATE_LIMITED = /^(RATE_LIMIT_EXCEEDED|(user)?RateLimitExceeded)$/i;
export const API_DISABLED = /^(SERVICE_DISABLED|accessNotConfigured)$/;
const LONGEST_MESSAGE = 1000;

type Reading = [kind: ErrorKind, remedy?: string, code?: string];

/** The status alone says little: "busy" is a 400 or a 429, and a stale fingerprint is the same 400. */
function read(status: number, code: string, message: string): Reading {
  // An endpoint that does not serve a call will not serve it at the next try either.
  if (status === 501) return ['refused', 'Check the GKE endpoint that you set.'];
  // 499 is Google's CANCELLED: the call was cut short, perhaps after it had its effect.
  if (status >= 500 || status === 408 || status === 499) return ['no-answer'];
  if (code === 'CLUSTER_ALREADY_HAS_OPERATION' || ANOTHER_OPERATION.test(message)) return ['busy'];
  if (status === 412 || code === 'ABORTED' || /fingerprint mismatch/i.test(message)) return ['stale'];
  if (OUT_OF_QUOTA.test(message))
    return ['refused', 'Ask for more quota, or for fewer or smaller machines.', 'GCE_QUOTA_EXCEEDED'];
  if (status === 429 || RATE_LIMITED.test(code)) return ['throttled'];
  if (API_DISABLED.test(code)) return ['forbidden'];
  if (status === 403)
    return ['forbidden', "Ask the project's owner for that right; doctor lists what is missing."];
  if (status === 404) return ['not-found', 'Check the project, the location and the name.'];
  return ['refused'];
}

export function sentence(text: string): string {
  const short = text.trim().slice(0, LONGEST_MESSAGE);
  return /[.!?]$/.test(short) ? short : `${short}.`;
}

/** An answer other than success, from any of Google's APIs or from a proxy in front of them. */
export function errorOf(
  status: number,
  body: unknown,
  { retryAfterSeconds, signInFix }: { retryAfterSeconds?: number; signInFix: string },
): PoolwatchError {
  const error = envelope.safeParse(body).data?.error;
  const reasonIn = (list: z.infer<typeof reasons> = []) => list.find(({ reason }) => reason)?.reason;
  const given = reasonIn(error?.details) ?? error?.status ?? reasonIn(error?.errors) ?? `Http${status}`;
  if (status === 401) return signInError('Google Cloud rejected the sign-in.', signInFix, { code: given });
  const said = error?.message ?? `Google Cloud, or a proxy before it, answered with HTTP ${status}.`;
  const [kind, remedy, code = given] = read(status, given, said);
  return new PoolwatchError(kind, [sentence(said), remedy].filter(Boolean).join(' '), {
    code,
    retryAfterSeconds,
  });
}
