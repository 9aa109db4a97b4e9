import { hasKind, messageOf, PoolwatchError, type Problem } from '../errors';
import type { WatchingOptions } from './observed-change';
import { lookAtOwnNodes } from '../pools/node-snapshot';
import { podStarts } from '../operation/dated-starts';
import type { Operations, Running } from '../operation/operations';
import type { Cluster, ClusterRef } from '../pools/cluster';
import type { ClusterPod, KubeCluster, Subscription } from '../pools/kubernetes';
import type { ClusterNode } from '../pools/node';
import { readinessRules } from '../pools/readiness';
import type { OperationRecord } from '../measure/record';
import { NodeMemory } from './node-memory';
import { PodWaits, type PodWaitReport } from './pod-wait';
import { Observer, type PoolStatus } from './observer';
import { WatchHealth } from './watch-health';
import type { Sighting } from '../time/clock';
import { secondsBetween } from '../time/elapsed';
import { pause } from '../time/waiting';

const REJOIN_SECONDS = 15;
const RETRY_SECONDS = 60;
/** Seconds between the looks. */
const SERVING_LOOKS = [10, 30, 80, 180, 600];

/** A longer gap in the node watch is an outage, and no renewal. */
const RENEWAL_SECONDS = 2;

function spansOutage({ live, since, at }: Sighting): boolean {
  return !live && secondsBetween(since, at) > RENEWAL_SECONDS;
}

export interface RecordingOptions extends WatchingOptions {
  onOperation?: (running: Running) => void;
  onWarning?: (warning: string) => void;
  /** The pods that waited for these nodes of an operation have turned Ready since its end. */
  onServing?: (id: string, nodes: string[]) => void;
  /** False where nobody reads what `stop` resolves to, so that nothing is kept for each operation. */
  listsOperations?: boolean;
  /**
   * For many clusters over weeks: nodes and claims are watched closely only while a change is timed, waiting pods are
   * counted and not timed, and the pools are read this often.
   */
  unattended?: { pollSeconds: number };
}

/** A read-only flight recorder: each change that others make to a cluster's pools becomes an operation. */
export class Recording {
  /** What cannot be recorded, and why. */
  readonly warnings: string[] = [];
  private readonly observers: Observer[] = [];
  private readonly watches: { close(): void }[] = [];
  private readonly ids: string[] = [];
  private readonly running = new Set<Running>();
  private readonly stopping = new AbortController();
  private kube: KubeCluster | undefined;
  private memory: NodeMemory | undefined;
  private watchesPods = false;
  private unplacedPods: Subscription<ClusterPod> | undefined;
  private joinProblem: Problem | null = null;
  private readonly nodeWatch: WatchHealth;
  private readonly podWatch: WatchHealth;
  private readonly podWaits = new PodWaits((name) => {
    const node = this.memory?.current.get(name);
    return node && this.observers.map((observer) => observer.poolOf(node)).find((pool) => pool !== undefined);
  });

  constructor(
    private readonly operations: Operations,
    private readonly options: RecordingOptions,
  ) {
    this.nodeWatch = new WatchHealth(operations.services.clock);
    this.podWatch = new WatchHealth(operations.services.clock);
  }

  async start(ref: ClusterRef): Promise<void> {
    const { cluster, observer } = await this.addObserver(ref);
    const problem = await this.joinKubernetes(cluster, observer);
    if (problem) {
      const warning = `The nodes cannot be watched, so only the cloud's side is recorded until they can. ${problem.message}`;
      this.warn(warning);
      void this.retry(REJOIN_SECONDS, async () => !(await this.joinKubernetes(cluster, observer)));
    }
    await observer.start();
    if (cluster.readOnly !== null && this.observers.every(({ health }) => health.size === 0))
      this.warn(`${cluster.name} shows no pools, so there may be nothing to record. ${cluster.readOnly}`);
  }

  podWait(): PodWaitReport {
    if (!this.watchesPods) return { healthy: [], other: [], unwatched: true };
    return this.podWaits.report(
      (pool) => this.observers.find(({ health }) => health.has(pool))?.health.get(pool) ?? 'Unknown',
    );
  }

