import { writeSync } from 'node:fs';
import type { FileHandle } from 'node:fs/promises';
import type { LogWriter } from '../core/journal';
import type { Lock } from './locks';
import { storageError } from './storage-error';

/** Appends each event at once, so that a killed process loses none; only `flush` waits for the disk. */
export class FileLogWriter<Event> implements LogWriter<Event> {
  private unwritten = Buffer.alloc(0);
  private closed = false;

  constructor(
    private readonly path: string,
    private readonly file: FileHandle,
    private readonly lock: Lock,
  ) {}

  append(event: Event): void {
    if (this.closed) return;
    this.unwritten = Buffer.concat([this.unwritten, Buffer.from(`${JSON.stringify(event)}\n`)]);
    try {
      this.write();
    } catch {
      // It stays in `unwritten`, and the next flush reports the cause if that has not passed.
    }
  }

  async flush(): Promise<void> {
    try {
      this.write();
      await this.file.datasync();
    } catch (error) {
      throw storageError(error, this.path);
    }
  }

  async close(state: 'finished' | 'unfinished'): Promise<void> {
    if (this.closed) return;
    this.closed = true;
    try {
      await this.flush();
    } finally {
      await this.file.close().catch(() => undefined);
      await this.lock.release(this.unwritten.length === 0 ? state : 'unfinished');
    }
  }

  private write(): void {
    while (this.unwritten.length > 0)
      this.unwritten = this.unwritten.subarray(writeSync(this.file.fd, this.unwritten));
  }
}
