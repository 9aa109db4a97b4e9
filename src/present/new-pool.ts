import type { CreateOptions } from '../core/pools/change';
import type { Bounds } from '../core/pools/pool';

export const boundsText = ({ min, max }: Bounds) => `${min}-${max}`;

/** One of a new pool's options, as it would be typed. Empty where it has no value. */
export function optionText(options: CreateOptions, key: keyof CreateOptions): string {
  if (key === 'autoscale') return options.autoscale ? boundsText(options.autoscale) : '';
  if (key === 'sizes') return (options.sizes ?? []).map(({ size, count }) => `${size}=${count}`).join(', ');
  const value = options[key] ?? '';
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  if (typeof value !== 'object') return String(value);
  if (Array.isArray(value)) return value.join(', ');
  return Object.entries(value)
    .map(([name, part]) => `${name}=${typeof part === 'string' ? part : JSON.stringify(part)}`)
    .join(key === 'set' ? '; ' : ', ');
}

const SHOWN: [keyof CreateOptions, string][] = [
  ['like', 'Like'],
  ['sizes', 'Sizes'],
  ['autoscale', 'Minimum and maximum'],
  ['zones', 'Zones'],
  ['version', 'Kubernetes'],
  ['osSku', 'OS'],
  ['diskGiB', 'Disk in GiB'],
  ['maxPods', 'Most pods on a node'],
  ['labels', 'Labels'],
  ['taints', 'Taints'],
  ['tags', 'Tags'],
];

/** A line for each thing that the pool will have. Fields set by path are only named: one may hold a secret. */
export function newPoolLines(pool: CreateOptions): string[] {
  const kinds = [pool.system && 'system pool', pool.spot && 'spot machines'].filter(Boolean).join(', ');
  const lines = [
    ['Kind', kinds],
    ...SHOWN.map(([key, name]) => [name, optionText(pool, key)]),
    ['Also set', Object.keys(pool.set ?? {}).join(', ')],
  ];
  return lines.filter(([, text]) => text).map((line) => line.join(': '));
}
