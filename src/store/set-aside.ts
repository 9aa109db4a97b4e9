import { mkdir, rename } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { storageError } from './storage-error';

/** Moves a damaged file into `damaged/` beside it, never over another, and says so. */
export async function setAside(path: string, damage: string): Promise<string> {
  const folder = join(dirname(path), 'damaged');
  const destination = join(folder, `${basename(path)}.${Date.now()}`);
  try {
    await mkdir(folder, { recursive: true });
    await rename(path, destination);
    return `${basename(path)} is damaged: ${damage}. It was set aside as ${destination}; mend it and move it back to see it again.`;
  } catch (error) {
    return `${path} is damaged: ${damage}. ${storageError(error, folder).message}`;
  }
}
