import { PoolwatchError, signInError, type ErrorKind } from '../../core/errors';
import { retryAfterSeconds } from '../../network/transport';
import { isFields } from '../fields';

const THROTTLED = /Throttl|TooManyRequests|RequestLimitExceeded/;
const SIGN_IN =
  /ExpiredToken|RequestExpired|UnrecognizedClient|InvalidClientTokenId|Signature|AuthFailure|MissingAuthenticationToken/;
/** Some gateways give these under the code for a missing right. */
const SIGN_IN_MESSAGE = /security token included in the request is (expired|invalid)|^Signature /i;

function kindOf(status: number, code: string, message: string): ErrorKind {
  if (status === 429 || THROTTLED.test(code)) return 'throttled';
  if (status >= 500 || status === 408) return 'no-answer';
  if (status === 401 || SIGN_IN.test(code) || SIGN_IN_MESSAGE.test(message)) return 'sign-in';
  if (status === 403 || /AccessDenied|UnauthorizedOperation/.test(code)) return 'forbidden';
  if (status === 404) return code ? 'not-found' : 'no-answer';
  return status === 409 && !/already exists/i.test(message) ? 'busy' : 'refused';
}

/** JSON services name the code in a header or in `__type`; XML ones in `Error`, which EC2 wraps in `Errors`. */
export function errorOf(
  status: number,
  headers: Record<string, string>,
  body: unknown,
  signInFix: string,
): PoolwatchError {
  let fields = isFields(body) ? body : {};
  for (const key of ['Errors', 'Error']) if (isFields(fields[key])) fields = fields[key];
  const text = (...values: unknown[]) => values.find((value) => typeof value === 'string') ?? '';
  const code = text(headers['x-amzn-errortype'], fields.__type, fields.Code).replace(/^[^:]*#|:.*$/g, '');
  const said = text(fields.message, fields.Message);
  const kind = kindOf(status, code, said);
  // A complaint about a signature goes on to quote the request, with its session token.
  const [first = ''] = said.split('\n');
  const message = first.slice(0, 1000).replace(/(?<=[^.])$/, '.') || `AWS answered with status ${status}.`;
  if (kind === 'sign-in') {
    // AWS answers a skewed clock as it does a bad key.
    const fix = /^Signature (expired|not yet)/i.test(said) ? "Set this machine's clock right." : signInFix;
    return signInError(`AWS rejected the sign-in: ${message}`, fix, { code: code || undefined });
  }
  return new PoolwatchError(kind, message, {
    code: code || undefined,
    retryAfterSeconds: retryAfterSeconds(headers),
  });
}

/** For a read that can be done without. */
export function orNull(error: unknown): null {
  if (error instanceof PoolwatchError) return null;
  throw error;
}
