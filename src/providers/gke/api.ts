import type { z } from 'zod';
import type { Bucket, Call, Caller } from '../../core/calls/caller';
import { hasKind, PoolwatchError } from '../../core/errors';
import type { Host } from '../../network/host';
import { readText, retryAfterSeconds } from '../../network/transport';
import { googleEndpoint, type GoogleCredentials } from './credentials';
import { errorOf } from './errors';

/** Google's quotas are per minute; each burst is small enough that it and a minute's calls stay within one. */
const QUOTAS = {
  container: { size: 600, refillPerSecond: 3000 / 60 },
  compute: { size: 300, refillPerSecond: 1500 / 60 },
  cloudresourcemanager: { size: 60, refillPerSecond: 240 / 60 },
} satisfies Record<string, Omit<Bucket, 'key'>>;

const MOST_PAGES = 200;

/** It names a service and a path, never a URL, so nothing in an answer can send the token elsewhere. */
export interface GoogleRequest {
  service: keyof typeof QUOTAS;
  /** Whose quota it spends. */
  project: string;
  method: string;
  path: string;
  body?: string;
}

export interface Answer<T> {
  body: T;
  /** The `Date` header. */
  date: string | null;
}

/** In Google's JSON, null stands for a field that is not set. */
function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text, (_key, value: unknown) => value ?? undefined);
  } catch {
    return undefined;
  }
}

/** Sends requests to Google's APIs through a `Caller`, with the token in hand before each is sent. */
export class GoogleApi {
  constructor(
    private readonly host: Host,
    private readonly credentials: GoogleCredentials,
  ) {}

  /** Those who ask for the same thing while it waits its turn share the answer. */
  async read<T>(calls: Caller, request: GoogleRequest, schema: z.ZodType<T>): Promise<Answer<T>> {
    const shareKey = `gke ${request.service} ${request.path} ${request.body ?? ''}`;
    const call = await this.prepare(request, schema);
    try {
      return await calls.read({ ...call, shareKey, optional: request.service === 'compute' });
    } catch (error) {
      if (!hasKind(error, 'sign-in') || !(await this.credentials.renew(call.token))) throw error;
      return calls.read(await this.prepare(request, schema));
    }
  }

  async pages<T extends { nextPageToken?: string }>(
    calls: Caller,
    request: GoogleRequest,
    schema: z.ZodType<T>,
    onDate?: (date: string | null) => void,
  ): Promise<T[]> {
    const pages: T[] = [];
    for (let path = request.path; pages.length < MOST_PAGES;) {
      const { body, date } = await this.read(calls, { ...request, path }, schema);
      onDate?.(date);
      pages.push(body);
      if (!body.nextPageToken) return pages;
      path = `${request.path}${request.path.includes('?') ? '&' : '?'}pageToken=${encodeURIComponent(body.nextPageToken)}`;
    }
    throw new PoolwatchError(
      'no-answer',
      `A list from Google Cloud had not ended after ${MOST_PAGES} pages.`,
    );
  }

  async write<T>(calls: Caller, request: GoogleRequest, schema: z.ZodType<T>): Promise<Answer<T>> {
    return calls.write(await this.prepare(request, schema));
  }

  private async prepare<T>(
    { service, project, method, path, body }: GoogleRequest,
    schema: z.ZodType<T>,
  ): Promise<Call<Answer<T>> & { token: string }> {
    const url = (googleEndpoint(this.host) ?? `https://${service}.googleapis.com`) + path;
    const token = await this.credentials.token();
    const { quotaProject, fix: signInFix } = this.credentials.identity;
    const headers = {
      ...(body === undefined ? {} : { 'content-type': 'application/json' }),
      ...(quotaProject ? { 'x-goog-user-project': quotaProject } : {}),
      authorization: `Bearer ${token}`,
    };
    const send = async (signal: AbortSignal) => {
      const response = await this.host.transport({ method, url, headers, body, signal });
      const json = jsonIn(await readText(response));
      if (response.status >= 300)
        throw errorOf(response.status, json, {
          retryAfterSeconds: retryAfterSeconds(response.headers),
          signInFix,
        });
      const parsed = schema.safeParse(json);
      if (parsed.success) return { body: parsed.data, date: response.headers.date ?? null };
      const field = parsed.error.issues[0]?.path.join('.');
      throw new PoolwatchError(
        'no-answer',
        `Google Cloud's answer could not be read${field ? ` at ${field}` : ''}. Check for a proxy or a sign-in page in between.`,
        { code: 'UnreadableAnswer' },
      );
    };
    return { token, send, buckets: [{ key: `google-${service}/${project}`, ...QUOTAS[service] }] };
  }
}
