import pLimit from 'p-limit';
import { groupBy } from '../core/analysis/groups';
import { messageOf } from '../core/errors';
import type { MilestoneTimes } from '../core/measure/milestones';
import type { ClusterFacts } from '../core/observe/look-back/facts';
import {
  changeVerdict,
  poolPeriod,
  type ChangeVerdict,
  type PoolPeriod,
} from '../core/observe/look-back/fleet';
import { timesOf } from '../core/observe/look-back/recorded-node';
import type { Engine } from './engine';
import { isSandbox } from './engines';
import { isContext, outerRef } from './providers';
import { startupOf } from './startup';
import { historiesOf } from './startup/aliases';
import { readCluster } from './startup/cluster';
import { clusterKey, readStored, type ClusterName, type Stored, type StoredReading } from './startup/stored';
import { storedFacts } from './startup/stored-facts';

const CLUSTERS_AT_ONCE = 4;
/** A cluster that takes longer gives up its turn and goes on beside the next, so one that hangs holds up no other. */
const TURN_MS = 3000;
const CLUSTER_SECONDS = 60;

export interface KnownCluster {
  engine: Engine;
  ref: string;
}

export interface FleetRow extends PoolPeriod {
  of: ClusterName;
  /** The cluster itself was read, and not only its history. */
  live: boolean;
  verdict: ChangeVerdict;
}

export interface FleetRanking {
  /** Slowest first; those with no timed start come last. */
  rows: FleetRow[];
  clusters: number;
  /** How many are still being read. */
  reading: number;
  /** Logs that are yet to be indexed. */
  left: number;
  unreachable: { of: ClusterName; message: string; recorded: boolean }[];
  problems: string[];
}

interface Member {
  name: ClusterName;
  state: 'stored' | 'reading' | 'read' | 'failed';
  message?: string;
  pools: Map<string, MilestoneTimes[]>;
  /** The other references whose histories are this cluster's. */
  aliases: string[];
  uids: Set<string>;
  ranked?: { length: number; pools: PoolPeriod[] };
}

export interface FleetReading extends Pick<StoredReading, 'folders' | 'thorough'> {
  signal: AbortSignal;
  readyWhen?: string[];
  /** The clusters to read, in lists that may arrive at different times. One that rejects is a problem of its own. */
  known: Promise<KnownCluster[]>[];
  onChange: () => void;
}

/** One reading of every journal and every known cluster. It can be ranked at any moment, and for any period. */
export class Fleet {
  private readonly members = new Map<string, Member>();
  private readonly inTurn = pLimit(CLUSTERS_AT_ONCE);
  private readonly problems = new Set<string>();
  private left = 0;

  readonly asOf: number;

  constructor(
    private readonly engines: readonly [Engine, ...Engine[]],
    private readonly options: FleetReading,
  ) {
    this.asOf = engines[0].services.clock.now().wall;
  }

  /** Rejects only if it is called off. */
  async read(): Promise<void> {
    const { folders, thorough, signal, known, onChange } = this.options;
    const sandboxes = this.engines.map(({ services }) => services.sandbox);
    const onProgress = ({ left }: Stored) => {
      this.left = left;
      onChange();
    };
    const stored = readStored(this.engines[0], { folders, thorough, signal, sandboxes, onProgress });
    const histories = stored.then((all) => this.takeStored(all));
    const readAll = (clusters: KnownCluster[]) =>
      Promise.all(clusters.map((one) => this.readOne(one, stored, histories)));
    const unlisted = (error: unknown) => void this.problems.add(messageOf(error));
    await Promise.all([histories, ...known.map((list) => list.then(readAll, unlisted))]);
  }

  rank(length: number): FleetRanking {
    const members = this.distinct();
    const pools = members.flatMap((member) => {
      if (member.ranked?.length !== length) {
        const ranked = [...member.pools].map(([pool, starts]) => poolPeriod(pool, starts, this.asOf, length));
        member.ranked = { length, pools: ranked };
      }
      return member.ranked.pools.map((pool) => ({ ...pool, of: member.name, live: member.state === 'read' }));
    });
    const compared = pools.filter(({ change }) => change).length;
    return {
      rows: pools
        .map((pool) => ({ ...pool, verdict: changeVerdict(pool.change, compared) }))
        .sort(
          (a, b) =>
            (b.seconds ?? -1) - (a.seconds ?? -1) ||
            a.of.cluster.localeCompare(b.of.cluster) ||
            a.pool.localeCompare(b.pool),
        ),
      clusters: members.filter(({ pools: own }) => own.size > 0).length,
      reading: [...this.members.values()].filter(({ state }) => state === 'reading').length,
      left: this.left,
      unreachable: members.flatMap(({ name, message, pools: own }) =>
        message === undefined ? [] : { of: name, message, recorded: own.size > 0 },
      ),
      problems: [...this.problems],
    };
  }

