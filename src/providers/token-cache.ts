import { invalid } from '../core/errors';
import type { Clock } from '../core/time/clock';

export interface Token {
  value: string;
  /** On this machine's wall clock, in seconds. Absent where the source does not say. */
  expiresAt?: number;
}

const RENEW_EARLY_SECONDS = 120;
const UNKNOWN_LIFE_SECONDS = 300;
/** A source can hand out a token near its end again and again, so even that one is kept for a moment. */
const SHORTEST_KEEP_SECONDS = 10;

interface Entry {
  token: Promise<string>;
  /** Undefined while it is being fetched. */
  keepUntil?: number;
}

/** Keeps tokens in memory until shortly before they expire. Callers that ask at once share one fetch. */
export class TokenCache {
  private readonly entries = new Map<string, Entry>();

  constructor(private readonly clock: Clock) {}

  /** `renew` drops the kept token, after the service rejected it. A failure is never kept. */
  get(key: string, fetch: () => Promise<Token>, { renew = false } = {}): Promise<string> {
    const kept = this.entries.get(key);
    if (kept && (kept.keepUntil === undefined || (!renew && this.clock.now().wall < kept.keepUntil))) {
      return kept.token;
    }
    const entry: Entry = {
      token: fetch().then(
        ({ value, expiresAt }) => {
          const now = this.clock.now().wall;
          const end = expiresAt === undefined ? now + UNKNOWN_LIFE_SECONDS : expiresAt - RENEW_EARLY_SECONDS;
          entry.keepUntil = Math.max(end, now + SHORTEST_KEEP_SECONDS);
          return value;
        },
        (error: unknown) => {
          this.entries.delete(key);
          throw error;
        },
      ),
    };
    this.entries.set(key, entry);
    return entry.token;
  }
}

/** A ready token from a variable, or undefined if it is not set. One that no header could hold is refused unshown. */
export function tokenFromVariable(env: Record<string, string | undefined>, name: string): string | undefined {
  const token = env[name]?.trim().replace(/^Bearer\s+/i, '');
  if (!token) return undefined;
  if (/^[\x21-\x7e]+$/.test(token)) return token;
  throw invalid(`${name} holds spaces or line breaks. Set it to the access token alone.`);
}
