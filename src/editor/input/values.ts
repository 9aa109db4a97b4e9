import { invalid } from '../../core/errors';
import type { Bounds } from '../../core/pools/pool';

/** Readers for what is typed into a box. Each throws a sentence that says how to write it. */

export function wholeNumber(text: string, least = 0): number {
  if (/^\d{1,9}$/.test(text) && Number(text) >= least) return Number(text);
  throw invalid(`Give a whole number, ${least} or more.`);
}

export function word(text: string): string {
  if (/^\S+$/.test(text)) return text;
  throw invalid('Give one name, without spaces.');
}

export function list(text: string): string[] {
  return text
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean);
}

function pairOf(item: string): [string, string] {
  const at = item.indexOf('=');
  if (at < 1) throw invalid(`"${item}" is not a pair. Write key=value, with commas between pairs.`);
  return [item.slice(0, at).trim(), item.slice(at + 1).trim()];
}

export function pairs(text: string): Record<string, string> {
  return Object.fromEntries(list(text).map(pairOf));
}

export function bounds(text: string): Bounds {
  const [, min, max] = /^(\d{1,9})\s*(?:[-–:,\s]|\.\.|to)\s*(\d{1,9})$/.exec(text) ?? [];
  if (min === undefined) throw invalid('Write the minimum and the maximum, such as 1-10.');
  if (Number(min) > Number(max))
    throw invalid(`The minimum (${min}) is above the maximum. Lower it, or raise the maximum.`);
  return { min: Number(min), max: Number(max) };
}

export function sizeCounts(text: string): { size: string; count: number }[] {
  return list(text)
    .map(pairOf)
    .map(([size, count]) => ({ size: word(size), count: wholeNumber(count) }));
}

export function countOrPercentage(text: string): string {
  if (/^\d{1,4}%?$/.test(text)) return text;
  throw invalid('Give a number of nodes or a percentage, such as 2 or 33%.');
}

/** `path=value` pairs between semicolons. A value that is JSON is read as such, and any other is a string. */
export function fields(text: string): Record<string, unknown> {
  const items = text.match(/(?:"(?:\\.|[^"\\])*"|[^;])+/g) ?? [];
  return Object.fromEntries(
    items
      .filter((item) => item.trim() !== '')
      .map((item) => {
        if (item.indexOf('=') < 1)
          throw invalid(`"${item.trim()}" is not a field. Write path=value, with semicolons between fields.`);
        const [path, value] = pairOf(item);
        try {
          return [path, JSON.parse(value) as unknown];
        } catch {
          if (/^["[{]/.test(value)) throw invalid(`The value of ${path} is not valid JSON.`);
          return [path, value];
        }
      }),
  );
}

/** One local day, or two with `..` between, as seconds since the epoch. The last day is included. */
export function days(text: string): { since: number; until: number } {
  const [first = '', last = first, ...more] = text.split('..').map((day) => day.trim());
  const [since, end] = [first, last].map((day) => {
    const date = new Date(`${day}T00:00`);
    if (more.length === 0 && /^\d{4}-\d\d-\d\d$/.test(day) && date.getDate() === Number(day.slice(8)))
      return date;
    throw invalid('Write a day as 2026-03-01, or two as 2026-03-01..2026-03-31.');
  }) as [Date, Date];
  if (end < since) throw invalid('The first day is after the last. Swap them.');
  end.setDate(end.getDate() + 1);
  return { since: since.getTime() / 1000, until: end.getTime() / 1000 };
}
