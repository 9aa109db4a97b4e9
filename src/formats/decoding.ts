import { decodeBytes } from '../core/encoding';
import { invalid } from '../core/errors';

export interface Limits {
  /** As in "a scenario". */
  what: string;
  bytes: number;
  depth: number;
}

export const SCENARIO_LIMITS: Limits = { what: 'a scenario', bytes: 256 * 1024, depth: 20 };
export const RESULT_LIMITS: Limits = { what: 'a result file', bytes: 64 * 1024 * 1024, depth: 64 };

export function checkSize(bytes: number, { what, bytes: most }: Limits): void {
  if (bytes <= most) return;
  const limit = most >= 2 ** 20 ? `${most / 2 ** 20} MiB` : `${most / 1024} KiB`;
  throw invalid(
    `It is larger than ${limit}, the limit for ${what}. Check that it is the right file, or split it.`,
  );
}

export function tooDeep({ what, depth }: Limits): string {
  return `It is nested more than ${depth} levels deep, the limit for ${what}. Check that it is the right file.`;
}

/** A file's text with plain line ends, however it was saved. */
export function decodeText(input: string | Uint8Array, limits: Limits): string {
  checkSize(input.length, limits);
  const text = typeof input === 'string' ? input : decodeBytes(input);
  if (text.includes('\0')) throw invalid(`It is not text, so it is not ${limits.what}. Save it as UTF-8.`);
  // Files that were joined together have a byte order mark at each seam.
  const plain = text.replace(/\r\n?/g, '\n').replace(/^\uFEFF+/gm, '');
  // A fence that was copied with the text becomes a blank line, so that line numbers hold.
  return plain.trimStart().startsWith('```') ? plain.replace(/^```\w*$/gm, '') : plain;
}
