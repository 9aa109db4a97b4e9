import type { Runtime } from '../world/runtime';
import type { LoggedRequest, ServiceName } from './request-log';

/** Faults that strike a request on its way in or out. */
const REQUEST_FAULTS = [
  // With `seconds`, it resets open watches too. Over HTTPS it shows as a reset.
  'unreachable',
  // After these two the request has had no effect, and after the third it has.
  'reset',
  'hang',
  'answer-lost',
  'throttled',
  'server-error',
  'html',
  'token-expired',
  'forbidden',
  'polling-expired',
] as const;

/** Faults that a route asks for: a link to another origin, or an empty page that is not the last. */
type RouteFault = 'foreign-polling' | 'foreign-paging' | 'empty-page';
/** A watch is cut, goes quiet for good, or gets 410. */
export type WatchFault = 'watch-reset' | 'watch-silent' | 'watch-gone';
export type FaultType = (typeof REQUEST_FAULTS)[number] | RouteFault | WatchFault;

export interface Fault {
  type: FaultType;
  /** What it strikes: by default any request, but for `answer-lost` a write and for `polling-expired` a poll. */
  service?: ServiceName;
  /** An HTTP method, `write` or `read`. */
  method?: string;
  /** A pattern, matched against the path and query, ignoring case. */
  path?: string;
  /** Seconds until it begins. */
  after?: number;
  /** How long it lasts. */
  seconds?: number;
  /** How many requests it strikes: one by default, or all if it has `seconds` or `probability`. */
  times?: number;
  /** How many matching requests it lets pass first. */
  skip?: number;
  probability?: number;
  /** For `server-error` and `html`: the status, and whether the request had its effect all the same. */
  status?: number;
  accepted?: boolean;
  /** For `throttled`. Without it the 429 has no `Retry-After`. */
  retryAfterSeconds?: number;
}

interface ActiveFault {
  fault: Fault;
  pattern: RegExp;
  from: number;
  until: number;
  skip: number;
  times: number;
}

/** A watch that is open, and what a fault does to it. */
export interface OpenWatch {
  entry: LoggedRequest;
  strike(fault: WatchFault): void;
}

const POLL = /\/(operations|operationresults|updates)\/(?!latest)/i;
const isWatchFault = (type: FaultType): type is WatchFault => type.startsWith('watch-');

function matches({ fault, pattern }: ActiveFault, entry: LoggedRequest): boolean {
  const { type, service = entry.service, method = type === 'answer-lost' ? 'write' : entry.method } = fault;
  return (
    entry.by === 'client' &&
    service === entry.service &&
    (method.toUpperCase() === entry.method || method === (entry.write ? 'write' : 'read')) &&
    (type !== 'polling-expired' || POLL.test(entry.path)) &&
    pattern.test(entry.path + entry.query)
  );
}

export class Faults {
  readonly watches = new Set<OpenWatch>();
  private armed: ActiveFault[] = [];

  constructor(private readonly runtime: Runtime) {}

  /** A watch fault, and `unreachable`, also strike the watches that are open when they begin. */
  inject(fault: Fault): void {
    const { type, after = 0, seconds, probability, skip = 0, path = '' } = fault;
    const from = this.runtime.now() + after;
    const times = fault.times ?? ((seconds ?? probability) === undefined ? 1 : Infinity);
    const armed = {
      fault,
      pattern: new RegExp(path, 'i'),
      from,
      until: from + (seconds ?? Infinity),
      skip,
      times,
    };
    this.armed.push(armed);
    if (!isWatchFault(type) && !(type === 'unreachable' && seconds !== undefined)) return;
    const strikeOpen = () => {
      const struck = [...this.watches].filter(
        ({ entry }) => this.armed.includes(armed) && matches(armed, entry),
      );
      if (struck.length > 0) armed.times--;
      for (const watch of struck) watch.strike(isWatchFault(type) ? type : 'watch-reset');
    };
    if (after === 0) strikeOpen();
    else this.runtime.spawn(() => this.runtime.sleep(after).then(strikeOpen));
  }

  clear(): void {
    this.armed = [];
  }

  /** The first fault of those types that strikes this request, which the log then shows. */
  take(entry: LoggedRequest, types: readonly FaultType[] = REQUEST_FAULTS): Fault | undefined {
    const now = this.runtime.now();
    this.armed = this.armed.filter(({ times, until }) => times > 0 && now < until);
    for (const armed of this.armed) {
      const { fault } = armed;
      if (!types.includes(fault.type) || now < armed.from || !matches(armed, entry)) continue;
      if (armed.skip-- > 0 || (fault.probability !== undefined && this.runtime.random() >= fault.probability))
        continue;
      armed.times--;
      entry.fault = fault.type;
      return fault;
    }
    return undefined;
  }
}
