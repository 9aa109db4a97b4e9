import { invalid, PoolwatchError } from '../../errors';
import type { Change, ChangeOf } from '../../pools/change';
import type { Cluster } from '../../pools/cluster';
import { hasSeveralSizes } from '../../pools/machines';
import { countOf, groupOf, type Bounds, type Pool } from '../../pools/pool';
import type { ChangeContext, Provider } from '../../pools/provider';
import { listOf, plural, sameName } from '../../text';
import type { Expectation } from './plan';

/** The rules that hold on every cloud. Each provider adds its own in `check`. */

export function findPool(pools: readonly Pool[], name: string, cluster: Cluster): Pool {
  const pool =
    pools.find((candidate) => candidate.name === name) ?? pools.find((p) => sameName(p.name, name));
  if (pool) return pool;
  const others =
    pools.length > 0
      ? `Choose among ${listOf(
          pools.map((p) => p.name),
          20,
        )}.`
      : (cluster.readOnly ?? 'It has no pools.');
  throw new PoolwatchError('not-found', `${cluster.name} has no pool named "${name}". ${others}`);
}

export function checkCount(count: number, what = 'The count'): void {
  if (!Number.isSafeInteger(count) || count < 0) {
    throw invalid(`${what} must be a whole number, 0 or more; ${count} is not.`);
  }
}

function checkBounds({ min, max }: Bounds): void {
  checkCount(min, 'The minimum');
  checkCount(max, 'The maximum');
  if (min > max)
    throw invalid(`The minimum (${min}) is above the maximum (${max}). Lower it, or raise the maximum.`);
}

export function checkCreate(
  change: ChangeOf<'create'>,
  provider: Provider,
  { cluster, pools }: ChangeContext,
): void {
  if (!provider.createOptions) {
    throw invalid(
      `Poolwatch cannot create pools in ${cluster.ref}. Create it with the tool that manages them.`,
    );
  }
  const problem = provider.nameProblem?.(change.pool) ?? null;
  if (problem !== null) throw invalid(problem);
  if (pools.some((pool) => sameName(pool.name, change.pool))) {
    throw invalid(
      `${cluster.name} already has a pool named "${change.pool}". Choose another name, or scale that pool.`,
    );
  }
  const { action: _action, pool: _pool, ...options } = change;
  const taken: readonly string[] = provider.createOptions;
  const foreign = Object.entries<unknown>(options).find(
    ([key, value]) => value !== undefined && !taken.includes(key),
  );
  if (foreign) throw invalid(`${provider.cloud} pools have no "${foreign[0]}" option. Leave it out.`);
  if (change.like !== undefined) findPool(pools, change.like, cluster);
  if (change.count !== undefined) checkCount(change.count);
  for (const { count } of change.sizes ?? []) checkCount(count);
  if (change.autoscale) checkBounds(change.autoscale);
}

/** The one size that a change applies to, in the pool's own spelling; undefined for the whole pool. */
export function sizeFor(change: Change, pool: Pool): string | undefined {
  if (change.action === 'add-size') {
    if (!groupOf(pool, change.size)) return change.size;
    throw invalid(`${pool.name} already has ${change.size}. Scale that size instead.`);
  }
  if (change.action !== 'scale' && change.action !== 'autoscale' && change.action !== 'remove-size')
    return undefined;
  const sizes = listOf(pool.groups.map((group) => group.size));
  if (change.size === undefined && pool.groups.length > 1) {
    throw invalid(`${pool.name} has several sizes. Give the size to change: ${sizes}.`);
  }
  const group = change.size === undefined ? pool.groups[0] : groupOf(pool, change.size);
  if (change.size !== undefined && !group) {
    throw invalid(
      `${pool.name} has no machines of size ${change.size}. ${sizes ? `It has ${sizes}.` : 'Leave the size out.'}`,
    );
  }
  return hasSeveralSizes(pool) ? group?.size : undefined;
}

function boundsOf(pool: Pool, size: string | undefined): Bounds | null {
  return size === undefined ? pool.autoscale : (groupOf(pool, size)?.autoscale ?? null);
}

export function checkPoolChange(
  change: Exclude<Change, { action: 'create' | 'update' }>,
  pool: Pool,
  size?: string,
): void {
  const allowed = pool.actions[change.action];
  if (allowed === undefined) {
    throw invalid(
      `${pool.name} does not support ${change.action}. It supports ${listOf(Object.keys(pool.actions)) || 'no change'}.`,
    );
  }
  if (allowed !== true) throw invalid(allowed);
  if (change.action === 'autoscale' && change.bounds) checkBounds(change.bounds);
  if (change.action === 'add-size') checkCount(change.count);
  if (change.action !== 'scale') return;

  checkCount(change.count);
  const subject = size === undefined ? pool.name : `${size} in ${pool.name}`;
  const bounds = boundsOf(pool, size);
  if (bounds) {
    throw new PoolwatchError(
      'invalid',
      `${subject} is autoscaled (minimum ${bounds.min}, maximum ${bounds.max}), so its count is not set by hand. Change its minimum and maximum instead.`,
      { code: 'Autoscaled' },
    );
  }
  const { min = 0, max = Infinity } = pool.limits ?? {};
  if (change.count < min || change.count > max) {
    throw invalid(
      `${pool.name} is limited to between ${min} and ${max} nodes, and ${change.count} is outside that. Change its minimum and maximum first.`,
    );
  }
  // A failed pool can keep a count that it never reached, and asking again is how it is mended.
  const reached =
    pool.activity !== 'failed' && (size !== undefined || (pool.actual ?? pool.desired) === pool.desired);
  if (change.count === countOf(pool, size) && reached) {
    throw invalid(`${subject} already has ${plural(change.count, 'node')}. Give another count.`);
  }
}

export function expectationOf(pool: Pool, size: string | undefined): Expectation {
  const autoscale = boundsOf(pool, size);
  const autoscaled =
    autoscale !== null || (size === undefined && pool.groups.some((group) => group.autoscale));
  return { count: autoscaled ? null : countOf(pool, size), version: pool.version, autoscale };
}

/** Throws if someone else has changed the pool's count, version or autoscaling since it was confirmed. */
export function checkUnchanged(expected: Expectation, pool: Pool, size: string | undefined): void {
  const found = expectationOf(pool, size);
  const bounds = (value: Bounds | null) => (value ? `${value.min} to ${value.max}` : 'off');
  const difference = [
    { what: 'autoscaling', was: bounds(expected.autoscale), is: bounds(found.autoscale) },
    { what: 'count', was: expected.count, is: expected.count === null ? null : found.count },
    { what: 'version', was: expected.version, is: found.version },
  ].find(({ was, is }) => was !== is);
  if (!difference) return;
  const { what, was, is } = difference;
  const evictable = what === 'count' && pool.spot && Number(is) < Number(was);
  throw new PoolwatchError(
    'invalid',
    `${evictable ? 'An eviction or someone else' : 'Someone else'} changed ${pool.name}: its ${what} was ${was ?? 'unknown'} and is now ${is ?? 'unknown'}. This change was not made; check the pool and ask again.`,
    { code: 'PoolChanged' },
  );
}
