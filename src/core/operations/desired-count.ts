import type { Pool } from '../pools/pool';
import type { Instant } from '../time/clock';
import { secondsBetween } from '../time/elapsed';
import type { Goal, Intent } from '../timing/events';
import { readPool } from './diagnosing';
import type { Session } from './session';

const REFRESH_SECONDS = 30;

/** A pool with no count of its own, as under Karpenter, is heading for the machines that it has asked for. */
export function targetOf(pool: Pool): number | null {
  return pool.desired ?? pool.actual;
}

/** The goal of someone else's scale. Machines that are broken or unregistered are awaited like the rest. */
export function goalOfScale(from: number | null, to: number, pool: Pool | undefined): Goal {
  if (to >= (from ?? 0)) return { type: 'ready', expected: to };
  return { type: 'at-most', expected: to, poweredOnly: pool?.deallocates ?? false, leaving: [] };
}

function revisedGoal(goal: Goal, { origin, from }: Intent, pool: Pool, desired: number): Goal {
  if (goal.type === 'upgraded') return { ...goal, expected: desired };
  const revised = goalOfScale(from, desired, pool);
  if (origin === 'attached' || goal.type === 'none') return revised;
  // An autoscaler that goes further is still making this change; one that turns back has begun another.
  const further = goal.type === 'ready' ? desired > goal.expected : desired < goal.expected;
  return further ? revised : goal;
}

/** Keeps a goal in step with the pool's count where that is not ours to fix: in an upgrade, or another's change. */
export class DesiredCount {
  private read: { at: Instant; controlPlane: string } | undefined;

  constructor(private readonly session: Session) {}

  async refreshIfDue(): Promise<void> {
    const { state, services, intent, signal } = this.session;
    const controlPlane = state.controlPlane.state;
    if (!this.isDue(controlPlane)) return;
    const pool = await readPool(this.session, signal).catch(() => undefined);
    this.read = { at: services.clock.now(), controlPlane };
    const desired = pool ? targetOf(pool) : null;
    if (!pool || desired === null || !state.goal) return;
    const goal = revisedGoal(state.goal, intent, pool, desired);
    if (JSON.stringify(goal) !== JSON.stringify(state.goal)) this.session.emit({ type: 'goal', goal });
  }

  private isDue(controlPlane: string): boolean {
    const { state, services, intent } = this.session;
    const first = this.read?.controlPlane !== controlPlane;
    const stale =
      first || secondsBetween(this.read?.at ?? intent.at, services.clock.now()) >= REFRESH_SECONDS;
    // While an upgrade runs, the count includes its surge.
    if (state.goal?.type === 'upgraded') return controlPlane === 'done' && stale;
    if (intent.origin === 'poolwatch' || state.goal?.type === 'none' || intent.change.action === 'delete')
      return false;
    return controlPlane === 'done' ? first : stale;
  }
}
