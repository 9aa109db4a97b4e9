/** With no byte order mark, UTF-16 shows by the zero in the first character, which these files have in ASCII. */
function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'utf-16le';
  return (first === 0xfe && second === 0xff) || (first === 0 && second !== 0) ? 'utf-16be' : 'utf-8';
}

/** A file's text, without its byte order mark, in whichever encoding an editor or a shell saved it. */
export function decodeBytes(bytes: Uint8Array): string {
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch {
    // What older Windows editors save.
    return new TextDecoder('windows-1252').decode(bytes);
  }
}
