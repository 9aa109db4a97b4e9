import { createHash } from 'node:crypto';
import { invalid } from '../core/errors';

export type Fields = Record<string, unknown>;

const INHERITED = ['__proto__', 'prototype', 'constructor'];

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function without(fields: Fields, keys: readonly string[]): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([key]) => !keys.includes(key)));
}

/** Leaves out what is undefined, so that spreading the result overwrites nothing with it. */
export function defined(fields: Fields): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
}

/** A copy with each dotted path set. A number indexes a list, and `\.` is a dot within a key. */
export function withPaths(body: Fields, paths: Fields = {}): Fields {
  const copy = structuredClone(body);
  for (const [path, value] of Object.entries(paths)) {
    const keys = path.split(/(?<!\\)\./).map((key) => key.replaceAll('\\.', '.'));
    if (keys.some((key) => key === '' || INHERITED.includes(key))) {
      throw invalid(
        `"${path}" is not a field's path. Write names joined by dots, such as upgradeSettings.maxSurge.`,
      );
    }
    let holder: unknown = copy;
    for (const [depth, key] of keys.entries()) {
      const fits = Array.isArray(holder)
        ? /^\d+$/.test(key) && Number(key) <= holder.length
        : isFields(holder);
      if (!fits)
        throw invalid(
          `"${path}" cannot be set: ${keys.slice(0, depth).join('.')} has no place for "${key}".`,
        );
      const fields = holder as Fields;
      const next = keys[depth + 1];
      const present = Object.hasOwn(fields, key) ? fields[key] : undefined;
      fields[key] = next === undefined ? structuredClone(value) : (present ?? (/^\d+$/.test(next) ? [] : {}));
      holder = fields[key];
    }
  }
  return copy;
}

/** Equal for equal JSON, whatever the order of its keys; a null is the same as an absent field. */
export function fingerprint(value: unknown): string {
  const text = JSON.stringify(value ?? null, (_key, item: unknown) =>
    isFields(item)
      ? Object.fromEntries(
          Object.entries(item)
            .filter(([, field]) => field !== null)
            .sort(([a], [b]) => (a < b ? -1 : 1)),
        )
      : item,
  );
  return createHash('sha256').update(text).digest('hex').slice(0, 16);
}
