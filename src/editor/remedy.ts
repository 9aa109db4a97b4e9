import { hasKind } from '../app/errors';
import type { Offers } from './notify';

/** The command that can help with a failure to get in. Signing in mends only what the editor's own account can. */
export function remedyFor(error: unknown): 'signIn' | 'doctor' | undefined {
  if (!hasKind(error, 'sign-in', 'forbidden', 'unreachable')) return undefined;
  return error.hostCanSignIn ? 'signIn' : 'doctor';
}

/** A notification's button for that command. */
export function offersFor(error: unknown): Offers {
  const remedy = remedyFor(error);
  return remedy ? { [remedy === 'signIn' ? 'Sign In' : 'Check Access']: [remedy] } : {};
}
