import type { Token } from '../token-cache';

/** What is known of a token besides itself. */
export interface Identity {
  source: string;
  /** What to do when Google rejects it. */
  fix: string;
  account?: string;
  project?: string;
  /** The project that a user's calls are counted against. */
  quotaProject?: string;
}

export type SignIn = Token & { identity: Identity };
