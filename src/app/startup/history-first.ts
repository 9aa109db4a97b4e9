import { sum } from 'simple-statistics';
import type { ClusterFacts } from '../../core/observe/look-back/facts';
import { resolveCluster } from '../discovery';
import type { Engine } from '../engine';
import { readCluster } from './cluster';
import { readStored, type ClusterName, type Stored, type StoredReading } from './stored';
import { storedFacts } from './stored-facts';

export interface ClusterHistory {
  /** Null if neither the cluster nor a journal tells anything. */
  facts: ClusterFacts | null;
  /** Why the cluster could not be read. The facts are then the journals' alone. */
  failure?: { error: unknown };
  /** The journals that could not be read, where there are no facts to say so. */
  problems: string[];
}

export interface PartialHistory {
  /** Null if there are no new ones. */
  facts: ClusterFacts | null;
  /** The cluster has not answered yet. */
  storedOnly: boolean;
  /** Logs that are yet to be indexed. */
  left: number;
}

export interface HistoryReading extends Pick<StoredReading, 'folders' | 'thorough' | 'signal'> {
  /** False for a cluster that only a journal can tell of. */
  reach: boolean;
  onPartial: (soFar: PartialHistory) => void;
}

/** While a history is indexed, its figures are renewed each time that this many times as much is known. */
const GROWTH = 4;

/** Reads the journals and the cluster side by side, so that the history shows however long the cluster takes to fail. */
export async function readHistoryFirst(
  engine: Engine,
  name: ClusterName,
  { reach, onPartial, ...reading }: HistoryReading,
): Promise<ClusterHistory> {
  const { services } = engine;
  const { signal } = reading;
  let history: ClusterFacts | null = null;
  let live: ClusterFacts | undefined;
  let left = 0;
  let shown = 0;
  let telling = Promise.resolve();

  const tell = () => {
    const awaited = live?.reading.includes('journal') && { ...live, recorded: history?.recorded ?? [] };
    onPartial({ facts: awaited || (live ?? history), storedOnly: !live, left });
  };
  const take = (soFar: Stored) =>
    (telling = telling.then(async () => {
      left = soFar.left;
      const indexed = sum(
        soFar.histories.flatMap(({ groups }) => groups.map(({ entries }) => entries.length)),
      );
      // Working the figures out again for each batch would slow the indexing by half.
      if (history && left > 0 && indexed < GROWTH * shown)
        return onPartial({ facts: null, storedOnly: !live, left });
      shown = indexed;
      const facts = await storedFacts(engine, soFar, name);
      history = facts.recorded.length > 0 ? facts : null;
      tell();
    }));
  const stored = readStored(engine, {
    ...reading,
    sandboxes: [services.sandbox],
    onProgress: (soFar) => void take(soFar),
  });
  const fromJournals = stored.then(async (all) => {
    await take(all);
    return { facts: history, problems: all.problems };
  });
  if (!reach) return fromJournals;
  // It rejects only when the reading is called off, which the cluster's reading then does too.
  fromJournals.catch(() => undefined);

  try {
    const ref = await resolveCluster(services, name.cluster, {
      signal,
      onDoubt: engine.warn,
      forNodes: true,
    });
    const onLive = (facts: ClusterFacts) => {
      live = facts;
      tell();
    };
    const facts = await readCluster(engine, ref, { stored, signal, onPartial: onLive });
    await fromJournals;
    return { facts, problems: [] };
  } catch (error) {
    return { ...(await fromJournals), failure: { error } };
  }
}
