import { usualTime } from '../core/analysis/usual';
import type { OperationRecord } from '../core/measure/record';
import { readHistory, type HistoryFilter, type HistoryPage } from '../core/operation/history';
import type { OperationView } from '../core/operation/view';
import type { ClusterRef } from '../core/pools/cluster';
import { upgradeStep } from '../core/scenario/marks';
import { Signal } from '../core/time/waiting';
import type { Engine } from './engine';
import { referenceFrom } from './providers';

const MOST_HEADERS = 2000;
/** A writer that is killed writes nothing to say so. */
const RECHECK_SECONDS = 1;
const LEAST_SECONDS_BETWEEN_READS = 0.1;

export interface PastPool {
  cluster: ClusterRef;
  pool: string | undefined;
  sandbox: boolean;
}

/** A page of operations, newest first. The cluster may be written in any way that needs no request. */
export async function listOperations(
  { operations }: Engine,
  { cluster, ...filter }: HistoryFilter,
  page: { limit: number; before?: string },
): Promise<HistoryPage> {
  // Any text sorts somewhere among the ids, so a mistyped one would give some page without a word.
  if (page.before !== undefined) await operations.view(page.before);
  return readHistory(
    operations,
    { ...filter, cluster: cluster && (referenceFrom(cluster) ?? cluster) },
    page,
  );
}

/** The pools that recent history knows, which may no longer exist. A run's own are left out. */
export async function pastPools({ services }: Engine): Promise<PastPool[]> {
  const pools = new Map<string, PastPool>();
  let read = 0;
  for await (const { cluster, change, sandbox, run } of services.journal.headers()) {
    const entry = {
      cluster,
      pool: run && run.step !== upgradeStep(change.pool) ? undefined : change.pool,
      sandbox: sandbox !== null,
    };
    pools.set(JSON.stringify(entry), entry);
    if (++read >= MOST_HEADERS) break;
  }
  return [...pools.values()];
}

/** By id, whether each unfinished operation has a writer. */
export async function unfinishedOperations({ services }: Engine): Promise<Map<string, boolean>> {
  return new Map((await services.journal.unfinished()).map(({ id, live }) => [id, live]));
}

export function usualTimeOf({ operations }: Engine, record: OperationRecord) {
  return usualTime(operations, record);
}

/** Tells of what this process writes, and of what others do. Returns how to stop. */
export function watchOperations(
  { operations, services }: Engine,
  listener: (id: string) => void,
): () => void {
  const stops = [operations.onChange(listener), services.journal.watch(listener)];
  return () => stops.forEach((stop) => stop());
}

/** Reads an operation that another process is writing, until it ends or the signal aborts. */
export async function* followOperation(
  engine: Engine,
  first: OperationView,
  signal: AbortSignal,
): AsyncGenerator<OperationView> {
  const { clock } = engine.services;
  const written = new Signal();
  const stopWatching = watchOperations(engine, () => written.notify());
  try {
    for (let latest = first; latest.record.outcome === 'running' && !signal.aborted;) {
      await written.wait(clock, RECHECK_SECONDS, signal);
      await clock.sleep(LEAST_SECONDS_BETWEEN_READS);
      yield (latest = await engine.operations.view(first.record.id));
    }
  } finally {
    stopWatching();
  }
}
