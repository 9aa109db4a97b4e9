import { z } from 'zod';
import { PoolwatchError, type ErrorKind, type Problem } from '../../core/errors';
import { retryAfterSeconds } from '../../network/transport';
import { isFields } from '../fields';
import { challengeOf, MFA_CLAIMS } from './claims';

const MESSAGE_LIMIT = 700;
const text = z.string().nullish().catch(null);
const detailSchema = z.object({ code: text, message: text });
const faultSchema = detailSchema.extend({ details: z.array(detailSchema).nullish().catch(null) });

const QUOTA = /quota/i;
const BUSY_CODES =
  /^(OperationNotAllowed|Conflict\w*|\w*InProgress|\w*OperationPreempted\w*|RetryableError)$/;
const AT_WORK = '(Creating|Updating|Upgrading|Scaling|Starting|Stopping|Migrating|Cancell?ing)';
/** The same code refuses for good, in words such as "scaling is not allowed", so only a state counts. */
const BUSY_WORDS = [
  /in[ -]?progress|(pending|ongoing|another)[ -](\w+ ){0,4}operation|non-terminal/i,
  /wait (for|until) [^.]{1,80} (finish|complete)/i,
  new RegExp(`${AT_WORK}\\W{1,2}(provisioning ?)?state|state( is| of)?\\W{1,3}${AT_WORK}`, 'i'),
  new RegExp(`\\bis (currently |still )?(${AT_WORK}|being (created|updated|upgraded|scaled))`, 'i'),
];
/** Azure's own code for a change without MFA, which it also gives to other refusals. */
export const DISALLOWED = 'RequestDisallowedByAzure';

/** What to do about a refusal or a failed operation, by the words in its code and message. */
const REMEDIES: [RegExp, string][] = [
  [QUOTA, 'Request more quota for this size and region, or ask for fewer nodes.'],
  [/TooManyRequests|Status=429/i, 'Azure was throttled on its own calls to Compute: wait, then ask again.'],
  [/Overconstrained|AllocationFailed|SkuNotAvailable/i, 'Try another size or zone.'],
  [/PodDrainFailure|Drain.*(fail|timeout)|disruption ?budget/i, 'Let the pods be evicted, then ask again.'],
  [/ScopeLocked/, 'Ask an owner to lift the resource lock.'],
  [/RequestDisallowedBy(Policy|Azure)/, 'Change the request to meet that policy, or ask for an exemption.'],
];

function sentence(words: string): string {
  const line = words.replace(/\s+/g, ' ').trim();
  if (line.length > MESSAGE_LIMIT) return `${line.slice(0, MESSAGE_LIMIT)}…`;
  return line === '' || /[.!?]$/.test(line) ? line : `${line}.`;
}

/** AKS's errors are flat, while Resource Manager and Compute wrap theirs in `error`. */
function parseFault(body: unknown) {
  return faultSchema.safeParse(isFields(body) ? (body.error ?? body) : body).data;
}

function messagesOf(body: unknown): string[] {
  const fault = parseFault(body);
  return [fault, ...(fault?.details ?? [])].map((part) => part?.message ?? '');
}

export function faultOf(body: unknown, fallbackCode: string): Problem {
  const messages = new Set(messagesOf(body).map(sentence));
  return { code: parseFault(body)?.code || fallbackCode, message: sentence([...messages].join(' ')) };
}

export function withRemedy({ code, message }: Problem): Problem {
  const remedy = REMEDIES.find(([words]) => words.test(`${code} ${message}`))?.[1];
  return {
    code,
    message: [message || `Azure gave no reason beyond ${code}.`, remedy].filter(Boolean).join(' '),
  };
}

export interface Refusal {
  status: number;
  headers: Record<string, string>;
  body: unknown;
}

export interface Attempt {
  /** What was asked about, as in "the cluster prod". */
  subject: string;
  /** The request carried `If-None-Match: *`. */
  creates: boolean;
  signInRemedy: string;
  /** The token is that of the host's own account. */
  hostCanSignIn?: boolean;
  /** How to get a token with these claims. */
  challengeRemedy: (claims: string) => string;
}

export function mfaMessage(subject: string): string {
  return `Azure requires multi-factor authentication to change ${subject}, and this sign-in was made without it.`;
}

