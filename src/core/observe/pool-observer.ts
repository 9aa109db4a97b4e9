import { hasKind } from '../errors';
import type { OperationRecord } from '../measure/record';
import type { Operations, Running } from '../operation/operations';
import type { ClaimFact } from '../pools/claim';
import { identityOf } from '../pools/cloud-operations';
import type { Cluster } from '../pools/cluster';
import type { Changes } from '../pools/kubernetes';
import { clusterWitnesses } from '../pools/node';
import type { Pool } from '../pools/pool';
import type { Instant } from '../time/clock';
import { elapsed, secondsBetween } from '../time/elapsed';
import { pause } from '../time/waiting';
import { applicableConditions } from './conditions';
import { detectChange, lastAtRest, showsChange, type DetectedChange } from './detect';
import { decidingAlone, explains, latestOperations, type Journalled } from './journalled';
import { withSettled, type NodeMemory } from './node-memory';
import { timeObserved, type WatchingOptions } from './observed-change';
import { listOperations, narrowAge, type AgedOperation } from './operation-age';
import type { Direction, PoolTimeline, Sign } from './timeline';

const FOLLOW_SECONDS = 2;
/** Whoever watches a pool through its cloud knows more than its labels tell, and gets this long to come first. */
const YIELD_SECONDS = 15;

/** What the observers of one cluster's pools share. */
export interface Observing {
  operations: Operations;
  cluster: Cluster;
  options: WatchingOptions;
  since: Instant;
  /** Undefined while Kubernetes cannot be watched. */
  memory(): NodeMemory | undefined;
  recentClaims(): Changes<ClaimFact>[];
  onOperation(running: Running): void;
  signal: AbortSignal;
}

/** The operation that accounts for whatever happens to the pool for now. */
interface Timing {
  id: string;
  /** Signs that a scale cannot explain, since they point the other way: they begin the next change. */
  against: Direction | undefined;
}

function directionAgainst({
  kind,
  from,
  to,
}: Pick<OperationRecord, 'kind' | 'from' | 'to'>): Direction | undefined {
  if (kind !== 'scale' || from === null || to === null || from === to) return undefined;
  return to > from ? 'down' : 'up';
}

/** Turns the changes on one pool's timeline into operations, one at a time, unless the journal has them already. */
export class PoolObserver {
  private timing: Timing | undefined;
  private lastId: string | undefined;
  /** The uids of the nodes that the last operation saw turn Ready. */
  private lastStarted = new Set<string>();
  /** The cloud operation last recorded or found to be journalled already. */
  private accounted: string | undefined;

  constructor(
    readonly timeline: PoolTimeline,
    private readonly shared: Observing,
  ) {}

  get busy(): boolean {
    return this.timing !== undefined;
  }

  /** True if the sign is news. */
  note(sign: Sign): boolean {
    return (!this.timing || this.timing.against === sign.direction) && this.timeline.addSign(sign);
  }

  /**
   * Once the cloud has finished, the pool can take another change, though the last one's nodes are still awaited.
   * Gives what to call after the next read, which shows that operation's result.
   */
  async releaseIfCloudIsDone(): Promise<(() => void) | undefined> {
    const { timing, timeline } = this;
    const record = timing && (await this.shared.operations.view(timing.id)).record;
    if (!record || ['running', 'not-applicable'].includes(record.controlPlane.state)) return undefined;
    return () => {
      if (this.timing !== timing) return;
      timeline.resumeFrom(timeline.latest.pool, timeline.steady.asOf, record.to);
      this.timing = undefined;
    };
  }

  /** Acts on the timeline as it stands. With `last`, there will be no later chance. */
  async consider(last: boolean): Promise<void> {
    const { operations, cluster, signal } = this.shared;
    const timeline = this.timeline.snapshot();
    const { latest, steady } = timeline;
    const pool = latest.pool ?? steady.pool;
    const settle = () => this.timeline.settle(latest.pool, latest.asked);
    if (!pool || !showsChange(timeline)) return settle();
    const signs = [timeline.sign('up'), timeline.sign('down')];
    const isFresh = signs.some(
      (sign) => sign && secondsBetween(sign.seen.at, latest.answered) < YIELD_SECONDS,
    );
    if (pool.foundByLabels && isFresh && !last) return;

    const { found, warnings } = await this.newOperation(pool, steady.asOf);
    const journalled = async () => {
      const [newest] = await latestOperations(operations, cluster.ref, {
        ...pool,
        witnesses: this.witnesses(),
      });
      return newest && explains(newest, found?.operation, timeline) ? newest : undefined;
    };
    const where = { ref: cluster.ref, pool: pool.name, signal };
    const aged = found && !(await journalled()) ? await narrowAge(operations.services, where, found) : found;
    const change = detectChange(timeline, aged);
    const readyWhen =
      change && !change.standing
        ? await applicableConditions(this.shared, pool, timeline.nodes.now() ?? [])
        : [];
    await decidingAlone(operations, pool, async () => {
      const known = await journalled();
      if (known && this.isAnotherWatchers(known))
        this.track(this.follow(known.record.id), known.record, pool, latest.asked);
      else if (known) {
        this.timeline.clearSigns();
        settle();
      } else if (!change || change.standing) settle();
      else this.track(await this.record(change, pool, readyWhen, warnings), change, pool, latest.asked);
    });
    if (found) this.accounted = identityOf(found.operation);
  }

