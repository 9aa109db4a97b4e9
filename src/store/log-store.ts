import { closeSync, mkdirSync, openSync, readSync, watch } from 'node:fs';
import { mkdir, open, readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { invalid, messageOf, PoolwatchError } from '../core/errors';
import type { FoldCache, Log, LogStore, LogWriter } from '../core/journal';
import { FileFoldCache, forgetFolds } from './fold-cache';
import { Locks, type Lock } from './locks';
import { headerLine, parseHeader, parseLog, UnreadableLog, type LogSchemas } from './log-format';
import { FileLogWriter } from './log-writer';
import { readLogText } from './quick-read';
import { setAside } from './set-aside';
import { codeOf, storageError, unlessMissing } from './storage-error';

export const ENDING = '.ndjson';
export const ID = /^\w[\w.-]{0,99}$/;
const HEADERS_PER_TURN = 50;
const NEWLINE = 10;

export interface LogStoreOptions<Header, Event> extends LogSchemas<Header, Event> {
  folder: string;
  /** Where the folds of finished logs are kept, if anywhere. */
  cacheFolder?: string;
  /** Names, once each, the files that cannot be read. The user should see this. */
  log: (line: string) => void;
}

/** Synchronous, since thousands are read in a row and each takes microseconds. */
function readFirstLine(path: string): string {
  const file = openSync(path, 'r');
  try {
    for (let size = 4096; ; size *= 8) {
      const buffer = Buffer.allocUnsafe(size);
      const bytes = buffer.subarray(0, readSync(file, buffer, 0, size, 0));
      const end = bytes.indexOf(NEWLINE);
      if (end >= 0 || bytes.length < size) return bytes.toString('utf8', 0, end >= 0 ? end : undefined);
    }
  } finally {
    closeSync(file);
  }
}

/** One file of JSON lines for each log, in one folder. */
class FileLogStore<Header extends { id: string }, Event> implements LogStore<Header, Event> {
  private readonly locks: Locks;
  private readonly knownHeaders = new Map<string, Header>();
  private headersKept = Infinity;
  private readonly reported = new Set<string>();
  private readonly writing = new Set<string>();

  constructor(private readonly options: LogStoreOptions<Header, Event>) {
    this.locks = new Locks(join(options.folder, 'unfinished'));
  }

  async create(header: Header): Promise<LogWriter<Event>> {
    const path = this.pathOf(header.id);
    const taken = () => invalid(`${header.id} is already in the journal.`);
    const lock = await this.acquire(header.id);
    if (!lock) throw taken();
    let file;
    try {
      file = await open(path, 'ax', 0o600);
      await file.writeFile(headerLine(header));
      await file.sync();
      await this.syncFolder();
      return new FileLogWriter(path, file, lock);
    } catch (error) {
      if (file) await file.close().then(() => rm(path, { force: true }));
      await lock.release('finished');
      throw codeOf(error) === 'EEXIST' ? taken() : storageError(error, this.options.folder);
    }
  }

  async take(id: string): Promise<{ log: Log<Header, Event>; writer: LogWriter<Event> } | null> {
    // Reading first means that a log from a newer version is not even locked.
    if ((await this.read(id)).live) return null;
    const lock = await this.acquire(id);
    if (!lock) return null;
    const path = this.pathOf(id);
    try {
      const bytes = await readFile(path);
      const { header, events, torn } = await parseLog(bytes.toString(), this.options);
      if (torn)
        await open(path, 'r+').then((file) =>
          file.truncate(bytes.lastIndexOf(NEWLINE) + 1).finally(() => file.close()),
        );
      const file = await open(path, 'a');
      if (!torn && bytes.at(-1) !== NEWLINE) await file.write('\n');
      return { log: { header, events, live: false }, writer: new FileLogWriter(path, file, lock) };
    } catch (error) {
      await lock.release('unfinished');
      throw storageError(error, path);
    }
  }

  async read(id: string): Promise<Log<Header, Event>> {
    const path = this.pathOf(id);
    try {
      // The lock is looked at first: a writer that finishes in between has by then written its last event.
      const held = await this.locks.isHeld(id);
      const { header, events } = await parseLog(await readLogText(path), this.options);
      return { header, events, live: held };
    } catch (error) {
      throw await this.unreadable(id, error);
    }
  }

  async ids(): Promise<string[]> {
    const names = await readdir(this.options.folder)
      .catch(unlessMissing([]))
      .catch((error: unknown) => Promise.reject(storageError(error, this.options.folder)));
    const ids = names.filter((name) => name.endsWith(ENDING)).map((name) => name.slice(0, -ENDING.length));
    return ids
      .filter((id) => ID.test(id))
      .sort()
      .reverse();
  }

  async *headers({ before }: { before?: string } = {}): AsyncIterable<Header> {
    let opened = 0;
    if (this.knownHeaders.size > 2 * this.headersKept) this.knownHeaders.clear();
    for (const [position, id] of (await this.ids()).entries()) {
      if (before !== undefined && id >= before) continue;
      if (!this.knownHeaders.has(id)) {
        if (++opened % HEADERS_PER_TURN === 0) await nextTurn();
        try {
          this.knownHeaders.set(id, parseHeader(readFirstLine(this.pathOf(id)), this.options.header));
        } catch (error) {
          await this.unreadable(id, error);
        }
      }
      const header = this.knownHeaders.get(id);
      if (position >= this.headersKept) this.knownHeaders.delete(id);
      if (header) yield header;
    }
  }

  keepAtMost(headers: number): void {
    this.headersKept = headers;
  }

  foldCache<Fold>(): FoldCache<Fold> | undefined {
    const { cacheFolder: folder } = this.options;
    return folder === undefined ? undefined : new FileFoldCache({ folder, pathOf: (id) => this.pathOf(id) });
  }

  async remove(id: string): Promise<boolean> {
    const path = this.pathOf(id);
    const lock = (await this.locks.markers(id)).length > 0 ? null : await this.acquire(id);
    if (!lock) return false;
    try {
      await rm(path, { force: true });
      if (this.options.cacheFolder !== undefined) await forgetFolds(this.options.cacheFolder, id);
    } catch (error) {
      throw storageError(error, path);
    } finally {
      await lock.release('finished');
    }
    this.knownHeaders.delete(id);
    return true;
  }

  async unfinished(): Promise<{ id: string; live: boolean }[]> {
    const markers = await this.locks
      .markers()
      .catch((error: unknown) => Promise.reject(storageError(error, this.options.folder)));
    const liveIds = new Set(markers.filter(({ live }) => live).map(({ id }) => id));
    return [...new Set(markers.map(({ id }) => id))].sort().map((id) => ({ id, live: liveIds.has(id) }));
  }

  watch(listener: (id: string) => void): () => void {
    const { folder, log } = this.options;
    const cannotWatch = (error: unknown) =>
      log(`Changes to ${folder} by other windows will not show by themselves. ${messageOf(error)}`);
    try {
      mkdirSync(join(folder, 'unfinished'), { recursive: true, mode: 0o700 });
      const watchers = [folder, join(folder, 'unfinished')].map((path) =>
        watch(path, { persistent: false }, (_kind, name) => {
          const id = /^(.+?)(\.ndjson$|~)/.exec(name ?? '')?.[1];
          if (id !== undefined && !this.writing.has(id)) listener(id);
        }).on('error', cannotWatch),
      );
      return () => watchers.forEach((watcher) => watcher.close());
    } catch (error) {
      cannotWatch(error);
      return () => undefined;
    }
  }

  private pathOf(id: string): string {
    if (!ID.test(id)) throw this.notFound(id);
    return join(this.options.folder, id + ENDING);
  }

  private notFound(id: string): PoolwatchError {
    return new PoolwatchError(
      'not-found',
      `The journal has nothing with the id "${id.slice(0, 100)}". The history lists the ids.`,
    );
  }

  private async acquire(id: string): Promise<Lock | null> {
    const lock = await mkdir(this.options.folder, { recursive: true, mode: 0o700 })
      .then(() => this.locks.acquire(id))
      .catch((error: unknown) => Promise.reject(storageError(error, this.options.folder)));
    if (!lock) return null;
    this.writing.add(id);
    return { release: (state) => lock.release(state).finally(() => this.writing.delete(id)) };
  }

  /** A new file's name is durable only once its folder is. Windows cannot sync a folder, and need not. */
  private async syncFolder(): Promise<void> {
    const folder = await open(this.options.folder, 'r').catch(() => undefined);
    await folder?.sync().catch(() => undefined);
    await folder?.close();
  }

  /** Says why a log cannot be read, and sets a damaged one aside unless its writer is still at it. */
  private async unreadable(id: string, error: unknown): Promise<PoolwatchError> {
    const path = this.pathOf(id);
    if (codeOf(error) === 'ENOENT') return this.notFound(id);
    let message = storageError(error, path).message;
    if (error instanceof UnreadableLog && error.reason === 'newer') {
      message = `${path} was written by a newer Poolwatch (${error.message}) and is left untouched. Update Poolwatch to read it.`;
    } else if (error instanceof UnreadableLog) {
      const lock = await this.acquire(id).catch(() => null);
      if (!lock)
        return new PoolwatchError(
          'storage',
          `${path} cannot be read at the moment: ${error.message}. Try again.`,
        );
      // Its writer may have completed it between our reading and our locking.
      const whole = await readFile(path, 'utf8')
        .then((text) => parseLog(text, this.options))
        .catch(() => undefined);
      if (!whole) message = await setAside(path, error.message);
      await lock.release(whole ? 'unfinished' : 'finished');
      if (whole) return new PoolwatchError('storage', `${path} was being written. Try again.`);
      this.knownHeaders.delete(id);
    }
    if (!this.reported.has(id)) this.options.log(message);
    this.reported.add(id);
    return new PoolwatchError('storage', message);
  }
}

export function openLogStore<Header extends { id: string }, Event>(
  options: LogStoreOptions<Header, Event>,
): LogStore<Header, Event> {
  return new FileLogStore(options);
}
