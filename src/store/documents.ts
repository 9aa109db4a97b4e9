import { createHash, randomBytes } from 'node:crypto';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import type { Documents } from '../core/journal';
import { FORMAT_VERSION } from './log-format';
import { setAside } from './set-aside';
import { storageError, unlessMissing } from './storage-error';

const envelope = z.object({ format: z.int(), value: z.unknown().optional() });

/** One JSON file for each key, named by the key's hash, since keys hold text from a cloud. */
export function openDocuments(home: string, warn: (line: string) => void): Documents {
  const pathOf = (collection: string, key: string) =>
    join(home, collection, `${createHash('sha256').update(key).digest('hex').slice(0, 32)}.json`);

  async function read(path: string): Promise<z.infer<typeof envelope> | undefined> {
    const text = await readFile(path, 'utf8')
      .catch(unlessMissing(undefined))
      .catch((error: unknown) => {
        warn(storageError(error, path).message);
        return undefined;
      });
    try {
      return text === undefined ? undefined : envelope.parse(JSON.parse(text.trim()));
    } catch {
      warn(await setAside(path, 'it is not what Poolwatch wrote'));
      return undefined;
    }
  }

  return {
    async get(collection, key, schema) {
      const stored = await read(pathOf(collection, key));
      return stored?.format === FORMAT_VERSION ? schema.safeParse(stored.value).data : undefined;
    },

    async put(collection, key, value) {
      const path = pathOf(collection, key);
      if (((await read(path))?.format ?? 0) > FORMAT_VERSION) return;
      const draft = `${path}.${randomBytes(4).toString('hex')}.tmp`;
      try {
        await mkdir(dirname(path), { recursive: true, mode: 0o700 });
        await writeFile(draft, `${JSON.stringify({ format: FORMAT_VERSION, key, value })}\n`, {
          mode: 0o600,
          flush: true,
        });
        await rename(draft, path);
      } catch (error) {
        await rm(draft, { force: true }).catch(() => undefined);
        throw storageError(error, dirname(path));
      }
    },
  };
}