  /** Each cluster once, however many references it has: by one that answers, with the most history, or the cloud's own. */
  private distinct(): Member[] {
    const standing = ({ state }: Member) => ['read', 'reading', 'failed', 'stored'].indexOf(state);
    const order = (a: Member, b: Member) =>
      standing(a) - standing(b) ||
      b.aliases.length - a.aliases.length ||
      Number(isContext(a.name.cluster)) - Number(isContext(b.name.cluster));
    const kept: Member[] = [];
    for (const [key, member] of [...this.members].sort(([, a], [, b]) => order(a, b))) {
      const [uid = ''] = member.uids;
      const same = (other: Member) =>
        other.name.sandbox === member.name.sandbox && (other.aliases.includes(key) || other.uids.has(uid));
      if (!kept.some(same)) kept.push(member);
    }
    return kept;
  }

  private member(name: ClusterName): Member {
    const member = this.members.get(clusterKey(name)) ?? {
      name,
      state: 'stored',
      pools: new Map(),
      aliases: [],
      uids: new Set(),
    };
    this.members.set(clusterKey(name), member);
    return member;
  }

  private async take(member: Member, facts: ClusterFacts, stored: Stored): Promise<void> {
    const [engine] = this.engines;
    const { nodes } = await startupOf(engine, facts, { readyWhen: this.options.readyWhen });
    const histories = await historiesOf(engine, stored, member.name);
    member.pools = new Map(
      [...groupBy(nodes, ({ pool }) => pool)].map(([pool, own]) => [pool, own.map(timesOf)]),
    );
    member.aliases = histories.map(({ key }) => key);
    member.uids = new Set(facts.nodes.flatMap(({ node }) => node.uid || []));
    member.ranked = undefined;
    this.options.onChange();
  }

  private async takeStored(stored: Stored): Promise<void> {
    this.left = 0;
    for (const problem of stored.problems) this.problems.add(problem);
    for (const [{ name }] of groupBy(stored.histories, ({ key }) => key).values())
      await this.take(this.member(name), await storedFacts(this.engines[0], stored, name), stored);
  }

  private async readOne(
    { engine, ref }: KnownCluster,
    stored: Promise<Stored>,
    histories: Promise<void>,
  ): Promise<void> {
    const name = { cluster: outerRef(ref), sandbox: isSandbox(engine) };
    const member = this.member(name);
    if (member.state !== 'stored') return;
    Object.assign(member, { name, state: 'reading' });
    // The histories come first, so that a cluster's deadline is not spent on indexing.
    await histories;
    const all = await stored;
    if (member.pools.size === 0) await this.take(member, await storedFacts(engine, all, name), all);
    const { done } = await this.inTurn(async () => {
      const reading = this.readLive(engine, member, all);
      await Promise.race([reading, new Promise((turnOver) => setTimeout(turnOver, TURN_MS).unref())]);
      return { done: reading };
    });
    await done;
  }

  private async readLive(engine: Engine, member: Member, stored: Stored): Promise<void> {
    const limit = AbortSignal.timeout(CLUSTER_SECONDS * 1000);
    const signal = AbortSignal.any([this.options.signal, limit]);
    try {
      signal.throwIfAborted();
      const facts = await readCluster(engine, member.name.cluster, {
        stored: Promise.resolve(stored),
        signal,
      });
      const refusal = facts.missing.find(({ source }) => source === 'nodes');
      if (refusal) throw new Error(refusal.reason);
      await this.take(member, facts, stored);
      member.state = 'read';
    } catch (error) {
      member.state = 'failed';
      member.message = limit.aborted ? `It could not be read in ${CLUSTER_SECONDS} s.` : messageOf(error);
    }
    this.options.onChange();
  }
}
