import { inOrder } from './milestones';
import type { TimingOptions } from './node-tracks';
import { toMilliseconds } from './reading';
import type { NodeTiming } from './record';
import type { OperationState } from './state';

/** Each node's timing, with every milestone of its start from the best source: the request, its claim, the cloud. */
export function nodeTimingsOf(state: OperationState, options?: TimingOptions): NodeTiming[] {
  const { intent, goal, ledger, starts } = state;
  if (state.imported?.nodeTimings) return state.imported.nodeTimings;
  if (!goal || (state.request !== 'accepted' && state.request !== 'in-flight')) return [];
  const claims = new Map([...state.claims.values()].map((claim) => [claim.node, claim]));
  const upgrade = intent.change.action === 'upgrade';
  // An upgrade asks for each machine in its turn, and a change that was only noticed began before its first sign.
  const askedAtZero = !upgrade && intent.origin !== 'noticed';
  return ledger.tracks.timings(goal, state.diagnoses, options).map((timing) => {
    const { name, ready, schedulable, down } = timing;
    const [claim, dated] = [claims.get(name), starts.get(name)];
    const registered = timing.registered ?? dated?.registered ?? null;
    const back = registered ?? ready;
    // A node that is reimaged starts anew when it goes down.
    const restarted = upgrade && down !== undefined && back !== null && down <= back ? down : undefined;
    const requested = askedAtZero && back !== null ? 0 : (restarted ?? claim?.created ?? dated?.requested);
    const launched = claim?.launched ?? dated?.launched;
    const known = { ...dated, requested, launched, registered, ready, schedulable };
    // What the cloud says of an earlier boot of the same machine is not of this start.
    const floor = restarted ?? (askedAtZero ? 0 : -Infinity);
    const ofThisStart = (seconds?: number) =>
      seconds === undefined || seconds < floor - 2 ? null : Math.max(floor, seconds);
    const times = inOrder({ ...known, launched: ofThisStart(launched), booted: ofThisStart(dated?.booted) });
    const rounded = (seconds: number | null) =>
      seconds === null || back === null ? null : toMilliseconds(seconds);
    return {
      ...timing,
      registered,
      pending: rounded(times.pending),
      requested: rounded(times.requested),
      launched: rounded(times.launched),
      booted: rounded(times.booted),
      serving: rounded(times.serving),
    };
  });
}
