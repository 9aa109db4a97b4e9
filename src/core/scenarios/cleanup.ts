import { CLEAN_UP_STEP, groupBy } from '../analysis/groups';
import type { Operations } from '../operations/operations';
import { listOf, plural } from '../text';
import { keyOf } from './run-log';
import { Latch, type RunSession } from './run-session';
import type { Leftover } from './run-view';
import { sweep, sweepRun, type Swept } from './sweep';

/** What `cleanup` would delete. Making one changes nothing. */
export interface CleanupPlan {
  pools: Leftover[];
  /** Runs that are still going, whose pools are theirs to delete. */
  skipped: string[];
}

export interface CleanupResult {
  deleted: Leftover[];
  leftovers: Leftover[];
}

export function describeCleanup({ pools, skipped }: CleanupPlan): { title: string; details: string[] } {
  const groups = groupBy(pools, ({ run, cluster }) => `Run ${run}, in ${cluster}`);
  return {
    title: pools.length > 0 ? `Delete ${plural(pools.length, 'leftover pool')}` : 'No pools are left over',
    details: [
      ...[...groups].map(
        ([place, members]) =>
          `${place}: ${listOf(
            members.map(({ pool }) => pool),
            20,
          )}`,
      ),
      ...(pools.length > 0
        ? ["Each is deleted with its nodes, and only if it still has its run's tag."]
        : []),
      ...skipped.map((id) => `Run ${id} is still going, so its pools are left alone.`),
    ],
  };
}

function resultOf({ deleted, left, foreign }: Swept): CleanupResult {
  return { deleted, leftovers: [...left, ...foreign] };
}

/** Cleaning up after an interrupted run ends it: it cannot go on without its pools. */
export async function cleanUpRun(session: RunSession, pools: Leftover[]): Promise<CleanupResult> {
  const { state } = session;
  if (state.end) session.halted.set();
  else session.stop();
  await session.recover();
  const swept = await sweepRun(session, pools, { repetition: 1, variant: null });
  // It has been named twice now, and is not ours to delete.
  for (const { cluster, pool } of swept.foreign) session.emit({ type: 'released', cluster, pool });
  if (!state.end && !session.suspended.isSet()) session.emit({ type: 'ended', outcome: 'cancelled' });
  return resultOf(swept);
}

/** For a run that this machine has no journal of. */
export async function cleanUpByTag(
  operations: Operations,
  run: string,
  pools: Leftover[],
): Promise<CleanupResult> {
  const tag = { id: run, step: CLEAN_UP_STEP, repetition: 1, variant: null };
  return resultOf(
    await sweep({ operations, halted: new Latch(), suspended: new Latch(), options: {}, tag }, pools),
  );
}

export function distinct(pools: Leftover[]): Leftover[] {
  return [...new Map(pools.map((leftover) => [keyOf(leftover), leftover])).values()];
}
