import { StringDecoder } from 'node:string_decoder';
import type { Instant } from '../../core/time/clock';
import { secondsBetween } from '../../core/time/elapsed';
import type { WakeUp } from '../../core/time/waiting';
import type { KubeApi, KubeRequest, OpenStream } from '../api';
import type { StallDetector } from './stalls';

export const LEAST_ALLOWANCE = 0.1;

/** Lines that came together, or with none the stream's end. It is stamped before anything is parsed. */
export interface Arrival {
  at: Instant;
  /** Before `at` if this process was stalled. */
  earliest: Instant;
  lines: string[] | null;
}

export interface StreamContext {
  api: KubeApi;
  stalls: StallDetector;
  /** Rung at each arrival and failure. */
  wakeUp: WakeUp;
}

/** One watch request. It reads ahead, so that each arrival has its true time whenever it is taken. */
export class EventStream {
  readonly arrivals: Arrival[] = [];
  failure: { error: unknown } | undefined;
  readonly sentAt: Instant;
  readonly openedAt: Instant;
  /** How long an event may have been on its way. */
  readonly allowance: number;

  private constructor(
    { sentAt, answeredAt }: OpenStream,
    readonly timeoutSeconds: number,
    readonly close: () => void,
  ) {
    this.sentAt = sentAt;
    this.openedAt = answeredAt;
    this.allowance = Math.max(LEAST_ALLOWANCE, secondsBetween(sentAt, answeredAt));
  }

  static async open(
    context: StreamContext,
    request: KubeRequest & { signal: AbortSignal },
    timeoutSeconds: number,
  ): Promise<EventStream> {
    request.signal.throwIfAborted();
    const own = new AbortController();
    // Not `AbortSignal.any`: Node 20 never frees one that still has a listener, and streams are renewed all day.
    const close = () => {
      request.signal.removeEventListener('abort', close);
      own.abort(request.signal.reason ?? 'closed');
    };
    request.signal.addEventListener('abort', close);
    const query = {
      ...request.query,
      watch: 'true',
      allowWatchBookmarks: 'true',
      timeoutSeconds: String(timeoutSeconds),
    };
    try {
      const opened = await context.api.stream({ ...request, query, signal: own.signal });
      const stream = new EventStream(opened, timeoutSeconds, close);
      void stream.read(opened.response.body, context);
      return stream;
    } catch (error) {
      close();
      throw error;
    }
  }

  /** Seconds from the stream's opening to an instant. */
  ageAt(instant: Instant): number {
    return secondsBetween(this.openedAt, instant);
  }

  /** The server's end of it has arrived, though it may not have been taken yet. */
  get ended(): boolean {
    return this.arrivals.at(-1)?.lines === null;
  }

  /** A server that obeys `timeoutSeconds` had ended the stream well before this arrived. */
  isOverdue({ earliest }: Arrival): boolean {
    return this.ageAt(earliest) > this.timeoutSeconds + this.allowance;
  }

  private async read(body: AsyncIterable<Uint8Array>, { api, stalls, wakeUp }: StreamContext): Promise<void> {
    const decoder = new StringDecoder('utf8');
    const stamp = () => {
      const at = api.clock.now();
      return { at, earliest: stalls.earliest(at) };
    };
    let partial = '';
    try {
      for await (const chunk of body) {
        const time = stamp();
        const lines = (partial + decoder.write(chunk)).split('\n');
        partial = lines.pop() ?? '';
        if (lines.length > 0) this.arrivals.push({ ...time, lines });
        wakeUp.notify();
      }
      if (partial) this.arrivals.push({ ...stamp(), lines: [partial] });
      this.arrivals.push({ ...stamp(), lines: null });
    } catch (error) {
      this.failure = { error };
    }
    wakeUp.notify();
  }
}
