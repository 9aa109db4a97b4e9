import { createReadStream } from 'node:fs';
import { decodeBytes } from '../core/encoding';
import { PoolwatchError } from '../core/errors';

const LARGEST_MIB = 16;

const REASONS: Record<string, string> = {
  ENOENT: 'it does not exist',
  EISDIR: 'it is a folder',
  EACCES: 'permission is denied',
  EFBIG: `it is larger than ${LARGEST_MIB} MiB`,
};

export function errorCodeOf(error: unknown): string {
  return error instanceof Error && 'code' in error ? String(error.code) : '';
}

/** A kubeconfig, certificate or token as any editor may have saved it. The error's code is the system's. */
export async function readTextFile(path: string, what: string): Promise<string> {
  const limit = LARGEST_MIB * 2 ** 20;
  let code = 'EFBIG';
  try {
    const bytes = Buffer.concat((await createReadStream(path, { end: limit }).toArray()) as Buffer[]);
    if (bytes.length <= limit) return decodeBytes(bytes).replaceAll('\r\n', '\n');
  } catch (error) {
    code = errorCodeOf(error);
  }
  const message = `${what} ${path} cannot be read: ${REASONS[code] ?? code}. Check its path.`;
  throw new PoolwatchError('invalid', message, { code });
}
