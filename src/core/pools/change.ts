import type { Bounds } from './pool';

export type OperationKind = 'create' | 'scale' | 'upgrade' | 'delete' | 'update';

/** Counts are totals over all zones. A provider refuses, by name, an option that its cloud lacks. */
export interface CreateOptions {
  count?: number;
  size?: string;
  /** Makes a pool that can hold several sizes, in place of `count` and `size`. */
  sizes?: { size: string; count: number }[];
  zones?: string[];
  spot?: boolean;
  system?: boolean;
  osSku?: string;
  diskGiB?: number;
  maxPods?: number;
  /** A version, or `initial` or `target`, which the plan resolves. */
  version?: string;
  labels?: Record<string, string>;
  /** Each as `key=value:Effect`. */
  taints?: string[];
  tags?: Record<string, string>;
  autoscale?: Bounds;
  /** A pool of the same cluster whose configuration is the starting point. */
  like?: string;
  /** Fields of the request body by dotted path, applied last. */
  set?: Record<string, unknown>;
}

/** A new pool, in the terms of the options that would make it. */
export type NewPool = Omit<CreateOptions, 'like' | 'set'>;

export interface SurgeOptions {
  /** A count or a percentage. */
  maxSurge?: string;
  maxUnavailable?: string;
  strategy?: 'surge' | 'blue-green';
}

/** What the user asked for. The plan fills in what was left to a default, and the journal keeps the result. */
export type Change =
  | ({ action: 'create'; pool: string } & CreateOptions)
  | { action: 'scale'; pool: string; count: number; size?: string }
  /** Null bounds turn autoscaling off. The plan sets `limits` where they only hold the count, with no autoscaler. */
  | { action: 'autoscale'; pool: string; bounds: Bounds | null; size?: string; limits?: boolean }
  | { action: 'add-size'; pool: string; size: string; count: number }
  | { action: 'remove-size'; pool: string; size: string }
  /** By machine id or name; the plan turns names into ids. */
  | { action: 'remove-machines'; pool: string; machines: string[] }
  /** `to` is a version or `target`; `image` asks for the latest node image instead. */
  | ({ action: 'upgrade'; pool: string; to?: string; image?: boolean } & SurgeOptions)
  | { action: 'delete'; pool: string }
  /** Of the cluster. Only someone else's change to a pool's settings has a pool. */
  | { action: 'update'; pool?: string };

export type ChangeOf<Action extends Change['action']> = Extract<Change, { action: Action }>;

const KINDS: Record<Change['action'], OperationKind> = {
  create: 'create',
  scale: 'scale',
  autoscale: 'update',
  'add-size': 'scale',
  'remove-size': 'scale',
  'remove-machines': 'scale',
  upgrade: 'upgrade',
  delete: 'delete',
  update: 'update',
};

/** New autoscaling bounds that force another count are a scale. */
export function kindOf({
  change,
  from,
  to,
}: {
  change: Change;
  from: number | null;
  to: number | null;
}): OperationKind {
  return change.action === 'autoscale' && from !== to ? 'scale' : KINDS[change.action];
}

/** The cluster label that `update` toggles. */
export const UPDATE_LABEL = 'poolwatch-update';
