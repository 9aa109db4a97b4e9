import { hasKind, invalid, PoolwatchError } from '../core/errors';
import { stepCounts } from '../core/measure/steps';
import { checkPoolChange, expectationOf, findPool, sizeFor } from '../core/operation/plan/rules';
import type { Change, ChangeOf, SurgeOptions } from '../core/pools/change';
import { shortName, type Cluster, type ClusterRef } from '../core/pools/cluster';
import { presentMachines } from '../core/pools/machines';
import { countOf, groupOf, type Bounds, type Machine, type Pool, type PoolAction } from '../core/pools/pool';
import type { ChangeContext, Provider } from '../core/pools/provider';
import { compareVersions } from '../core/pools/versions';
import { runOf } from '../core/scenario/marks';
import { sameName } from '../core/text';
import type { Engine } from './engine';
import { nameCluster, type User } from './user';

// A change while it is being put together: what can be chosen, and the rules that apply as the user types.

/** A cluster as it was just read. */
export interface ClusterAtHand {
  engine: Engine;
  ref: ClusterRef;
  provider: Provider;
  context: ChangeContext;
}

export interface PoolAtHand extends ClusterAtHand {
  pool: Pool;
}

type PoolChange = Exclude<Change, { action: 'create' | 'update' }>;

/** For a change, a cluster that may not be changed is refused before anything more is asked. */
export async function readCluster(
  engine: Engine,
  written: string,
  purpose: 'read' | 'change',
  user: User,
): Promise<ClusterAtHand> {
  const { services } = engine;
  const ref = await nameCluster(engine, written, purpose, user);
  return user.wait(`Reading ${shortName(ref)}`, async (signal) => {
    const provider = await services.provider(ref);
    const cluster = await provider.cluster(services.pacer.caller({ signal }), ref);
    const forbidden = services.readOnly(cluster.ref) ?? cluster.readOnly;
    if (purpose === 'change' && forbidden !== null) throw invalid(forbidden);
    const pools = await services.pools.read(cluster.ref, { signal });
    return { engine, ref: cluster.ref, provider, context: { cluster, pools, pool: null } };
  });
}

/** A pool that refuses the action says why. */
export function selectPool(atHand: ClusterAtHand, name: string, action?: PoolAction): PoolAtHand {
  const { cluster, pools } = atHand.context;
  const pool = findPool(pools, name, cluster);
  const refusal = action && pool.actions[action];
  if (typeof refusal === 'string') throw invalid(refusal);
  return { ...atHand, context: { cluster, pools, pool }, pool };
}

/** Not one that a run has made and will delete. */
export function isOwn(pool: Pool): boolean {
  return runOf(pool) === undefined;
}

/** Whether a rule lets something pass. */
export function accepts(check: () => unknown): boolean {
  try {
    check();
    return true;
  } catch (error) {
    if (hasKind(error, 'invalid', 'not-found')) return false;
    throw error;
  }
}

/** What a command needs of its cluster. `plan` is an upgrade's, which only reads. */
export type Need = 'read' | 'change' | 'create' | 'update' | 'plan';

/** False where it is known, without a request, that the cluster would be refused. A pinned one may be unread. */
export async function couldServe(
  { services }: Engine,
  ref: ClusterRef,
  cluster: Cluster | undefined,
  need: Need,
): Promise<boolean> {
  if (need === 'read') return true;
  if (need !== 'plan' && services.readOnly(ref) !== null) return false;
  if (need === 'update' && cluster) return cluster.updatable;
  if (cluster?.readOnly) return false;
  if (need === 'change') return true;
  // Only a managed cluster has pools to create, versions to upgrade to, and an update.
  return (await services.provider(ref)).createOptions !== undefined;
}

export function checked<C extends PoolChange>({ pool, provider, context }: PoolAtHand, change: C): C {
  const size = sizeFor(change, pool);
  checkPoolChange(change, pool, size);
  provider.check(
    change.action === 'scale' || change.action === 'autoscale' ? { ...change, size } : change,
    context,
  );
  return change;
}

export function checkSteps(atHand: PoolAtHand, change: ChangeOf<'scale'>, step: number): void {
  const from = countOf(atHand.pool, change.size);
  for (const count of from === null ? [] : stepCounts(from, change.count, step))
    checked(atHand, { ...change, count });
}

