import { invalid } from '../../core/errors';
import { tooDeep, type Limits } from '../decoding';

export interface Located {
  value: unknown;
  line: number;
  /** Where several are read together. */
  file?: string;
}

function endOfString(text: string, opening: number): number {
  for (let index = opening + 1; index < text.length; index++) {
    if (text[index] === '\\') index++;
    else if (text[index] === '"') return index;
  }
  return text.length;
}

/** Where each value at the top begins and ends, found before any is parsed so that the depth is known first. */
function split(text: string, limits: Limits): { source: string; line: number }[] {
  const parts = [];
  let [depth, line, start, startLine] = [0, 1, 0, 1];
  for (let index = 0; index < text.length; index++) {
    const character = text.charAt(index);
    if (character === '\n') line++;
    else if (character === '{' || character === '[') {
      if (depth === 0) [start, startLine] = [index, line];
      if (++depth > limits.depth) throw invalid(tooDeep(limits));
    } else if (depth === 0) {
      if (!/[\s,]/.test(character)) {
        throw invalid(
          `Line ${line} is not JSON. Give a file that Poolwatch, Telescope or PerfKitBenchmarker wrote as JSON.`,
        );
      }
    } else if (character === '"') index = endOfString(text, index);
    else if ((character === '}' || character === ']') && --depth === 0) {
      parts.push({ source: text.slice(start, index + 1), line: startLine });
    }
  }
  if (depth > 0)
    throw invalid(
      `The JSON that begins on line ${startLine} never ends. The file may be cut short; get it again.`,
    );
  return parts;
}

/** V8 gives the position of some faults, and of the others quotes the ten characters on each side. */
function faultIn(source: string, message: string): number {
  const [, around] = /, \.\.\."(.*)"(?:\.\.\.)? is not valid JSON$/s.exec(message) ?? [];
  return around ? source.indexOf(around) + 10 : Number(/position (\d+)/.exec(message)?.[1] ?? 0);
}

/** Reads one JSON value, one on each line, or several that were joined. A list at the top gives its items. */
export function jsonValues(text: string, limits: Limits): Located[] {
  return split(text, limits).flatMap(({ source, line }) => {
    try {
      return [JSON.parse(source) as unknown].flat().map((value) => ({ value, line }));
    } catch (error) {
      const at = line + source.slice(0, faultIn(source, String(error))).split('\n').length - 1;
      throw invalid(
        `The JSON at line ${at} is not valid. Look for a stray comma, quote, comment or NaN, or export it again.`,
      );
    }
  });
}
