import type { ZodType } from 'zod';
import type { Intent, OperationEvent } from './measure/events';

export interface Log<Header, Event> {
  header: Header;
  events: Event[];
  /** A living process holds its lock. */
  live: boolean;
}

/** The one writer of a log. It holds the lock until it is closed. */
export interface LogWriter<Event> {
  /** Never throws: an event that cannot be written is kept and written with the next. */
  append(event: Event): void;
  /** Resolves when all that was appended is on disk; else rejects with kind `storage`. */
  flush(): Promise<void>;
  /** Flushes, then lets go of the lock even if that failed. A log that is not `finished` stays in `unfinished()`. */
  close(state: 'finished' | 'unfinished'): Promise<void>;
}

/** What earlier readings made of finished logs. It is quickest when they are asked for in order. */
export interface FoldCache<Fold> {
  /** Calls `fold` only for a log that is new to it or has changed, and keeps the result if it is `final`. */
  get(id: string, fold: () => Promise<{ value: Fold; final: boolean }>): Promise<Fold>;
  save(): Promise<void>;
}

/** Append-only logs, shared among processes. Ids sort by time. Failures are of kind `storage`. */
export interface LogStore<Header extends { id: string }, Event> {
  /** The header is on disk when this resolves. Rejects with kind `invalid` if the id is taken. */
  create(header: Header): Promise<LogWriter<Event>>;
  /** Takes over a log whose writer has closed it or died. Null while a living one holds it. */
  take(id: string): Promise<{ log: Log<Header, Event>; writer: LogWriter<Event> } | null>;
  /** Rejects with kind `not-found` for an unknown id. A torn last line is ignored. */
  read(id: string): Promise<Log<Header, Event>>;
  /** Newest first, without opening a log. */
  ids(): Promise<string[]>;
  /** Newest first, read as they are asked for. Logs that cannot be read are left out and reported. */
  headers(options?: { before?: string }): AsyncIterable<Header>;
  /** Logs that are being written, or whose writer died or left them unfinished. It opens none of them. */
  unfinished(): Promise<{ id: string; live: boolean }[]>;
  /** Deletes a log for good. False, with nothing deleted, if it is unfinished or someone holds it. */
  remove(id: string): Promise<boolean>;
  /** Headers are read from disk once. A process that runs for weeks keeps no more than about this many. */
  keepAtMost?(headers: number): void;
  /** For one long reading. */
  foldCache?<Fold>(): FoldCache<Fold> | undefined;
  /** Tells of logs that another process has created or written to. Returns how to stop. */
  watch(listener: (id: string) => void): () => void;
}

export type OperationJournal = LogStore<Intent, OperationEvent>;

/** Small values that are replaced whole and atomically, such as a pool's health. */
export interface Documents {
  get<T>(collection: string, key: string, schema: ZodType<T>): Promise<T | undefined>;
  put(collection: string, key: string, value: unknown): Promise<void>;
  /** Runs short `work` while no other process runs any under this key, waiting only a moment for one that is stuck. */
  exclusively<T>(key: string, work: () => Promise<T>): Promise<T>;
}