/** The fewest nodes at a time by which the scale can go. */
export function smallestStep(atHand: PoolAtHand, change: ChangeOf<'scale'>): number {
  const steps = [1, atHand.pool.zones.length || 1];
  return steps.find((step) => accepts(() => checkSteps(atHand, change, step))) ?? 1;
}

/** Two values of each, since one may be what the pool has anyway. */
const SURGE_TRIALS = { maxSurge: ['2', '3'], maxUnavailable: ['2', '3'], strategy: ['surge', 'blue-green'] };
/** A count may be allowed only beside these. */
const SURGE_SETTINGS: SurgeOptions[] = [{}, { strategy: 'surge' }, { maxSurge: '0' }];

/** The options that this upgrade of this pool can be given. */
export function surgeOptionsOf(atHand: PoolAtHand, change: ChangeOf<'upgrade'>): string[] {
  const takes = (key: string, value: string) =>
    SURGE_SETTINGS.some((beside) => accepts(() => checked(atHand, { ...change, ...beside, [key]: value })));
  return Object.entries(SURGE_TRIALS).flatMap(([key, values]) =>
    values.every((value) => takes(key, value)) ? key : [],
  );
}

/** How the pool is upgraded when it is given no option, in nodes. */
export function ownSurge({ provider, pool }: PoolAtHand, change: ChangeOf<'upgrade'>): SurgeOptions {
  const rollout = provider.rollout?.(change, pool);
  if (!rollout) return {};
  if (rollout.order === 'blue-green') return { strategy: 'blue-green' };
  const { extraNodes, batchNodes } = rollout;
  const maxUnavailable = String(Math.max(0, batchNodes - extraNodes));
  return { strategy: 'surge', maxSurge: String(extraNodes), maxUnavailable };
}

export function scalingOf(
  { pool }: PoolAtHand,
  size?: string,
): { count: number | null; bounds: Bounds | null } {
  return { count: countOf(pool, size), bounds: pool.limits ?? expectationOf(pool, size).autoscale };
}

/** Why only its bounds can be changed, where the count belongs to an autoscaler. Throws for any other refusal. */
export function autoscalerRefusal({ pool }: PoolAtHand, size: string | undefined): string | null {
  try {
    const change = { action: 'scale', pool: pool.name, count: (countOf(pool, size) ?? 0) + 1, size } as const;
    checkPoolChange(change, pool, sizeFor(change, pool));
    return null;
  } catch (error) {
    if (error instanceof PoolwatchError && error.code === 'Autoscaled' && pool.actions.autoscale === true)
      return error.message;
    throw error;
  }
}

/** The versions that a pool can move to, newest first, and the node image. */
export async function upgradesOf(
  { engine, provider, context, pool }: PoolAtHand,
  signal: AbortSignal,
): Promise<{ versions: string[]; image: string | null }> {
  const { available = [], latestImage = null } =
    (await provider.versions?.(engine.services.pacer.caller({ signal }), context.cluster, pool)) ?? {};
  // A failed upgrade shows a version that its nodes do not run, and is finished by asking for it again.
  const retry = pool.activity === 'failed';
  return {
    versions: available.filter((version) => compareVersions(version, pool.version ?? '0') >= (retry ? 0 : 1)),
    image: retry || !sameName(latestImage, pool.image) ? latestImage : null,
  };
}

export async function machinesOf(
  { engine, provider, pool }: PoolAtHand,
  signal: AbortSignal,
): Promise<Machine[]> {
  return presentMachines(
    (await provider.machines(engine.services.pacer.caller({ signal }), pool)) ?? [],
    null,
  );
}

/** How many of the machines that were asked for the pool has. Null if that is unknown. */
export async function presentCount(
  atHand: PoolAtHand,
  size: string | undefined,
  signal: AbortSignal,
): Promise<number | null> {
  const { engine, provider, pool } = atHand;
  const actual = (size === undefined ? pool : groupOf(pool, size))?.actual ?? null;
  if (pool.activity === 'settled') return actual ?? countOf(pool, size);
  const machines = await provider.machines(engine.services.pacer.caller({ signal }), pool).catch(() => null);
  if (!machines) return actual;
  const lost = ['failed', 'deallocated'];
  return presentMachines(machines, size ?? null).filter(({ condition }) => !lost.includes(condition)).length;
}
