import type { Span } from '../time/elapsed';
import type { Goal } from './events';
import { expectedOf, meets } from './goal';
import type { Tally } from './node-ledger';

export interface GoalMet {
  /** Null while the goal is not met. */
  at: (Span & { live: boolean }) | null;
  /** It was met, then lost again while the control plane was still at work. */
  resumed: boolean;
  /** It was lost at a time that cannot be told from the control plane's end. */
  doubtful: boolean;
}

/** Inside a gap, the time of the node that completed the goal, if its own timestamp tells. */
function bestTime(goal: Goal, tally: Tally): number {
  if (tally.moment.live || goal.type === 'at-most' || goal.type === 'none') return tally.moment.best;
  const surplus = goal.type === 'ready' ? tally.ready - expectedOf(goal, tally) : 0;
  return tally.arrivals.at(-1 - surplus) ?? tally.moment.best;
}

const searches = new WeakMap<readonly Tally[], { goal: Goal; index: number }>();

/** Tallies are only ever added, and this is asked after each, so a search goes on from where the last one ended. */
function firstMeeting(goal: Goal, tallies: readonly Tally[]): number {
  const last = searches.get(tallies);
  let index = last?.goal === goal ? last.index : 0;
  for (let tally = tallies[index]; tally && !meets(goal, tally); tally = tallies[index]) index++;
  searches.set(tallies, { goal, index });
  return index;
}

/**
 * When the goal was met for good. Meeting it is provisional until the control plane ends: lost before then,
 * the clock resumes; lost afterwards, it stays stopped. Where the order is unknown, the bounds cover both.
 */
function firstMetForGood(goal: Goal, tallies: readonly Tally[], controlPlaneEnd: Span | null): GoalMet {
  let met: GoalMet['at'] = null;
  let perhaps: (NonNullable<GoalMet['at']> & { likely: boolean }) | null = null;
  let resumed = false;
  const first = firstMeeting(goal, tallies);
  for (const [later, tally] of tallies.slice(first).entries()) {
    const index = first + later;
    const { low, best, high, live } = tally.moment;
    const afterEnd = controlPlaneEnd !== null && low >= controlPlaneEnd.high;
    if (met && afterEnd) break;
    // An excused node that comes back upgraded was not deallocated after all, and was outdated until now.
    if (goal.type === 'upgraded' && tally.namedOnTarget > (tallies[index - 1]?.namedOnTarget ?? 0))
      met = null;
    if (meets(goal, tally)) {
      if (!met) met = { low, high, live, best: bestTime(goal, tally) };
      else if (tally.flapped && goal.type !== 'at-most')
        met = { low: met.low, best: met.best, high, live: false };
    } else if (met) {
      const surelyBefore = controlPlaneEnd === null || high <= controlPlaneEnd.low;
      if (surelyBefore) resumed = true;
      else perhaps ??= { ...met, likely: best > controlPlaneEnd.best };
      met = null;
    }
  }
  if (!perhaps) return { at: met, resumed, doubtful: false };
  const { likely, ...earlier } = perhaps;
  if (!met) return { at: likely ? earlier : null, resumed: resumed || !likely, doubtful: likely };
  const best = likely ? earlier.best : met.best;
  return { at: { low: earlier.low, best, high: met.high, live: met.live }, resumed, doubtful: true };
}

/** Where replacements are mixed in with the new nodes, ours were Ready no sooner than the first and no later than all. */
export function findGoalMet(goal: Goal, tallies: readonly Tally[], controlPlaneEnd: Span | null): GoalMet {
  const earliest = firstMetForGood(goal, tallies, controlPlaneEnd);
  if (goal.type !== 'ready' || !goal.replacements || !earliest.at) return earliest;
  const { at } = firstMetForGood(
    { ...goal, expected: goal.expected + goal.replacements },
    tallies,
    controlPlaneEnd,
  );
  return { ...earliest, at: at && { ...earliest.at, high: at.high, live: false } };
}
