import { z } from 'zod';
import { PoolwatchError, type ErrorKind } from '../core/errors';

/** The code of an error that says a resourceVersion is too old. */
export const EXPIRED = 'Expired';
/** The code of an eviction that a disruption budget does not allow. */
export const BUDGET_BLOCKS = 'DisruptionBudget';

const text = z.string().optional();
const statusSchema = z.object({
  code: z.number().optional(),
  reason: text,
  message: text,
  details: z.object({ causes: z.array(z.object({ reason: text, message: text })).optional() }).nullish(),
});

const KINDS: Record<number, ErrorKind> = {
  401: 'sign-in',
  403: 'forbidden',
  404: 'not-found',
  408: 'no-answer',
  409: 'stale',
  410: 'stale',
  429: 'throttled',
};

export function parseJson(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch {
    return undefined;
  }
}

/** The error for a Status object, from a failed request or from inside a watch. Any other body is not quoted. */
export function statusError(body: unknown, httpStatus?: number, retryAfterSeconds?: number): PoolwatchError {
  const { code, reason, message, details } = statusSchema.safeParse(body).data ?? {};
  const status = httpStatus ?? code ?? 500;
  const kind = KINDS[status] ?? (status >= 500 ? 'no-answer' : 'refused');
  const budget = details?.causes?.find((cause) => cause.reason === BUDGET_BLOCKS);
  const said = (budget?.message ?? message)?.slice(0, 500).replace(/\.?$/, '.');
  let sentence = `Kubernetes answered ${status}${said ? `: ${said}` : '. Check the address, and any proxy on the way.'}`;
  if (status === 401)
    sentence = 'Kubernetes rejected the credentials. Sign in again, or renew the kubeconfig.';
  if (status === 403) sentence += " Ask the cluster's administrator for that right.";
  return new PoolwatchError(kind, sentence, {
    code: status === 410 ? EXPIRED : (budget?.reason ?? (reason || undefined)),
    retryAfterSeconds,
  });
}

export function unreadable(what: string): PoolwatchError {
  const message = `The answer for ${what} is not one of Kubernetes. Check the address, and any proxy on the way.`;
  return new PoolwatchError('no-answer', message, { code: 'UnreadableAnswer' });
}

export function readAs<T>(schema: z.ZodType<T>, value: unknown, what: string): T {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  throw unreadable(what);
}
