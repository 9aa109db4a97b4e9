import type { Intent } from '../core/measure/events';
import type { ClusterRef } from '../core/pools/cluster';
import type { RunStore } from '../core/scenario/run-log';
import { plural } from '../core/text';
import type { Engine } from './engine';
import { runsOf } from './runs';

/** What is deleted whole or not at all: an operation, a stepped scale, or a run. */
interface Unit {
  /** The id of its run log, if it has one. */
  run?: string;
  /** Steps come after their scale. */
  operations: string[];
}

export interface Prunable {
  units: Unit[];
  /** Operations that began before the time and stay: they or their run are unfinished, unreadable or ended later. */
  kept: number;
}

export interface Pruned {
  operations: string[];
  runs: string[];
}

type Scope = (cluster: ClusterRef, sandbox: boolean) => boolean;
type Header = Pick<Intent, 'id' | 'parent'> & { run: string | undefined; old: boolean };

export function contentsOf({ units }: Prunable): Pruned {
  return {
    operations: units.flatMap(({ operations }) => operations),
    runs: units.flatMap(({ run }) => run ?? []),
  };
}

export function amountOf({ operations, runs }: Pruned): string {
  return `${plural(operations.length, 'operation')}${runs.length > 0 ? ` and ${plural(runs.length, 'run')}` : ''}`;
}

export function describePrune({ home }: Engine, found: Prunable, seconds: number) {
  const before = new Date(Math.floor(seconds) * 1000).toISOString().replace('.000', '');
  const staying =
    found.kept === 0
      ? []
      : [
          `Older and kept: ${plural(found.kept, 'operation')}. Each is unfinished, ended later, or is part of a run or stepped scale that must stay.`,
        ];
  const question = {
    title: `Delete ${amountOf(contentsOf(found))} that ended before ${before}?`,
    details: [`From ${home}. This cannot be undone.`, ...staying],
    destructive: true,
  };
  return { before, staying, question };
}

/** The operations that a run's log names; null if the run has to stay. */
async function endedRun(store: RunStore, id: string, before: number, scope: Scope): Promise<string[] | null> {
  const log = await store.read(id).catch(() => null);
  if (!log || log.live || !log.events.some(({ type }) => type === 'ended')) return null;
  const { header, events } = log;
  if (events.some(({ at }) => at.wall >= before)) return null;
  if (!header.courses.every(({ cluster }) => scope(cluster, header.sandbox !== null))) return null;
  // `cleanup` goes by the log, so it stays for as long as a pool that the run made may still be billed.
  const pools = new Set<string>();
  for (const event of events) {
    if (event.type === 'attempting' || event.type === 'left') pools.add(`${event.cluster} ${event.pool}`);
    if (event.type === 'released') pools.delete(`${event.cluster} ${event.pool}`);
  }
  if (pools.size > 0 && header.sandbox === null) return null;
  return events.flatMap((event) => (event.type === 'operation' ? event.id : []));
}

/** What ended before a time, in seconds since the epoch. It deletes nothing. */
export async function findPrunable(
  engine: Engine,
  before: number,
  scope: Scope = () => true,
): Promise<Prunable> {
  const { operations, services } = engine;
  const { journal } = services;
  const runStore = runsOf(engine).store;
  const headers = new Map<string, Header>();
  for await (const { id, parent, run, at, cluster, sandbox } of journal.headers()) {
    const old = at.wall < before && scope(cluster, sandbox !== null);
    if (old || parent !== undefined || run) headers.set(id, { id, parent, run: run?.id, old });
  }
  const existing = new Set(await journal.ids());
  const runLogs = new Set(await runStore.ids());
  const held = new Set(
    [...(await journal.unfinished()), ...(await runStore.unfinished())].map(({ id }) => id),
  );
  for (const id of runLogs) {
    // A run that is resumed is compared with its baseline.
    const log = held.has(id) ? await runStore.read(id).catch(() => null) : null;
    if (log?.header.delivery?.baseline !== undefined) held.add(log.header.delivery.baseline);
  }

  const members = new Map([...runLogs].map((id): [string, Header[]] => [id, []]));
  for (const header of [...headers.values()].reverse()) {
    const key = headers.get(header.parent ?? '')?.run ?? header.run ?? header.parent ?? header.id;
    if (!members.get(key)?.push(header)) members.set(key, [header]);
  }

  async function isOver(key: string, own: Header[]): Promise<boolean> {
    if (held.has(key) || own.some(({ id, old }) => !old || held.has(id))) return false;
    const named = runLogs.has(key) ? await endedRun(runStore, key, before, scope) : [];
    if (!named) return false;
    for (const { id, parent } of own) {
      const state = (await operations.follow(id).catch(() => null))?.state;
      if (!state?.finished || state.lastEventAt.wall >= before) return false;
      named.push(...state.stepIds, ...(parent === undefined ? [] : [parent]));
    }
    // A part that cannot be read, such as a newer version's, would be left alone.
    const ids = new Set(own.map(({ id }) => id));
    return named.every((id) => ids.has(id) || !existing.has(id));
  }

  const units: Unit[] = [];
  let kept = 0;
  for (const [key, own] of members) {
    if (await isOver(key, own))
      units.push({ ...(runLogs.has(key) ? { run: key } : {}), operations: own.map(({ id }) => id) });
    else kept += own.filter(({ old }) => old).length;
  }
  return { units, kept };
}

/** Deletes what was found. The signal stops it between units; one that someone has taken up since is left. */
export async function prune(engine: Engine, { units }: Prunable, signal?: AbortSignal): Promise<Pruned> {
  const { journal } = engine.services;
  const pruned: Pruned = { operations: [], runs: [] };
  for (const { run, operations } of units) {
    if (signal?.aborted) break;
    const held = operations.length > 1 || run !== undefined ? await journal.unfinished() : [];
    if (held.some(({ id }) => operations.includes(id))) continue;
    if (run !== undefined) {
      if (!(await runsOf(engine).store.remove(run))) continue;
      pruned.runs.push(run);
    }
    for (const id of operations) if (await journal.remove(id)) pruned.operations.push(id);
  }
  return pruned;
}
