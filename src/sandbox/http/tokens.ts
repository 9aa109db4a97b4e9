import type { World } from '../world/world';

export interface TokenOptions {
  token?: string;
  /** A reader may read and watch everything, and fetch a cluster's user credential. */
  role?: 'admin' | 'reader';
  /** Seconds until it expires. */
  expiresIn?: number;
  /** Patterns of what it is refused besides, matched against `METHOD /path`. */
  deny?: string[];
}

export interface Grant {
  token: string;
  role: 'admin' | 'reader';
  expires: number;
  deny: RegExp[];
}

export class Tokens {
  private readonly grants = new Map<string, Grant>();

  constructor(private readonly world: World) {}

  /** Adds a token, or changes what an existing one may do. */
  add({
    token = this.world.hex(32),
    role = 'admin',
    expiresIn = Infinity,
    deny = [],
  }: TokenOptions = {}): string {
    const patterns = deny.map((pattern) => new RegExp(pattern, 'i'));
    this.grants.set(token, { token, role, expires: this.world.now() + expiresIn, deny: patterns });
    return token;
  }

  find(authorization: string | null): Grant | undefined {
    return this.grants.get(/^Bearer (.+)$/i.exec(authorization ?? '')?.[1] ?? '');
  }
}

export function allows(grant: Grant, request: { method: string; path: string; write: boolean }): boolean {
  if (request.write && grant.role === 'reader') return false;
  return !grant.deny.some((pattern) => pattern.test(`${request.method} ${request.path}`));
}