  /** Why changes would go unseen at the moment; null while the node watch is current and the pools can be read. */
  blindBecause(): string | null {
    const watch = this.joinProblem?.message ?? (this.memory ? this.nodeWatch.problem() : null);
    return watch ?? this.observers.find(({ failure }) => failure !== null)?.failure ?? null;
  }

  pools(): PoolStatus[] {
    return this.observers.flatMap((observer) => observer.status());
  }

  /** The pods that the scheduler cannot place, in an unattended recording; null while that is unknown. */
  podsWaiting(): number | null {
    if (!this.unplacedPods || this.podWatch.problem() !== null) return null;
    return this.unplacedPods.items().filter(({ node, unschedulable }) => node === null && unschedulable)
      .length;
  }

  /** Reads the pools, and resolves once whatever that shows is being timed. */
  async look(): Promise<void> {
    await Promise.all(this.observers.map((observer) => observer.look({ last: true })));
  }

  /** Takes on an operation that was resumed, to be reported and stopped with the others. */
  adopt(running: Running): void {
    this.add(running);
  }

  /** With `wait`, changes under way are timed to their end; a second call without it cuts that short. */
  async stop({ wait, reason }: { wait: boolean; reason?: 'suspended' }): Promise<OperationRecord[]> {
    if (wait) {
      // The second look finds what began while a pool's earlier change was being timed, and the final health.
      await this.lookAndWait();
      await this.lookAndWait();
    }
    this.stopping.abort(reason ?? 'stopped');
    await Promise.all([...this.running].map(({ id }) => this.operations.stop(id, reason)));
    for (const watch of this.watches.splice(0)) watch.close();
    const records = [];
    for (const id of this.ids) records.push((await this.operations.view(id)).record);
    return records;
  }

  private async lookAndWait(): Promise<void> {
    if (this.stopping.signal.aborted) return;
    await Promise.allSettled(this.observers.map((observer) => observer.look({ last: true })));
    await Promise.allSettled([...this.running].map(({ done }) => done));
  }

  /** Starts the watches, and the observer of the pools beneath the cluster. Gives why it cannot. */
  private async joinKubernetes(cluster: Cluster, observer: Observer): Promise<Problem | null> {
    const { daemonSets } = readinessRules(this.options.readyWhen ?? [], []);
    const { kube, problem, warnings } = await lookAtOwnNodes(this.operations.services, cluster, {
      ...this.options,
      daemonSets,
    });
    if (problem) return (this.joinProblem = problem);
    if (kube) await this.watchKubernetes(kube, daemonSets);
    this.joinProblem = null;
    for (const warning of warnings) this.warn(warning);
    const watchClaims = (by: Observer) =>
      this.optional('Node claims', async () => this.keep(await by.watchClaims(!this.options.unattended)));
    await watchClaims(observer);
    const { nested } = cluster;
    if (nested === null) return null;
    await this.optional('The pools beneath it', async () => {
      const beneath = (await this.addObserver(nested)).observer;
      await watchClaims(beneath);
      // It goes on reading by itself after a failure, so it must not be added again.
      await this.optional('The pools beneath it', () => beneath.start(), { again: false });
    });
    return null;
  }

  private async addObserver(ref: ClusterRef): Promise<{ cluster: Cluster; observer: Observer }> {
    const { operations, options } = this;
    const provider = await operations.services.provider(ref);
    const cluster = await provider.cluster(operations.services.pacer.caller({ signal: options.signal }), ref);
    const { signal } = this.stopping;
    const onOperation = (running: Running) => this.add(running);
    const observer = new Observer(
      provider,
      {
        operations,
        cluster,
        options,
        memory: () => this.memory,
        onOperation,
        signal,
      },
      options.unattended?.pollSeconds,
    );
    this.observers.push(observer);
    return { cluster, observer };
  }

  private add(running: Running): void {
    if ([...this.running].some(({ id }) => id === running.id)) return;
    if (this.options.listsOperations !== false) this.ids.push(running.id);
    this.running.add(running);
    void running.done.catch(() => undefined).then(() => this.running.delete(running));
    void running.done
      .then((record) => this.followPods(record))
      .catch((error: unknown) => this.operations.services.log(messageOf(error)));
    const { signal } = this.stopping;
    if (signal.aborted) void this.operations.stop(running.id, signal.reason as 'stopped' | 'suspended');
    this.options.onOperation?.(running);
  }