  private witnesses(): string[] {
    return clusterWitnesses(this.shared.memory()?.current.values() ?? []);
  }

  private isAnotherWatchers({ record, watchedUntil }: Journalled): boolean {
    const observed = record.origin === 'attached' || record.origin === 'noticed';
    return observed && record.id !== this.lastId && secondsBetween(this.shared.since, watchedUntil) >= 0;
  }

  /** Follows a record that another window writes, and takes it over if that one stops. */
  private follow(id: string): Running {
    const { operations, signal } = this.shared;
    const untilEnd = async (): Promise<OperationRecord> => {
      for (;;) {
        const { record, resumable } = await operations.view(id);
        const resumed =
          record.outcome === 'interrupted' && resumable && !signal.aborted
            ? await operations.resume(id)
            : null;
        if (resumed) return resumed.done;
        if (record.outcome !== 'running' || signal.aborted) return record;
        await pause(operations.services.clock, FOLLOW_SECONDS, signal);
      }
    };
    return { id, done: untilEnd() };
  }

  private record(
    change: DetectedChange,
    pool: Pool,
    readyWhen: string[],
    warnings: string[],
  ): Promise<Running> {
    const { operations, cluster, options } = this.shared;
    const { at, age, source } = change.start;
    const since = (seconds: number) => this.shared.memory()?.since(at, seconds);
    // A recording can have begun within the second or so by which the cloud's start is in doubt.
    // A labelled pool's change begins with its first node, and the memory need only reach back to that.
    const nearEnough = source === 'cloud' || pool.foundByLabels === true;
    // A scale-up's start can be in doubt back into the last one, whose nodes must not be timed again.
    const timed = directionAgainst(change) === 'down' ? this.lastStarted : new Set<string>();
    const earlier = () => {
      const known = since(age.high) ?? (nearEnough ? since(age.low) : undefined);
      return known && withSettled(known, timed);
    };
    const nodes = this.timeline.nodes.now() ?? [];
    const earlierClaims = () => this.shared.recentClaims();
    return timeObserved(
      operations,
      { ...change, cluster, pool, nodes, earlier, earlierClaims, warnings, witnesses: this.witnesses() },
      { ...options, readyWhen },
    );
  }

  private track(
    running: Running,
    change: Pick<OperationRecord, 'kind' | 'from' | 'to'>,
    pool: Pool,
    asked: Instant,
  ): void {
    const { timeline } = this;
    const timing = (this.timing = { id: running.id, against: directionAgainst(change) });
    this.lastId = running.id;
    timeline.clearSigns();
    this.shared.onOperation(running);
    void running.done.then(
      (record) => {
        const started = new Set(
          record.nodeTimings.flatMap(({ name, ready }) => (ready === null ? [] : name)),
        );
        const present = timeline.nodes.now() ?? [];
        this.lastStarted = new Set(present.filter(({ name }) => started.has(name)).map(({ uid }) => uid));
        timeline.clearSigns((this.timing ?? timing).against);
        if (this.timing !== timing) return;
        const gone = record.kind === 'delete' && !['failed', 'cancelled'].includes(record.controlPlane.state);
        const after = { ...pool, version: record.kubernetesVersion, image: record.nodeImage };
        timeline.resumeFrom(
          gone ? undefined : after,
          lastAtRest(timeline, pool, record.to) ?? asked,
          record.to,
        );
        this.timing = undefined;
      },
      () => (this.timing = undefined),
    );
  }

  /** The oldest of the cloud's operations that are running or began since the pool was steady, and are not in the journal. */
  private async newOperation(pool: Pool, since: Instant) {
    const { operations, cluster, signal } = this.shared;
    const warnings: string[] = [];
    const listed = await listOperations(operations.services, cluster.ref, pool.name, signal).catch(
      (error: unknown) => {
        if (!hasKind(error, 'forbidden', 'not-found')) throw error;
        if (error.kind === 'forbidden')
          warnings.push(
            `The cloud's operations cannot be read, so its control plane is not timed. ${error.message}`,
          );
        return [];
      },
    );
    const accounted = listed.find(({ operation }) => identityOf(operation) === this.accounted);
    const isNew = ({ operation, at, age }: AgedOperation) =>
      operation.status.state === 'running' ||
      (age !== null && age.low <= elapsed(since, at).high && age.best < (accounted?.age?.best ?? Infinity));
    const candidates = listed
      .filter((one) => one !== accounted && isNew(one))
      .sort((a, b) => (b.age?.best ?? 0) - (a.age?.best ?? 0));
    const watched =
      candidates.length > 1
        ? await latestOperations(operations, cluster.ref, { ...pool, witnesses: this.witnesses() }, since)
        : [];
    const isWatched = ({ operation: { operationId } }: AgedOperation) =>
      operationId !== null && watched.some(({ record }) => record.operationId === operationId);
    return { found: candidates.find((one) => !isWatched(one)) ?? candidates.at(-1), warnings };
  }
}