function missingRight(message: string, subject: string): string | undefined {
  // A linked failure first names the right that is held.
  const action =
    /not have \w+ to perform action(?:\(s\))? '([^']+)'/.exec(message)?.[1] ??
    /action '([^']+)'/.exec(message)?.[1];
  if (!action) return undefined;
  const linked = /linked scope\(s\) ?'([^']+)'/.exec(message)?.[1];
  const polling = /\/locations\/operation/i.test(action) ? `the resource group of ${subject}` : undefined;
  return `You lack the right ${action} on ${linked ?? polling ?? subject}. Ask for a role that grants it.`;
}

function explain(
  { status, headers, body }: Refusal,
  fault: Problem,
  { subject, creates, signInRemedy, challengeRemedy }: Attempt,
): [kind: ErrorKind, cause: string, fix?: string] {
  const { code, message } = fault;
  const claims = status === 401 ? challengeOf(headers['www-authenticate']) : undefined;
  if (
    (code === DISALLOWED && status === 401) ||
    (code.includes('Disallowed') && /\bMFA\b|multi-?factor/i.test(message))
  )
    return ['sign-in', mfaMessage(subject), challengeRemedy(claims ?? MFA_CLAIMS)];
  if (claims)
    return ['sign-in', "Your organisation's access policy asks for a new sign-in.", challengeRemedy(claims)];
  if (status === 401) {
    const cause = code.endsWith('Tenant')
      ? `is for another tenant than ${subject}`
      : 'has expired or is not valid';
    return ['sign-in', `The Azure sign-in ${cause}.`, signInRemedy];
  }
  if (status === 403 && !/Policy|Disallowed/.test(code) && !QUOTA.test(code)) {
    const denied = `Azure denied access to ${subject}, so ask for a role on it. ${message}`;
    return ['forbidden', missingRight(messagesOf(body).join(' '), subject) ?? denied];
  }
  if (status === 404) {
    const holder = {
      SubscriptionNotFound: 'the subscription of ',
      ResourceGroupNotFound: 'the resource group of ',
    }[code];
    return [
      'not-found',
      `Azure cannot find ${holder ?? ''}${subject}. Check the name, and that you are signed in to its tenant.`,
    ];
  }
  if (status === 412 && creates)
    return ['invalid', `Someone else has just created ${subject}. Choose another name.`];
  if (status === 412 || code === 'EtagMismatch')
    return ['stale', `Something else changed ${subject} after it was read. Ask again.`];
  if (status === 429) return ['throttled', `Azure is throttling requests, so wait and ask again. ${message}`];
  if (status === 408 || status >= 500)
    return ['no-answer', `Azure failed to answer (HTTP ${status}). ${message}`];
  if (status < 400)
    return [
      'refused',
      'Azure answered with a redirect, which is never followed. Check the endpoint and the proxy.',
    ];
  if (
    BUSY_CODES.test(code) &&
    BUSY_WORDS.some((words) => words.test(`${code} ${message}`)) &&
    !QUOTA.test(message)
  ) {
    return ['busy', `Another operation is in the way, so wait for it to end. ${message}`];
  }
  return ['refused', withRemedy(fault).message];
}

export function errorOf(refusal: Refusal, attempt: Attempt): PoolwatchError {
  const { status, headers, body } = refusal;
  const fault = faultOf(body, `Http${status}`);
  const [kind, cause, fix] = explain(refusal, fault, attempt);
  return new PoolwatchError(kind, `${cause} ${fix ?? ''}`.trim(), {
    fix,
    hostCanSignIn: kind === 'sign-in' && attempt.hostCanSignIn,
    code: fault.code,
    retryAfterSeconds: retryAfterSeconds(headers),
  });
}

/** For an endpoint that an operation can do without: null where it is not served or not allowed. */
export async function ifServed<T>(read: Promise<T>): Promise<T | null> {
  try {
    return await read;
  } catch (error) {
    if (!(error instanceof PoolwatchError)) throw error;
    if (
      ['not-found', 'forbidden', 'refused'].includes(error.kind) ||
      /^(Http501|NotImplemented)$/.test(error.code)
    )
      return null;
    throw error;
  }
}

/** Turns a missing resource into null. */
export function nullIfMissing(error: unknown): null {
  if (error instanceof PoolwatchError && error.kind === 'not-found') return null;
  throw error;
}
