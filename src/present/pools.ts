import type { PoolOverview } from '../core/pools/overview';
import type { Health, NodeTemplate } from '../core/pools/pool';
import { plural } from './format';
import { statusWords } from './statuses';

/** A cloud's word for "all is well" would only crowd the row. */
export function unusual(state: string | null | undefined): string | null {
  return state && !/^(succeeded|running|ready|active|in ?service|healthy|none)$/i.test(state)
    ? statusWords(state)
    : null;
}

/** Nodes that register and are never Ready leave the status True. */
export function isFine({ status, waitingFor }: Health): boolean {
  return status === 'True' && waitingFor === undefined;
}

/** Null where nothing is known. */
export function healthWords(health: Health): string | null {
  if (health.status === 'False') return 'cannot register nodes';
  if (health.waitingFor !== undefined) return 'nodes not Ready';
  return isFine(health) ? 'ok' : null;
}

/** "3/5 Ready", or as much of it as is known, with the machines that exist where they are not as asked. */
export function countsOf({
  desired,
  actual,
  ready,
  running,
}: Pick<PoolOverview, 'desired' | 'actual' | 'ready' | 'running'>): string {
  const total = desired ?? actual;
  const outOf = total === null ? '' : `/${total}`;
  const existing = actual !== null && actual !== total && actual !== ready ? `, ${actual} exist` : '';
  if (ready !== null) return `${ready}${outOf} Ready${existing}`;
  if (running != null) return `${running}${outOf} running${existing}`;
  return total === null ? '' : `${plural(total, 'node')}${existing}`;
}

export { hasSeveralSizes } from '../core/pools/machines';

/** What a new node of an empty pool would have, as "CPUs: 4". */
export function templateLines({
  size,
  cpus,
  memoryGiB,
  gpus,
  os,
  zones,
  labels,
  taints,
}: NodeTemplate): string[] {
  const listed = (items: string[]) => items.join(', ') || 'none';
  return Object.entries({
    Size: size,
    CPUs: cpus,
    Memory: memoryGiB === null ? null : `${memoryGiB} GiB`,
    GPUs: gpus,
    OS: os,
    Zones: listed(zones),
    Labels: listed(Object.entries(labels).map(([key, value]) => `${key}=${value}`)),
    Taints: listed(taints),
  }).map(([name, value]) => `${name}: ${value ?? 'unknown'}`);
}

/** What the pool's own count and version hide: "1 outdated", "2 cordoned". */
export function leftBehind({ outdated, cordoned }: Pick<PoolOverview, 'outdated' | 'cordoned'>): string[] {
  return [...(outdated ? [`${outdated} outdated`] : []), ...(cordoned ? [`${cordoned} cordoned`] : [])];
}

/** The version that its nodes run, where that is not the one which the pool shows. */
export function versionText({ version, outdated, nodeVersions }: PoolOverview): string | null {
  const [oldest] = nodeVersions;
  return outdated && oldest !== undefined && version !== null && oldest !== version
    ? `${oldest} → ${version}`
    : version;
}
