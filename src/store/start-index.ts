import { createHash } from 'node:crypto';
import { mkdir, readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import writeFileAtomic from 'write-file-atomic';
import { groupBy } from '../core/analysis/groups';
import { messageOf } from '../core/errors';
import { INDEX_FORMAT, indexLog, type IndexEntry, type IndexGroup } from './index-entries';
import type { LogReader } from './journal-folder';
import { codeOf } from './storage-error';

/** A synced copy of a log may lag, so one that ended this recently is still checked for changes. */
const SETTLING_SECONDS = 3600;
const READS_AT_ONCE = 16;
/** The first batches are small, so that there is something to show at once. */
const FIRST_BATCH = 250;
const LOGS_A_BATCH = 2000;
const MONTH_FILE = /^(\d{6}|other)\.index$/;

export interface IndexContents {
  groups: IndexGroup[];
  /** Logs that are yet to be read. */
  left: number;
  unreadable: { id: string; reason: string }[];
}

export interface IndexReading {
  signal?: AbortSignal;
  /** Checks every log for changes, and not only those that may still grow. */
  thorough?: boolean;
  /** Told while many logs are read, newest first. */
  onProgress?: (soFar: IndexContents) => void;
}

export interface IndexOptions {
  logs: LogReader;
  /** Where it is kept; with null, nowhere. */
  folder: string | null;
  /** Poolwatch's, since another may fold the same log differently. */
  version: string;
  log: (line: string) => void;
}

type Months = Map<string, IndexGroup[]>;

const monthOf = (id: string) => (/^\d{8}-/.test(id) ? id.slice(0, 6) : 'other');

/**
 * The node starts of one journal, in a file for each month. Every reading is set against the list of logs, and each
 * file is replaced whole, so processes need no lock: whatever one of them overwrites or misses, the next reading mends.
 */
export class StartIndex {
  private readonly inTurn = pLimit(1);
  private loaded: WeakRef<Months> | undefined;
  /** Held in memory for as long as it cannot be saved. */
  private unsaved: Months | undefined;

  constructor(private readonly options: IndexOptions) {}

  /** Rejects if the logs cannot be listed. */
  read(reading: IndexReading = {}): Promise<IndexContents> {
    return this.inTurn(() => this.update(reading));
  }

  private async update({ signal, thorough = false, onProgress }: IndexReading): Promise<IndexContents> {
    const [ids, months] = await Promise.all([
      this.options.logs.ids(),
      this.unsaved ?? this.loaded?.deref() ?? this.load(),
    ]);
    this.loaded = new WeakRef(months);
    const unknown = new Set(ids);
    for (const [month, groups] of months) {
      const kept = await this.stillTrue(groups, unknown, thorough);
      if (kept) await this.save(months, month, kept);
    }

    const unreadable: IndexContents['unreadable'] = [];
    let left = unknown.size;
    const contents = () => ({ groups: [...months.values()].flat(), left, unreadable });
    for (const [month, missing] of groupBy([...unknown].sort().reverse(), monthOf)) {
      while (missing.length > 0) {
        if (unknown.size > LOGS_A_BATCH) onProgress?.(contents());
        const batch = missing.splice(0, Math.min(FIRST_BATCH + unknown.size - left, LOGS_A_BATCH));
        const added = await this.index(batch, unreadable, signal);
        if (added.length > 0)
          await this.save(months, month, merged([...(months.get(month) ?? []), ...added]));
        signal?.throwIfAborted();
        left -= batch.length;
      }
    }
    return contents();
  }

  /** Without the entries whose logs are gone or have changed, or null if there are none. Takes the rest out of `unknown`. */
  private async stillTrue(
    groups: IndexGroup[],
    unknown: Set<string>,
    thorough: boolean,
  ): Promise<IndexGroup[] | null> {
    const settled = thorough ? -Infinity : Date.now() / 1000 - SETTLING_SECONDS;
    const stale = new Set<IndexEntry>();
    const doubtful: IndexEntry[] = [];
    for (const { entries } of groups) {
      for (const entry of entries) {
        if (!unknown.delete(entry[0])) stale.add(entry);
        else if ((entry[2] ?? Infinity) > settled) doubtful.push(entry);
      }
    }
    await pLimit(READS_AT_ONCE).map(doubtful, async (entry) => {
      const [id, stamp] = entry;
      if (stamp === (await this.options.logs.stamp(id).catch(() => null))) return;
      stale.add(entry);
      unknown.add(id);
    });
    if (stale.size === 0) return null;
    return groups
      .map(({ place, entries }) => ({ place, entries: entries.filter((entry) => !stale.has(entry)) }))
      .filter(({ entries }) => entries.length > 0);
  }

  private async index(
    ids: string[],
    unreadable: IndexContents['unreadable'],
    signal?: AbortSignal,
  ): Promise<IndexGroup[]> {
    const { logs } = this.options;
    const found = await pLimit(READS_AT_ONCE).map(ids, async (id) => {
      if (signal?.aborted) return [];
      try {
        // Stamped first, so that what is appended meanwhile shows as a change.
        const { place, entry } = indexLog(id, await logs.stamp(id), await logs.read(id));
        return [{ place, entries: [entry] }];
      } catch (error) {
        if (codeOf(error) !== 'ENOENT') unreadable.push({ id, reason: codeOf(error) ?? messageOf(error) });
        return [];
      }
    });
    return found.flat();
  }

  private async load(): Promise<Months> {
    const { folder } = this.options;
    const months: Months = new Map();
    if (folder === null) return months;
    for (const name of await readdir(folder).catch(() => [])) {
      const month = MONTH_FILE.exec(name)?.[1];
      if (month === undefined) continue;
      const bytes = await readFile(join(folder, name)).catch(() => Buffer.alloc(0));
      const body = bytes.subarray(bytes.indexOf('\n') + 1);
      const whole = bytes.toString('utf8', 0, bytes.length - body.length) === this.firstLine(body);
      if (whole) months.set(month, JSON.parse(body.toString()) as IndexGroup[]);
      else await rm(join(folder, name), { force: true }).catch(() => undefined);
    }
    return months;
  }

  private async save(months: Months, month: string, groups: IndexGroup[]): Promise<void> {
    const { folder, log } = this.options;
    months.set(month, groups);
    if (folder === null) return;
    const path = join(folder, `${month}.index`);
    const body = JSON.stringify(groups);
    try {
      await mkdir(folder, { recursive: true, mode: 0o700 });
      if (groups.length === 0) await rm(path, { force: true });
      else await writeFileAtomic(path, this.firstLine(body) + body, { mode: 0o600, fsync: false });
    } catch (error) {
      if (!this.unsaved)
        log(`The index in ${folder} cannot be saved, so it is kept in memory. ${messageOf(error)}`);
      this.unsaved = months;
    }
  }

  /** The checksum stands in for checking each field, which would take longer than all the rest. */
  private firstLine(body: string | Buffer): string {
    return `${INDEX_FORMAT} ${this.options.version} ${createHash('sha256').update(body).digest('hex')}\n`;
  }
}

function merged(groups: IndexGroup[]): IndexGroup[] {
  return [...groupBy(groups, ({ place }) => JSON.stringify(place)).values()].map((alike) => ({
    place: alike[0].place,
    entries: alike.flatMap(({ entries }) => entries),
  }));
}
