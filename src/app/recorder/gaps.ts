import { z } from 'zod';
import { groupBy } from '../../core/analysis/groups';
import type { Intent } from '../../core/measure/events';
import { recordOf } from '../../core/measure/fold';
import { byMilestone } from '../../core/measure/milestones';
import type { OperationRecord } from '../../core/measure/record';
import { serverOffset } from '../../core/observe/look-back/outside';
import { asAddition, byChange, journalFound, type FoundStart } from '../../core/observe/looked-back';
import type { PoolStatus } from '../../core/observe/observer';
import type { Recording } from '../../core/observe/recorder';
import type { ClusterRef } from '../../core/pools/cluster';
import { clusterWitnesses, type ClusterNode } from '../../core/pools/node';
import { readinessRules, rulesForPool, waitingFor } from '../../core/pools/readiness';
import { sameName } from '../../core/text';
import type { Engine } from '../engine';
import { outerRef } from '../providers';
import { startupOf } from '../startup';
import { readCluster } from '../startup/cluster';
import type { TimingOptions } from '../user';

const COLLECTION = 'recorder';
/** A node that is not Ready this long after it registered is stored as it stands. */
const STARTING_SECONDS = 1800;
/** How far this machine's clock may be from the API server's, when a node is matched to an operation. */
const SKEW_SECONDS = 300;
/** A node shows up this much later than others at most, when its pool has yet to be read. */
const LATE_SECONDS = 600;
const LONGEST_OPERATION_SECONDS = 86_400;

/** All nodes that registered before `since`, on the API server's clock, are dealt with; so are the later ones in `done`. */
const markSchema = z.object({ since: z.number(), done: z.array(z.string()) });
type Mark = z.infer<typeof markSchema>;

interface GapOptions extends TimingOptions {
  signal: AbortSignal;
  /** An operation has learnt when these nodes registered. */
  onCompleted: (id: string, nodes: string[]) => void;
}

interface Member {
  node: ClusterNode;
  created: number;
  status: PoolStatus;
}

function markOf(members: Member[], open: ReadonlySet<Member>, earlier: number): Mark {
  const latest = members.reduce((most, { created }) => Math.max(most, created - LATE_SECONDS), earlier);
  const since = [...open].reduce((least, { created }) => Math.min(least, created), latest);
  const done = members.filter((member) => member.created >= since && !open.has(member));
  return { since, done: done.map(({ node }) => node.uid) };
}

/** Someone else's change, which is only watched. */
export function isObserved({ origin }: Intent): boolean {
  return origin === 'noticed' || origin === 'attached';
}

/** Whether the operation saw this node register, and not an earlier one of its name. */
function holds(record: OperationRecord, { node, created }: Member): boolean {
  const zero = Date.parse(record.startedAt) / 1000;
  return record.nodeTimings.some(
    ({ name, registered }) =>
      name === node.name && registered !== null && zero + registered >= created - SKEW_SECONDS,
  );
}

/** Stores the nodes that came while nobody watched, after a restart or an outage. At rest it reads nothing. */
export class GapFiller {
  private mark: Mark | undefined;

  constructor(
    private readonly engine: Engine,
    private readonly ref: ClusterRef,
    private readonly recording: Recording,
    private readonly options: GapOptions,
  ) {}

  async fill(): Promise<void> {
    const { documents, sandbox } = this.engine.services;
    const key = `${sandbox ?? 'real'} ${this.ref.toLowerCase()}`;
    const members = this.members();
    if (!members) return;
    const earlier = (this.mark ??= await documents.get(COLLECTION, key, markSchema));
    const done = new Set(earlier?.done);
    // With no mark, the cluster has never been recorded, so there is no gap.
    const fresh = members.filter(
      ({ node, created }) => earlier && created >= earlier.since && !done.has(node.uid),
    );
    if (earlier && fresh.length === 0) return;
    const open = fresh.length > 0 ? await this.store(fresh, key) : [];
    const mark = markOf(members, new Set(open), earlier?.since ?? 0);
    await documents.put(COLLECTION, key, mark);
    this.mark = mark;
  }

  private members(): Member[] | null {
    const pools = this.recording.pools();
    if (pools.some(({ nodes }) => nodes === null)) return null;
    return pools.flatMap((status) =>
      (status.nodes ?? []).flatMap((node) =>
        node.createdAt === null ? [] : { node, created: Date.parse(node.createdAt) / 1000, status },
      ),
    );
  }

  /** Resolves to those that have to wait: they are still starting, or an operation may yet take them in. */
  private async store(fresh: Member[], key: string): Promise<Member[]> {
    const { services } = this.engine;
    const now = services.clock.now().wall;
    const isStarting = (member: Member) =>
      this.waitOf(member) !== null && now - member.created < STARTING_SECONDS;
    const first = await this.sortOut(fresh);
    const starting = first.missing.filter(isStarting);
    const ripe = first.missing.filter((member) => !starting.includes(member));
    if (ripe.length === 0) return [...first.claimed, ...starting];

    const found = await this.lookBack(ripe);
    await this.recording.look();
    return services.documents.exclusively(`${COLLECTION} ${key}`, async () => {
      const { missing, claimed, records } = await this.sortOut(ripe);
      for (const own of groupBy(
        missing,
        ({ status }) => `${status.cluster.ref} ${status.pool.name}`,
      ).values()) {
        const starts = own.flatMap(({ node }) => found.get(node.uid) ?? []);
        await this.journal(own[0].status, starts, records);
      }
      return [...first.claimed, ...starting, ...claimed];
    });
  }

