import { invalid } from '../../core/errors';
import type { SurgeOptions } from '../../core/pools/change';
import type { Pool } from '../../core/pools/pool';
import type { Fields } from '../fields';
import { zoneCount } from './counts';
import { fieldsAt, wireOf } from './pools';

const DEFAULT_SOAK_SECONDS = 3600;
const DEFAULT_DRAIN_WAIT_SECONDS = 3 * 24 * 3600;

/** GKE takes only counts, and upgrades a zone at a time, so a percentage is of one zone's nodes. */
function nodesIn(text: string, pool: Pool, round: (nodes: number) => number): number {
  const [, digits, percent] = /^(\d{1,4})(%?)$/.exec(text.trim()) ?? [];
  if (digits === undefined || (percent && Number(digits) > 100))
    throw invalid(`"${text}" is not a surge setting. Give a count such as 2, or a percentage such as 33%.`);
  if (!percent) return Number(digits);
  if (pool.desired === null)
    throw invalid(`The size of ${pool.name} cannot be read, so ${text} of it is unknown. Give a count.`);
  return round((Math.max(1, pool.desired / zoneCount(pool.zones)) * Number(digits)) / 100);
}

/** The pool's upgrade settings with what was asked; undefined when nothing was, and they stay as they are. */
export function upgradeSettingsFor({ strategy, maxSurge, maxUnavailable }: SurgeOptions, pool: Pool) {
  const { upgradeSettings: current, json } = wireOf(pool);
  const counted = maxSurge !== undefined || maxUnavailable !== undefined;
  if (strategy === undefined && !counted) return undefined;
  if (strategy === 'blue-green') {
    if (counted) throw invalid('A blue-green upgrade has no surge counts. Leave them out, or use surge.');
    const blueGreenSettings = fieldsAt(json, 'upgradeSettings').blueGreenSettings as Fields | undefined;
    return { strategy: 'BLUE_GREEN', blueGreenSettings };
  }
  if (strategy === undefined && current.strategy === 'BLUE_GREEN')
    throw invalid(
      `${pool.name} upgrades blue-green, which has no surge counts. Choose the surge strategy too.`,
    );
  const usual = current.maxSurge + current.maxUnavailable > 0 ? current.maxSurge : 1;
  const settings = {
    strategy: 'SURGE',
    maxSurge: maxSurge === undefined ? usual : nodesIn(maxSurge, pool, Math.ceil),
    maxUnavailable:
      maxUnavailable === undefined ? current.maxUnavailable : nodesIn(maxUnavailable, pool, Math.floor),
  };
  if (settings.maxSurge + settings.maxUnavailable > 0) return settings;
  throw invalid('With no surge and no node unavailable, no node could be upgraded. Raise one of the two.');
}

function secondsIn(duration: string | undefined, unset: number): number {
  const seconds = parseFloat(duration ?? '');
  return Number.isNaN(seconds) ? unset : seconds;
}

/** How long a blue-green upgrade waits before, between and after its drains; undefined for a surge upgrade. */
export function soakSecondsOf(asked: { strategy: string } | undefined, pool: Pool): number | undefined {
  const { upgradeSettings: current } = wireOf(pool);
  if ((asked ?? current).strategy !== 'BLUE_GREEN') return undefined;
  const { nodePoolSoakDuration, standardRolloutPolicy, autoscaledRolloutPolicy } = current.blueGreenSettings;
  const { batchPercentage, batchNodeCount, batchSoakDuration } = standardRolloutPolicy;
  const nodes = pool.desired ?? pool.autoscale?.max ?? 0;
  const batchSize = Math.max(1, batchNodeCount, Math.floor(nodes * (batchPercentage ?? 0)));
  return (
    (autoscaledRolloutPolicy
      ? secondsIn(autoscaledRolloutPolicy.waitForDrainDuration, DEFAULT_DRAIN_WAIT_SECONDS)
      : 0) +
    Math.ceil(nodes / batchSize) * secondsIn(batchSoakDuration, 0) +
    secondsIn(nodePoolSoakDuration, DEFAULT_SOAK_SECONDS)
  );
}
