import { kindOf, type OperationKind } from '../pools/change';
import { shortName } from '../pools/cluster';
import { sameName } from '../text';
import type { Intent } from '../measure/events';
import type { OperationRecord } from '../measure/record';
import type { Operations } from './operations';

export interface HistoryFilter {
  /** A full reference or a bare name. */
  cluster?: string;
  pool?: string;
  kind?: OperationKind;
  /** Seconds since the epoch; `until` is exclusive. */
  since?: number;
  until?: number;
  run?: string;
  sandbox?: boolean;
  /** A further test, made before the operation's events are read. */
  where?: (intent: Intent) => boolean;
}

export interface HistoryPage {
  /** Newest first. */
  operations: OperationRecord[];
  /** Pass it as `before` for the next page; null on the last. */
  next: string | null;
}

function matches(
  intent: Intent,
  { cluster, pool, kind, since, until, run, sandbox, where }: HistoryFilter,
): boolean {
  return (
    intent.parent === undefined &&
    (cluster === undefined ||
      sameName(intent.cluster, cluster) ||
      sameName(shortName(intent.cluster), cluster)) &&
    (pool === undefined || sameName(intent.change.pool, pool)) &&
    (kind === undefined || kindOf(intent) === kind) &&
    (since === undefined || intent.at.wall >= since) &&
    (until === undefined || intent.at.wall < until) &&
    (run === undefined || intent.run?.id === run) &&
    (sandbox === undefined || (intent.sandbox !== null) === sandbox) &&
    (where?.(intent) ?? true)
  );
}

/** From this many, folding each log again takes longer than reading the cache of their days. */
const LONG_PAGE = 500;

/** Folds only the operations on the page. Steps appear within their progressive scale. */
export async function readHistory(
  operations: Operations,
  filter: HistoryFilter = {},
  { limit = Infinity, before }: { limit?: number; before?: string } = {},
): Promise<HistoryPage> {
  const { journal } = operations.services;
  const cache = limit >= LONG_PAGE ? journal.foldCache?.<OperationRecord>() : undefined;
  const fold = async (id: string) => {
    const { record, resumable } = await operations.view(id);
    // A stepped scale's record depends on other logs than its own.
    return { value: record, final: record.outcome !== 'running' && !resumable && !record.plannedSteps };
  };
  const records: OperationRecord[] = [];
  try {
    for await (const intent of journal.headers({ before })) {
      if (!matches(intent, filter)) continue;
      if (records.length >= limit) return { operations: records, next: records.at(-1)?.id ?? null };
      const { id } = intent;
      const reading = cache?.get(id, () => fold(id)) ?? fold(id).then(({ value }) => value);
      // The store has already named a log that cannot be read, and one such must not hide the rest.
      const record = await reading.catch(() => undefined);
      if (record) records.push(record);
    }
    return { operations: records, next: null };
  } finally {
    await cache?.save();
  }
}
