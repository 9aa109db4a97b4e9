/** What callers branch on. The message is for people and is never parsed. */
export type ErrorKind =
  /** Bad input, or a change that a rule forbids. */
  | 'invalid'
  | 'not-found'
  /** No credential, or an expired one. */
  | 'sign-in'
  | 'forbidden'
  /** Another operation is in the way. The request had no effect and may be sent again. */
  | 'busy'
  /** Too many requests. The request had no effect and may be sent again. */
  | 'throttled'
  /** An eTag or fingerprint no longer matches. The request had no effect: read again first. */
  | 'stale'
  /** The service said no, for good. */
  | 'refused'
  /** No connection was made, so the request cannot have arrived. */
  | 'unreachable'
  /** A reset, a timeout, a 5xx or an unreadable answer: the request may have had its effect. */
  | 'no-answer'
  /** The journal cannot be read or written. */
  | 'storage';

export interface ErrorDetails {
  /** The service's own code where it gave one. */
  code?: string;
  retryAfterSeconds?: number;
  /** The remedy alone, where only the thrower knows it, such as which credential to renew. */
  fix?: string;
  /** For `sign-in`: no credential is set up at all, as against one that is rejected or gives no token. */
  signedOut?: boolean;
  /** For `sign-in`: signing in to the host's own account would mend it. */
  hostCanSignIn?: boolean;
  cause?: unknown;
}

/** An expected failure. Its message names the cause and the remedy, and holds no secret. */
export class PoolwatchError extends Error {
  override readonly name = 'PoolwatchError';
  readonly code: string;
  readonly retryAfterSeconds: number | undefined;
  readonly fix: string | undefined;
  readonly signedOut: boolean;
  readonly hostCanSignIn: boolean;

  constructor(
    readonly kind: ErrorKind,
    message: string,
    details: ErrorDetails = {},
  ) {
    super(message, { cause: details.cause });
    this.code = details.code ?? DEFAULT_CODES[kind];
    this.retryAfterSeconds = details.retryAfterSeconds;
    this.fix = details.fix;
    this.signedOut = details.signedOut ?? false;
    this.hostCanSignIn = details.hostCanSignIn ?? false;
  }
}

const DEFAULT_CODES: Record<ErrorKind, string> = {
  invalid: 'InvalidInput',
  'not-found': 'NotFound',
  'sign-in': 'SignInRequired',
  forbidden: 'Forbidden',
  busy: 'Busy',
  throttled: 'Throttled',
  stale: 'Stale',
  refused: 'Refused',
  unreachable: 'Unreachable',
  'no-answer': 'NoAnswer',
  storage: 'StorageFailed',
};

/** An error as it is stored and printed. */
export interface Problem {
  code: string;
  message: string;
}

export function invalid(message: string): PoolwatchError {
  return new PoolwatchError('invalid', message);
}

export function signInError(cause: string, fix: string, details: ErrorDetails = {}): PoolwatchError {
  return new PoolwatchError('sign-in', `${cause} ${fix}`, { ...details, fix });
}

export function hasKind(error: unknown, ...kinds: ErrorKind[]): error is PoolwatchError {
  return error instanceof PoolwatchError && kinds.includes(error.kind);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function problemOf(error: unknown): Problem {
  return { code: error instanceof PoolwatchError ? error.code : 'Unexpected', message: messageOf(error) };
}
