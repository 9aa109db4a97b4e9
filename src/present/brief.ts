/** At most three lines of a notification. */
const MOST_CHARACTERS = 150;
const MOST_SENTENCES = 2;

/** The first one or two sentences, or as much of the first as fits. */
export function briefOf(text: string): string {
  const [first = '', ...rest] = text
    .trim()
    .split(/(?<=[.?!])(?<!\b(?:e\.g|i\.e)\.)\s+|\s*\n\s*/, MOST_SENTENCES);
  const both = [first, ...rest].join(' ');
  if (both.length <= MOST_CHARACTERS) return both;
  if (first.length <= MOST_CHARACTERS) return first;
  return `${first.slice(0, MOST_CHARACTERS).replace(/[,;:]?\s+\S{0,30}$/, '')}…`;
}
