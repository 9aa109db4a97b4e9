import { invalid, type PoolwatchError } from '../core/errors';
import type { Bounds } from '../core/pools/pool';
import { listOf } from '../core/text';
import { parseDuration } from '../core/time/duration';

/** Reads what a user typed. `name` is the flag, variable or setting that it was written for; a box has none. */
export type Reader<T> = (text: string, name?: string) => T;

function bad(name: string | undefined, text: string, wanted: string): PoolwatchError {
  return invalid(
    name === undefined ? `Give ${wanted}.` : `${name} takes ${wanted}; "${text.slice(0, 60)}" is not that.`,
  );
}

export function wholeNumber(least: number): Reader<number> {
  return (text, name) => {
    if (/^\d{1,9}$/.test(text) && Number(text) >= least) return Number(text);
    throw bad(name, text, `a whole number, ${least} or more`);
  };
}

export const count = wholeNumber(0);

export const nonEmpty: Reader<string> = (text, name = 'The answer') => {
  if (text.trim() === '') throw invalid(`${name} is empty. Give it a value, or leave it out.`);
  return text;
};

export const word: Reader<string> = (text, name) => {
  if (/^\S+$/.test(text)) return text;
  throw bad(name, text, 'one name, without spaces');
};

export const duration: Reader<number> = (text, name = 'The time') => parseDuration(text, name);

export const positiveDuration: Reader<number> = (text, name) => {
  const seconds = duration(text, name);
  if (seconds > 0) return seconds;
  throw bad(name, text, 'a duration above zero, such as 90s');
};

/** Whole days, as seconds. A bare number or `6m` could be meant as days or months, and would delete far more. */
export const wholeDays: Reader<number> = (text, name) => {
  if (/^[1-9]\d{0,4}d$/i.test(text)) return parseInt(text, 10) * DAY_SECONDS;
  throw bad(name, text, 'a number of days, such as 90d');
};

export interface Address {
  host: string;
  port: number;
}

/** `HOST:PORT`, `[IPV6]:PORT`, or a bare port, which means loopback. */
export const address: Reader<Address> = (text, name) => {
  const [, v6, host, port] = /^(?:(?:\[([\da-f:.]+)\]|([\w.-]+)):)?(\d{1,5})$/i.exec(text.trim()) ?? [];
  if (Number(port) <= 65_535) return { host: v6 ?? host ?? '127.0.0.1', port: Number(port) };
  throw bad(name, text, 'a port for this machine alone (9464), or HOST:PORT (0.0.0.0:9464)');
};

export const yesOrNo: Reader<boolean> = (text, name) => {
  if (/^(1|true|yes|on)$/i.test(text)) return true;
  if (/^(0|false|no|off)$/i.test(text)) return false;
  throw bad(name, text, 'true or false');
};

export function oneOf<const Choice extends string>(choices: readonly Choice[]): Reader<Choice> {
  return (text, name) => {
    const choice = choices.find((candidate) => candidate.toLowerCase() === text.toLowerCase());
    if (choice) return choice;
    throw bad(name, text, `one of ${listOf(choices)}`);
  };
}

export const commaList: Reader<string[]> = (text, name) =>
  nonEmpty(text, name)
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean);

/** A comma between braces, as in `{prod,live}-*`, is part of one pattern. */
export const patternList: Reader<string[]> = (text, name) =>
  commaList(text, name)
    .join(',')
    .split(/,(?![^{}]*\})/)
    .filter(Boolean);

export const pair: Reader<[string, string]> = (text, name) => {
  const split = text.indexOf('=');
  if (split < 1) throw bad(name, text, 'KEY=VALUE');
  return [text.slice(0, split).trim(), text.slice(split + 1).trim()];
};

export const pairs: Reader<Record<string, string>> = (text, name) =>
  Object.fromEntries(commaList(text, name).map((item) => pair(item, name)));

/** `PATH=VALUE`, whose value is JSON where it reads as JSON, and text otherwise. */
export const assignment: Reader<[string, unknown]> = (text, name) => {
  const [path, value] = pair(text, name);
  try {
    return [path, JSON.parse(value)];
  } catch {
    if (/^\s*[[{]/.test(value)) throw bad(name, value, 'valid JSON for a list or an object');
    return [path, value];
  }
};

/** Assignments between semicolons, which a JSON string may hold too. */
export const assignments: Reader<Record<string, unknown>> = (text, name) =>
  Object.fromEntries(
    (text.match(/(?:"(?:\\.|[^"\\])*"|[^;])+/g) ?? [])
      .filter((item) => item.trim() !== '')
      .map((item) => assignment(item.trim(), name)),
  );

export const bounds: Reader<Bounds> = (text, name) => {
  const [, min, max] = /^(\d{1,9})\s*(?:[-–:,\s]|\.\.|to)\s*(\d{1,9})$/.exec(text) ?? [];
  if (min === undefined) throw bad(name, text, 'the minimum and the maximum, such as 1-10');
  if (Number(min) > Number(max))
    throw invalid(`The minimum (${min}) is above the maximum. Lower it, or raise the maximum.`);
  return { min: Number(min), max: Number(max) };
};

export const strategy = oneOf(['surge', 'blue-green']);

export const sizeCounts: Reader<{ size: string; count: number }[]> = (text, name) =>
  commaList(text, name).map((item) => {
    const [, size, digits] = /^([^=\s]+)\s*=\s*(\d{1,9})$/.exec(item) ?? [];
    if (size === undefined) throw bad(name, item, 'SIZE=COUNT, such as Standard_D4s_v5=2');
    return { size, count: Number(digits) };
  });

export const countOrPercent: Reader<string> = (text, name) => {
  if (/^\d{1,9}%?$/.test(text)) return text;
  throw bad(name, text, 'a count or a percentage, such as 2 or 33%');
};

/** `10%` or `0.1`, as a fraction. A bare `10` could mean either, so it is refused. */
export const fraction: Reader<number> = (text, name) => {
  const [, digits, percent] = /^(\d{1,4}(?:\.\d{1,6})?)(%?)$/.exec(text) ?? [];
  if (percent) return Number(digits) / 100;
  if (digits !== undefined && Number(digits) < 1) return Number(digits);
  throw bad(name, text, 'a percentage, such as 10%');
};

const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?$/;
const DAY_SECONDS = 86_400;

/** A UTC date or time, or an age such as `7d`, in seconds since the epoch. A date as an `end` includes that day. */
export function moment(edge: 'start' | 'end'): Reader<number> {
  return (text, name) => {
    if (/^\d{1,5}d$/.test(text)) return Date.now() / 1000 - parseInt(text, 10) * DAY_SECONDS;
    if (/^[\d.hms]+[hms]$/.test(text)) return Date.now() / 1000 - duration(text, name);
    const [, day = '', time, zone = 'Z'] = ISO_TIME.exec(text) ?? [];
    const seconds = Date.parse(`${day}T${time ?? '00:00'}${zone}`) / 1000;
    // Date.parse rolls 30 February over into March.
    if (Number.isNaN(seconds) || !new Date(day).toISOString().startsWith(day)) {
      throw bad(name, text, 'a date (2026-01-05), a UTC time (2026-01-05T10:00) or an age (7d)');
    }
    return time === undefined && edge === 'end' ? seconds + DAY_SECONDS : seconds;
  };
}

/** A moment before which history is deleted. `6m` could be meant as months, and would delete nearly all. */
export const cutoff: Reader<number> = (text, name) => {
  if (/^[\d.]+m$/.test(text))
    throw bad(name, text, 'an age in days (180d) or hours (2h), since m means minutes');
  return moment('start')(text, name);
};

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
