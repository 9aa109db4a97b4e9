import { invalid } from '../core/errors';
import { checkCreate } from '../core/operation/plan/rules';
import type { CreateOptions } from '../core/pools/change';
import type { Pool } from '../core/pools/pool';
import type { CheckedChange } from '../core/pools/provider';
import { copyScenario, sameSettings, type CopyRequest } from '../core/scenario/copy';
import { accepts, isOwn, type ClusterAtHand } from './drafts';

// A new pool while it is being put together: what can be chosen, and what the choices come to.

export { COPY_CHANGES, copyScenario, type CopyRequest } from '../core/scenario/copy';

/** Stands in for a name that is not chosen yet. It is short enough for every kind of pool. */
const UNNAMED = 'pw0new';
/** More zones than any region has. */
const MOST_ZONES = 12;

type Draft = CreateOptions & { pool?: string };

/** The options that a new pool can be given. Throws where none can be made. */
export function createOptionsOf({ provider, context }: ClusterAtHand): readonly string[] {
  if (!provider.createOptions) checkCreate({ action: 'create', pool: '' }, provider, context);
  return provider.createOptions ?? [];
}

export function checkPoolName({ provider, context }: ClusterAtHand, pool: string): void {
  checkCreate({ action: 'create', pool }, provider, context);
}

export function checkNewPool({ provider, context }: ClusterAtHand, draft: Draft): CheckedChange {
  const change = { action: 'create', pool: UNNAMED, ...draft } as const;
  checkCreate(change, provider, context);
  return provider.check(change, context);
}

export function isPossible(atHand: ClusterAtHand, draft: Draft): boolean {
  return accepts(() => checkNewPool(atHand, draft));
}

/** Each option's value once defaults and the copied pool are applied. Nothing while the draft breaks a rule. */
export function outcomeOf(atHand: ClusterAtHand, draft: Draft): CreateOptions {
  if (!isPossible(atHand, draft)) return {};
  const { count, size, newPool } = checkNewPool(atHand, draft);
  return newPool?.sizes ? newPool : { count, size, ...newPool };
}

/** The fewest nodes, 1 or more, that suit every draft. Null where no one count does, as for several sizes. */
export function fewestNodes(atHand: ClusterAtHand, ...drafts: Draft[]): number | null {
  const floors = drafts.flatMap((draft) => outcomeOf(atHand, draft).autoscale?.min ?? []);
  const counts = [1, ...floors].flatMap((least) =>
    Array.from({ length: MOST_ZONES }, (_, more) => Math.max(1, least) + more),
  );
  return counts.find((count) => drafts.every((draft) => isPossible(atHand, { ...draft, count }))) ?? null;
}

export function copyablePools({ context }: ClusterAtHand): Pool[] {
  return context.pools.filter((pool) => isOwn(pool) && pool.actions.copy === true);
}

/** What a new pool may run, newest first. */
export async function newPoolVersions(
  { engine, provider, context }: ClusterAtHand,
  signal: AbortSignal,
): Promise<string[]> {
  const calls = engine.services.pacer.caller({ signal });
  return (await provider.versions?.(calls, context.cluster, null))?.available ?? [];
}

/** The two pools of a benchmark. Throws if the changed one cannot be made, or would not differ. */
export function checkCopies(atHand: ClusterAtHand, request: CopyRequest): Draft[] {
  const original = { like: request.pool, count: request.count };
  const changed = { ...original, ...copyScenario(request).variants?.changed };
  if (sameSettings(checkNewPool(atHand, original).settings, checkNewPool(atHand, changed).settings))
    throw invalid(`${request.pool} has that already. Give another value.`);
  return [original, changed];
}
