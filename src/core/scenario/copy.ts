import { MOST_REPETITIONS } from '../analysis/comparison';
import { invalid } from '../errors';
import type { ClusterRef } from '../pools/cluster';
import { blocker, type Finding } from '../pools/finding';
import type { RunListing } from './run-view';
import { variantSchema, type Scenario } from './schema';

const asText = (text: string) => text;
const asNumber = (text: string) => (/^\d+$/.test(text) ? Number(text) : null);
const FLAGS: Record<string, boolean> = { true: true, yes: true, false: false, no: false };

/** What a copy can differ in. Offer those that are among the provider's `createOptions`. */
export const COPY_CHANGES = [
  { key: 'size', label: 'Machine size', example: 'Standard_D4ds_v5 or e2-standard-4', read: asText },
  { key: 'version', label: 'Kubernetes version', example: '1.33, initial or target', read: asText },
  { key: 'osSku', label: 'OS image', example: 'Ubuntu or UBUNTU_CONTAINERD', read: asText },
  { key: 'diskGiB', label: 'Disk size in GiB', example: '256', read: asNumber },
  { key: 'maxPods', label: 'Maximum pods', example: '110', read: asNumber },
  {
    key: 'spot',
    label: 'Spot',
    example: 'yes or no',
    read: (text: string) => FLAGS[text.toLowerCase()] ?? null,
  },
  { key: 'zones', label: 'Zones', example: '1,2,3', read: (text: string) => text.split(/[\s,]+/) },
] as const;

export interface CopyRequest {
  cluster: ClusterRef;
  pool: string;
  key: (typeof COPY_CHANGES)[number]['key'];
  /** As the user typed it. */
  value: string;
  /** Nodes in each copy; as many as the pool has unless given. */
  count?: number;
  repeat?: number;
}

/** Two copies of a pool, one as it is and one with one thing changed. The pool itself is only read. */
export function copyScenario({ cluster, pool, key, value, count, repeat = 10 }: CopyRequest): Scenario {
  const change = COPY_CHANGES.find((candidate) => candidate.key === key);
  const changed = variantSchema.safeParse({ [key]: change?.read(value.trim()) }).data;
  if (!change || !changed) {
    throw invalid(`"${value.slice(0, 40)}" will not do for ${key}. Write it like ${change?.example ?? ''}.`);
  }
  if (repeat > MOST_REPETITIONS) throw invalid(`Give ${MOST_REPETITIONS} repetitions or fewer.`);
  return {
    name: `a copy of ${pool} with ${key} ${value.trim()}`,
    cluster,
    repeat,
    variants: { original: {}, changed },
    steps: [{ create: { like: pool, ...(count === undefined ? {} : { count }) } }, 'delete'],
  };
}

const isCopy = (variants: (string | null)[]) => variants.join() === 'original,changed';

export function sameSettings(one: object | undefined, other: object | undefined): boolean {
  return one !== undefined && JSON.stringify(canonical(one)) === JSON.stringify(canonical(other));
}

/** The same for settings that differ only in case, in order, or in spelling out a false. */
function canonical(value: unknown): unknown {
  if (typeof value === 'string') return value.toLowerCase();
  if (typeof value !== 'object' || value === null) return value;
  const parts = Array.isArray(value)
    ? value.map(canonical)
    : Object.entries(value).flatMap(([key, part]) =>
        part == null || part === false ? [] : [[key, canonical(part)]],
      );
  return parts.map((part) => JSON.stringify(part)).sort();
}

/** A copy whose change changes nothing would pay for every pool, and compare a pool with itself. */
export function sameCopies(
  sides: {
    variant: string | null;
    cluster: string;
    pools: number;
    concurrency: number;
    settings: (object | undefined)[];
  }[],
): Finding[] {
  const [original, changed] = sides.map(({ cluster, pools, concurrency, settings }) =>
    settings[0] ? JSON.stringify([cluster, pools, concurrency, settings.map(canonical)]) : null,
  );
  if (!isCopy(sides.map(({ variant }) => variant)) || !original || original !== changed) return [];
  const message = 'The changed copy would be the same as the original, so there is nothing to compare.';
  return [
    {
      ...blocker('SameVariants', 'changed', message, 'Give a value that the pool does not have.'),
      pool: null,
    },
  ];
}

/** The two sides of a copy's comparison. They are known by their names, so a resumed run has them too. */
export function sidesOfCopy({ id, variants }: RunListing): { baseline: string; candidate: string } | null {
  return isCopy(variants) ? { baseline: `${id}:original`, candidate: `${id}:changed` } : null;
}
