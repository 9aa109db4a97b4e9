import { randomInt } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { mkdir, rename, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { HEARTBEAT_SECONDS, isAlive, ownIdentity } from './process-identity';
import { codeOf, unlessMissing } from './storage-error';

const CONTESTS = 5;

export interface Lock {
  release(state: 'finished' | 'unfinished'): Promise<void>;
}

interface Marker {
  id: string;
  file: string;
  live: boolean;
}

/**
 * An unfinished log has an empty file named `ID~OWNER`. To take a log, a process adds its own and then looks
 * for other living owners, so two can never both hold it, and a dead owner's is taken over at once. Lock
 * libraries go by age instead, which would take a log from a process that is only asleep.
 */
export class Locks {
  constructor(private readonly folder: string) {}

  async markers(onlyId?: string): Promise<Marker[]> {
    const markers = [];
    for (const name of this.names()) {
      const [id = '', owner] = name.split('~');
      if (owner === undefined || (onlyId !== undefined && id !== onlyId)) continue;
      const file = join(this.folder, name);
      const stats = await stat(file).catch(unlessMissing(undefined));
      if (stats) markers.push({ id, file, live: isAlive(owner, (Date.now() - stats.mtimeMs) / 1000) });
    }
    return markers;
  }

  /** Synchronous, since it is asked once for each log that is read. */
  private names(): string[] {
    try {
      return readdirSync(this.folder);
    } catch (error) {
      return unlessMissing<string[]>([])(error);
    }
  }

  async isHeld(id: string): Promise<boolean> {
    return (await this.markers(id)).some(({ live }) => live);
  }

  /** Null while a living process holds it. */
  async acquire(id: string): Promise<Lock | null> {
    const file = join(this.folder, `${id}~${ownIdentity()}`);
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    for (let contest = 0; contest < CONTESTS && !(await this.isHeld(id)); contest++) {
      try {
        await writeFile(file, '', { flag: 'wx' });
      } catch (error) {
        if (codeOf(error) === 'EEXIST') return null;
        throw error;
      }
      const others = (await this.markers(id)).filter((marker) => marker.file !== file);
      if (others.every(({ live }) => !live)) {
        await Promise.all(others.map((marker) => rm(marker.file, { force: true })));
        return this.held(id, file);
      }
      // Both came at once and both step back; an uneven wait lets one of them through.
      await rm(file, { force: true });
      await delay(randomInt(5, 50));
    }
    return null;
  }

  private held(id: string, file: string): Lock {
    const touch = () => void utimes(file, new Date(), new Date()).catch(() => undefined);
    const heartbeat = setInterval(touch, HEARTBEAT_SECONDS * 1000).unref();
    return {
      release: async (state) => {
        clearInterval(heartbeat);
        if (state === 'finished') await rm(file, { force: true });
        else await rename(file, join(this.folder, `${id}~`)).catch(unlessMissing(undefined));
      },
    };
  }
}
