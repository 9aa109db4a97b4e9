import type { KubeObject } from './objects';
import { badRequest } from './status';

export type Selector = (object: KubeObject) => boolean;

function requirement(text: string, read: (object: KubeObject, key: string) => string | undefined): Selector {
  const parts = /^\s*(!?)([\w./-]+)\s*(?:(!=|==?)\s*([\w./:-]*)|\s(in|notin)\s*\(([^)]*)\))?\s*$/.exec(text);
  if (!parts) throw badRequest(`unable to parse requirement: ${text}`);
  const [, absent, key = '', operator, value = '', setOperator, set] = parts;
  if (!operator && !setOperator) return (object) => (read(object, key) === undefined) === (absent === '!');
  const values = set?.split(',').map((member) => member.trim()) ?? [value];
  const wanted = operator !== '!=' && setOperator !== 'notin';
  return (object) => values.some((member) => member === read(object, key)) === wanted;
}

function fieldOf(object: KubeObject, path: string): string {
  const value = path
    .split('.')
    .reduce<unknown>((parent, key) => (parent as Record<string, unknown> | undefined)?.[key], object);
  return typeof value === 'string' || typeof value === 'boolean' ? String(value) : '';
}

/** What a list's or a watch's namespace, `labelSelector` and `fieldSelector` let through. */
export function selectorOf(query: Record<string, string>, namespace: string | undefined): Selector {
  const split = (selector = '') => selector.split(/,(?![^(]*\))/).filter(Boolean);
  const tests = [
    ...split(query.labelSelector).map((text) =>
      requirement(text, ({ metadata }, key) => metadata.labels?.[key]),
    ),
    ...split(query.fieldSelector).map((text) => requirement(text, fieldOf)),
  ];
  return (object) =>
    (namespace === undefined || object.metadata.namespace === namespace) &&
    tests.every((test) => test(object));
}
