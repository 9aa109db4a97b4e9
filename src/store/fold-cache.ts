import { statSync } from 'node:fs';
import { appendFile, mkdir, readdir, readFile, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { FoldCache } from '../core/journal';

const LINES_A_WRITE = 200;

export interface CachePlaces {
  /** Named for the release, since another may fold the same log differently. Its siblings are other releases'. */
  folder: string;
  pathOf(id: string): string;
}

const dayFile = (folder: string, id: string) => join(folder, /^\d{8}(?=-)/.exec(id)?.[0] ?? 'other');

/** Deletes what is kept of a log's day, so that nothing of a pruned log stays. */
export async function forgetFolds(folder: string, id: string): Promise<void> {
  await rm(dayFile(folder, id), { force: true });
  await removeOtherReleases(folder);
}

async function removeOtherReleases(folder: string): Promise<void> {
  for (const name of await readdir(dirname(folder)).catch(() => []))
    if (name !== basename(folder)) await rm(join(dirname(folder), name), { recursive: true, force: true });
}

/**
 * The folds of finished logs, in a file a day of `ID SIZE MTIME<tab>JSON` lines. Lines are only appended, and one that is
 * torn or whose log has changed is never used, so processes need no lock.
 */
export class FileFoldCache<Fold> implements FoldCache<Fold> {
  private file = '';
  private known = new Map<string, Buffer>();
  private unsaved: string[] = [];

  constructor(private readonly places: CachePlaces) {}

  async get(id: string, fold: () => Promise<{ value: Fold; final: boolean }>): Promise<Fold> {
    await this.load(dayFile(this.places.folder, id));
    // Stamped first, so that what is appended to the log meanwhile shows as a change.
    const { size, mtimeMs } = statSync(this.places.pathOf(id));
    const key = `${id} ${size} ${mtimeMs}`;
    try {
      return JSON.parse(this.known.get(key)?.toString() ?? '') as Fold;
    } catch {
      const { value, final } = await fold();
      if (final && this.unsaved.push(`\n${key}\t${JSON.stringify(value)}`) >= LINES_A_WRITE)
        await this.save();
      return value;
    }
  }

  /** A cache that cannot be written costs only time. */
  async save(): Promise<void> {
    const lines = this.unsaved.splice(0);
    if (lines.length === 0) return;
    const { folder } = this.places;
    try {
      if (await mkdir(folder, { recursive: true, mode: 0o700 })) await removeOtherReleases(folder);
      await appendFile(this.file, lines.join(''), { mode: 0o600 });
    } catch {
      return;
    }
  }

  private async load(file: string): Promise<void> {
    if (file === this.file) return;
    await this.save();
    const bytes = await readFile(file).catch(() => Buffer.alloc(0));
    this.file = file;
    this.known = new Map();
    for (let start = 1; start < bytes.length;) {
      const next = bytes.indexOf('\n', start);
      const line = bytes.subarray(start, next < 0 ? undefined : next);
      const tab = line.indexOf('\t');
      if (tab > 0) this.known.set(line.toString('utf8', 0, tab), line.subarray(tab + 1));
      start += line.length + 1;
    }
  }
}