  /** The pods that waited for a node are Ready only after the node clock has stopped. */
  private async followPods({ id, nodeTimings }: OperationRecord): Promise<void> {
    const { operations, kube } = this;
    const { signal } = this.stopping;
    if (!kube || !nodeTimings.some(({ pending, serving }) => pending != null && serving == null)) return;
    for (const seconds of SERVING_LOOKS) {
      await pause(operations.services.clock, seconds, signal);
      if (signal.aborted) return;
      const starts = await podStarts((await operations.follow(id)).state, kube, signal);
      const serving = starts.filter((start) => start.serving !== undefined);
      if (serving.length > 0) {
        await operations.addStarts(id, serving);
        this.options.onServing?.(
          id,
          serving.map(({ name }) => name),
        );
      }
      if (serving.length === starts.length) return;
    }
  }

  private async watchKubernetes(kube: KubeCluster, daemonSets: string[]): Promise<void> {
    this.kube = kube;
    const { signal, unattended } = this.options;
    const nodes = await kube.watchNodes(
      {
        ...this.nodeWatch.listener(),
        changes: (changes) => {
          if (!this.memory) return;
          for (const observer of this.observers) observer.nodesChanged(changes, this.memory.current);
          if (!unattended) this.podWaits.nodesChanged(changes, this.memory.current);
          // A change's first sign says nothing of when it began during an outage, so nothing is timed across one.
          if (spansOutage(changes.seen)) this.memory.restart(changes);
          else this.memory.add(changes);
        },
      },
      { precise: !unattended, daemonSets, signal },
    );
    this.keep(nodes);
    this.memory = new NodeMemory(nodes.items(), this.operations.services.clock.now());
    await this.optional('Pod waits', () => (unattended ? this.countPods(kube) : this.timePods(kube, nodes)));
  }

  private async countPods(kube: KubeCluster): Promise<void> {
    const listener = { ...this.podWatch.listener(), changes: () => undefined };
    const { signal } = this.options;
    this.unplacedPods = await kube.watchPods(listener, { precise: false, unplaced: true, signal });
    this.keep(this.unplacedPods);
  }

  private async timePods(kube: KubeCluster, nodes: Subscription<ClusterNode>): Promise<void> {
    const pods = await kube.watchPods(
      { changes: (changes) => this.podWaits.podsChanged(changes) },
      { precise: true, signal: this.options.signal },
    );
    this.keep(pods);
    this.podWaits.begin(nodes.items(), pods.items());
    this.watchesPods = true;
  }

  private warn(warning: string): void {
    this.warnings.push(warning);
    this.options.onWarning?.(warning);
  }

  private keep(watch: { close(): void } | undefined): void {
    if (this.stopping.signal.aborted) watch?.close();
    else if (watch) this.watches.push(watch);
  }

  /** A recording goes on without the parts that rights or an outage deny it. */
  private async optional(what: string, work: () => Promise<unknown>, { again = true } = {}): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (!(error instanceof PoolwatchError)) throw error;
      this.warn(`${what} cannot be recorded. ${messageOf(error)}`);
      // Unattended, nobody is there to start it anew once the outage is over or the right is given.
      if (again && this.options.unattended && !hasKind(error, 'not-found'))
        void this.retry(RETRY_SECONDS, () => work().then(() => true));
    }
  }

  /** Tries after each pause, until an attempt resolves to true or the recording stops. */
  private async retry(seconds: number, attempt: () => Promise<boolean>): Promise<void> {
    const { signal } = this.stopping;
    do await pause(this.operations.services.clock, seconds, signal);
    while (!signal.aborted && !(await attempt().catch(() => false)));
  }
}

/** Resolves once the pools and nodes have been read, so that any change from then on is caught. */
export async function startRecording(
  operations: Operations,
  ref: ClusterRef,
  options: RecordingOptions = {},
): Promise<Recording> {
  const recording = new Recording(operations, options);
  try {
    await recording.start(ref);
    return recording;
  } catch (error) {
    await recording.stop({ wait: false });
    throw error;
  }
}
