import type { CreateOptions } from '../pools/change';
import type { Pool } from '../pools/pool';
import { sameName } from '../text';

/** The key of the tag that proves a pool to be a run's, and of the taint that keeps stray pods off it. */
export const RUN_MARK = 'poolwatch-run';

/** `long` fits in 12 characters, and `short` in the 6 that a Windows pool on AKS may have. */
export type Naming = 'long' | 'short';

/** The run's own part keeps two runs on one cluster apart. */
export function poolName(run: string, index: number, naming: Naming): string {
  let hash = 0;
  for (const character of run) hash = (hash * 131 + character.charCodeAt(0)) % 60_466_169;
  const token = hash.toString(36).padStart(5, '0');
  return naming === 'long'
    ? `pw${token}${String(index + 1).padStart(3, '0')}`
    : `p${token.slice(-2)}${(index + 1).toString(36).padStart(3, '0')}`;
}

/** A cluster's upgrade is a run too, but of the cluster's own pools, after which it names its steps. */
export function upgradeStep(pool: string | null | undefined): string {
  return `upgrade ${pool ?? ''}`;
}

export function runOf(pool: Pool): string | undefined {
  return Object.entries(pool.tags).find(([key]) => sameName(key, RUN_MARK))?.[1];
}

export function marked<Options extends CreateOptions>(options: Options, run: string): Options {
  const taints = (options.taints ?? []).filter((taint) => !taint.startsWith(`${RUN_MARK}=`));
  return {
    ...options,
    tags: { ...options.tags, [RUN_MARK]: run },
    taints: [...taints, `${RUN_MARK}=${run}:NoSchedule`],
  };
}