  /** A start whose end an operation has seen is added to that one, and the rest get operations of their own. */
  private async journal(status: PoolStatus, starts: FoundStart[], records: OperationRecord[]): Promise<void> {
    const { operations } = this.engine;
    const { signal, onCompleted } = this.options;
    let rest = starts;
    for (const record of records) {
      const additions = rest.flatMap((start) => asAddition(start, record) ?? []);
      if (additions.length === 0) continue;
      const names = additions.map(({ name }) => name);
      await operations.addStarts(record.id, additions);
      onCompleted(record.id, names);
      rest = rest.filter(({ name }) => !names.includes(name));
    }
    for (const change of byChange(rest)) {
      signal.throwIfAborted();
      const running = await journalFound(operations, { ...status, witnesses: this.witnesses() }, change);
      this.recording.adopt(running);
      await running.done;
    }
  }

  /** Leaves out those that the journal has. The `claimed` are in a pool whose operation is still being timed. */
  private async sortOut(members: Member[]) {
    const { operations, services } = this.engine;
    const oldest = members.reduce((least, { created }) => Math.min(least, created), Infinity);
    const byPool = groupBy(members, ({ status }) => status.pool.name);
    const [held, claimed] = [new Set<Member>(), new Set<Member>()];
    const witnesses = this.witnesses();
    const records: OperationRecord[] = [];
    for await (const intent of services.journal.headers()) {
      if (intent.origin === 'imported' || intent.sandbox !== services.sandbox) continue;
      if (intent.at.wall < oldest - LONGEST_OPERATION_SECONDS) break;
      const own = byPool.get(intent.change.pool ?? '') ?? [];
      const samePool =
        intent.witnesses?.some((uid) => witnesses.includes(uid)) === true ||
        (intent.poolUid !== undefined && intent.poolUid === own[0]?.status.pool.uid);
      if (own.length === 0 || !(samePool || sameName(outerRef(intent.cluster), outerRef(this.ref)))) continue;
      const followed = await operations.follow(intent.id).catch(() => undefined);
      if (!followed) continue;
      const { state, live } = followed;
      const record = recordOf(state, live);
      const goesOn =
        live || (isObserved(intent) && !state.finished && state.interruption?.reason !== 'stopped');
      const zero = Date.parse(record.startedAt) / 1000;
      if (isObserved(intent) && state.finished) records.push(record);
      for (const member of own) {
        if (holds(record, member)) held.add(member);
        else if (goesOn && zero <= member.created + SKEW_SECONDS) claimed.add(member);
      }
      if (held.size === members.length) break;
    }
    const rest = members.filter((member) => !held.has(member));
    return {
      records,
      missing: rest.filter((member) => !claimed.has(member)),
      claimed: rest.filter((member) => claimed.has(member)),
    };
  }

  /** By these, an operation is known for this cluster's under any reference. */
  private witnesses(): string[] {
    return clusterWitnesses(this.recording.pools().flatMap(({ nodes }) => nodes ?? []));
  }

  private waitOf({ node, status }: Member): string | null {
    const { startupTaints } = this.engine.services.settings();
    const rules = rulesForPool(readinessRules(this.options.readyWhen ?? [], startupTaints), status.pool);
    return waitingFor({ ...node, cordoned: false, leaving: null }, rules);
  }

  /** Each node's start, by its uid. */
  private async lookBack(members: Member[]): Promise<Map<string, FoundStart>> {
    const { kube, signal, readyWhen } = this.options;
    const only = ['leases', 'claims', 'events', 'pods', 'machines'] as const;
    const facts = await readCluster(this.engine, this.ref, { kube, signal, only });
    const offset = serverOffset(facts.clock) ?? 0;
    const { nodes } = await startupOf(this.engine, facts, { readyWhen });
    const starts = new Map(nodes.map(({ name, milestones }) => [name, milestones]));
    const found = new Map<string, FoundStart>();
    for (const member of members) {
      const { name, uid } = member.node;
      const milestones = starts.get(name);
      if (!milestones || Date.parse(milestones.registered ?? '') / 1000 !== member.created) continue;
      const times = byMilestone((milestone) => {
        const stamp = milestones[milestone];
        return stamp === null ? null : Date.parse(stamp) / 1000 - offset;
      });
      // One that was Ready and has failed since is not a start that failed.
      const waiting = times.ready === null || member.node.ready ? this.waitOf(member) : null;
      found.set(uid, {
        name,
        times: { ...times, registered: member.created - offset },
        ...(waiting !== null && times.schedulable === null ? { waitingFor: waiting } : {}),
      });
    }
    return found;
  }
}
