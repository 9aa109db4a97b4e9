import { invalid } from '../../core/errors';
import type { Bounds } from '../../core/pools/pool';
import { plural } from '../../core/text';

const MOST_PER_ZONE = 1000;

/** An endpoint that names no zones has one. */
export function zoneCount(zones: string[]): number {
  return Math.max(1, zones.length);
}

function checkLimit(total: number, zones: number): void {
  if (total <= MOST_PER_ZONE * zones) return;
  throw invalid(
    `A GKE pool holds at most ${MOST_PER_ZONE} nodes in each zone, so ${MOST_PER_ZONE * zones} in ${plural(zones, 'zone')}. Ask for fewer, or add a pool.`,
  );
}

/** The API's count for a total, which Poolwatch never rounds. */
export function perZone(total: number, zones: number, pool: string): number {
  checkLimit(total, zones);
  if (total % zones === 0) return total / zones;
  const below = total - (total % zones);
  throw invalid(
    `${pool} spans ${zones} zones with the same count in each, so a total of ${total} does not divide among them. Use ${below} or ${below + zones}.`,
  );
}

/** The autoscaling fields for bounds that are totals; they need not divide among the zones. */
export function totalBounds({ min, max }: Bounds, zones: number) {
  if (max < 1)
    throw invalid('The maximum must be 1 or more. To empty the pool, turn autoscaling off and scale to 0.');
  checkLimit(max, zones);
  return { enabled: true, totalMinNodeCount: min, totalMaxNodeCount: max };
}
