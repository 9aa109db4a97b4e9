import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './cli';

export const PAGES = ['README.md', ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`)];
const BLOCK = /^ *```(\w*)\n([^]*?)^ *```/gm;

export const read = (page) => readFileSync(join(ROOT, page), 'utf8').replaceAll('\r\n', '\n');
export const proseOf = (page) => read(page).replace(BLOCK, '');

export const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

export const blocksOf = (page, ...languages) =>
  [...read(page).matchAll(BLOCK)]
    .filter(([, language]) => languages.includes(language))
    .map(([, , body]) => body);

/** Each line of an `sh` block, and each `$` line of a `console` block with the output that is shown beneath it. */
export const examplesOf = (page) =>
  blocksOf(page, 'sh', 'console')
    .flatMap((block) => block.trim().split(block.startsWith('$ ') ? /^\$ /m : '\n'))
    .filter(Boolean)
    .map((example) => {
      const [line, ...shown] = example.trim().split('\n');
      const [command, saveAs] = line.replace(/\s+#.*/, '').split(' > ');
      const words = command.split(/\s+/);
      const start = words.findIndex((word) => !word.includes('='));
      return {
        line,
        variables: Object.fromEntries(words.slice(0, start).map((word) => word.split('='))),
        program: words[start],
        args: words.slice(start + 1),
        saveAs,
        exits: Number(/# exits (\d)/.exec(line)?.[1] ?? 0),
        shown: shown.join('\n'),
      };
    });

/** The words of some output, without its layout and charts, and with every id, time and number alike. */
const shapeOf = (text) =>
  text
    .replace(/[·\u2580-\u259f]/g, '')
    .replace(/\b[0-9a-f]{7,}\b/g, '0')
    .replace(/[±+−]?\d[\d.:–]*( (h|min|s)\b( \d[\d.]* (min|s)\b)*)?/g, '#')
    .replace(/\s+/g, ' ')
    .trim();

/** Whether `shown` has the shape of the whole output, where `…` stands for any part that is left out. */
export function shows(shown, output) {
  const parts = shown.split('…').map((part) => shapeOf(part).replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  return new RegExp(`^${parts.join('.*')}$`).test(shapeOf(output));
}
