import { setMaxListeners } from 'node:events';
import { z } from 'zod';
import { hasKind, PoolwatchError, signInError } from '../core/errors';
import type { Clock, Instant } from '../core/time/clock';
import { untilAborted, withTimeout } from '../core/time/waiting';
import { CERTIFICATE_REJECTED } from '../network/failures';
import type { Host } from '../network/host';
import { readText, retryAfterSeconds, type HttpResponse } from '../network/transport';
import type { Credentials } from './access/credentials';
import { parseJson, readAs, statusError } from './status';

const ANSWER_SECONDS = 30;
/** Real nodes weigh up to 20 KB, and a page is parsed in one go. */
const PAGE_SIZE = 100;

export interface KubeRequest {
  path: string;
  query?: Record<string, string>;
  /** A PATCH is a JSON merge patch. */
  method?: 'POST' | 'PATCH';
  body?: unknown;
  signal?: AbortSignal;
  /** How long the answer may take, once there are credentials to send. */
  seconds?: number;
  newConnection?: boolean;
  /** For a request whose sending is timed: a 401 is thrown, not mended. */
  once?: boolean;
}

export interface OpenStream {
  response: HttpResponse;
  sentAt: Instant;
  answeredAt: Instant;
}

const pageSchema = z.object({
  metadata: z.object({ resourceVersion: z.string().optional(), continue: z.string().nullish() }),
  items: z.array(z.unknown()).nullable(),
});

/** Requests to one API server. Nothing is sent twice, except once with new credentials after a 401. */
export class KubeApi {
  readonly clock: Clock;

  constructor(
    private readonly host: Host,
    private readonly credentials: Credentials,
  ) {
    this.clock = host.clock;
  }

  /** Gets the credentials now, so that the next request leaves at once. */
  async signIn(): Promise<void> {
    await this.credentials.get();
  }

  /** The answer, and the server's time as its `Date` header gives it. */
  async json<T>(request: KubeRequest, schema: z.ZodType<T>): Promise<{ value: T; date: string | null }> {
    return this.send(request, undefined, async (response) => ({
      value: readAs(schema, parseJson(await readText(response)), request.path),
      date: response.headers.date ?? null,
    }));
  }

  /** Resolves at the headers. The body runs until it ends or the signal aborts, which the caller must see to. */
  stream(request: KubeRequest & { signal: AbortSignal }): Promise<OpenStream> {
    return this.send(request, request.signal, (response, sentAt) =>
      Promise.resolve({ response, sentAt, answeredAt: this.clock.now() }),
    );
  }

  /** Hands over every object of one snapshot, a page at a time, and gives that snapshot's resourceVersion. */
  async each(request: KubeRequest, take: (object: unknown) => void): Promise<string> {
    let next = '';
    for (;;) {
      const query = { limit: String(PAGE_SIZE), ...request.query, ...(next ? { continue: next } : {}) };
      const newConnection = request.newConnection && !next;
      const { value: page } = await this.json({ ...request, query, newConnection }, pageSchema);
      for (const object of page.items ?? []) take(object);
      next = page.metadata.continue ?? '';
      if (!next) return page.metadata.resourceVersion ?? '';
    }
  }

  async list<T>(request: KubeRequest, schema: z.ZodType<T>): Promise<T[]> {
    const items: T[] = [];
    await this.each(request, (object) => items.push(readAs(schema, object, request.path)));
    return items;
  }

  private async send<T>(
    request: KubeRequest,
    bodySignal: AbortSignal | undefined,
    read: (response: HttpResponse, sentAt: Instant) => Promise<T>,
  ): Promise<T> {
    const { path, method = 'GET', body, signal, seconds = ANSWER_SECONDS, newConnection } = request;
    // A drain or a diagnosis sends many requests under one signal, which Node would take for a leak.
    if (signal) setMaxListeners(0, signal);
    const { connection, headers } = await untilAborted(this.credentials.get(), signal);
    const query = new URLSearchParams(request.query).toString();
    const contentType = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    const timeoutError = () =>
      new PoolwatchError(
        'no-answer',
        `Kubernetes at ${new URL(connection.server).host} gave no answer within ${Math.round(seconds)} s. Check the network, VPN or proxy.`,
      );
    try {
      return await withTimeout(this.clock, { seconds, signal, timeoutError }, async (limited) => {
        const sentAt = this.clock.now();
        const response = await this.host.transport({
          method,
          url: `${connection.server}${path}${query ? `?${query}` : ''}`,
          headers: {
            ...headers,
            accept: 'application/json',
            'user-agent': 'poolwatch',
            // Whatever compresses a stream may also hold its events back.
            ...(bodySignal ? { 'accept-encoding': 'identity' } : {}),
            ...(body === undefined ? {} : { 'content-type': contentType }),
          },
          body: body === undefined ? undefined : JSON.stringify(body),
          signal: bodySignal ?? limited,
          tls: connection.tls,
          proxyUrl: connection.proxyUrl,
          newConnection,
        });
        if (response.status < 300) return read(response, sentAt);
        const status = parseJson(await readText(response));
        const error = statusError(status, response.status, retryAfterSeconds(response.headers));
        if (error.kind !== 'sign-in') throw error;
        const { name, fix } = connection.credential;
        throw signInError(`Kubernetes rejected ${name}.`, fix, { code: error.code });
      });
    } catch (error) {
      const unauthorized = hasKind(error, 'sign-in');
      const rotated = hasKind(error, 'unreachable') && error.code === CERTIFICATE_REJECTED;
      if (unauthorized || rotated) this.credentials.reject(connection);
      if (!unauthorized || request.once) throw error;
      return this.send({ ...request, once: true }, bodySignal, read);
    }
  }
}
