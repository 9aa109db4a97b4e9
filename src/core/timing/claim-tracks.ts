import type { ClaimFact, ClaimPhase } from '../pools/claim';
import { toMilliseconds } from './reading';
import type { ClaimTiming } from './record';
import type { Moment } from './zero';

/** Notes, for each claim, the phases that it has reached since it was last seen. */
export function trackClaims(timings: Map<string, ClaimTiming>, claims: ClaimFact[], moment: Moment): void {
  for (const claim of claims) {
    const known = timings.get(claim.name);
    const reached = (phase: ClaimPhase) =>
      known?.[phase] ?? (phase in claim.reached ? toMilliseconds(moment.dated(claim.reached[phase])) : null);
    timings.set(claim.name, {
      name: claim.name,
      node: claim.node,
      created: reached('created'),
      launched: reached('launched'),
      registered: reached('registered'),
      initialized: reached('initialized'),
      ready: reached('ready'),
      ...(claim.waitingFor === null ? {} : { waitingFor: claim.waitingFor }),
    });
  }
}
