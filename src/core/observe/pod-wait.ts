import { max, median, quantile } from 'simple-statistics';
import type { Changes, ClusterPod } from '../pools/kubernetes';
import type { ClusterNode } from '../pools/node';
import type { Health } from '../pools/pool';
import type { Instant } from '../time/clock';
import { secondsBetween } from '../time/elapsed';
import { toMilliseconds } from '../measure/reading';

/** The figures cover each pool's latest waits, so that a long recording stays small. */
const WAITS_KEPT = 2000;

export interface WaitSummary {
  n: number;
  median: number;
  p90: number;
  max: number;
}

/** Seconds from unschedulable, for the pods that waited for one of the pool's new nodes. */
export interface PoolWait {
  pool: string;
  health: Health['status'];
  pods: number;
  bound: WaitSummary;
  running: WaitSummary | null;
}

/** Pools whose registration is healthy stand apart, so that a misconfigured one does not spoil the figure. */
export interface PodWaitReport {
  healthy: PoolWait[];
  other: PoolWait[];
  /** Pods that no node has taken yet. Like the next two, it is absent where there is nothing to say. */
  pending?: number;
  /** Waits that are over but have no time: a part of them was not seen, or the pod was deleted. */
  untimed?: number;
  /** The pods are not watched, so nothing is known of their waits. */
  unwatched?: true;
}

interface Waits {
  pods: number;
  bound: number[];
  running: number[];
}

function summaryOf(seconds: number[]): WaitSummary {
  return {
    n: seconds.length,
    median: toMilliseconds(median(seconds)),
    p90: toMilliseconds(quantile(seconds, 0.9)),
    max: toMilliseconds(max(seconds)),
  };
}

function keep(waits: number[], seconds: number): void {
  if (waits.push(seconds) > WAITS_KEPT) waits.shift();
}

export class PodWaits {
  private readonly waiting = new Map<string, { since: Instant; pool?: Waits }>();
  /** Nodes that were not Ready at some time in the recording, and when each became so. */
  private readonly newNodes = new Map<string, Instant | null>();
  private readonly byPool = new Map<string, Waits>();
  /** Pods whose wait began unseen, which cannot be timed. */
  private readonly untimed = new Set<string>();
  private endedUntimed = 0;

  constructor(private readonly poolOf: (node: string) => string | undefined) {}

  begin(nodes: ClusterNode[], pods: ClusterPod[]): void {
    for (const node of nodes) if (!node.ready) this.newNodes.set(node.name, null);
    for (const pod of pods) if (pod.unschedulable && !this.waiting.has(pod.uid)) this.untimed.add(pod.uid);
  }

  nodesChanged(
    { changed, removed, seen }: Changes<ClusterNode>,
    known: ReadonlyMap<string, ClusterNode>,
  ): void {
    for (const { name } of removed) this.newNodes.delete(name);
    for (const { name, ready } of changed) {
      if (!ready) this.newNodes.set(name, null);
      else if (!known.get(name)?.ready) this.newNodes.set(name, seen.at);
    }
  }

  podsChanged({ changed, removed, seen }: Changes<ClusterPod>): void {
    for (const pod of changed) {
      const wait = this.waiting.get(pod.uid);
      if (pod.node === null) {
        if (!pod.unschedulable || wait || this.untimed.has(pod.uid)) continue;
        if (seen.live) this.waiting.set(pod.uid, { since: seen.at });
        else this.untimed.add(pod.uid);
      } else if (wait && seen.live) this.bound(pod, pod.node, wait, seen.at);
      else this.lose(pod);
    }
    for (const pod of removed) this.lose(pod);
  }

  report(healthOf: (pool: string) => Health['status']): PodWaitReport {
    const pools = [...this.byPool]
      .sort(([a], [b]) => a.localeCompare(b))
      .map(([pool, { pods, bound, running }]) => ({
        pool,
        health: healthOf(pool),
        pods,
        bound: summaryOf(bound),
        running: running.length > 0 ? summaryOf(running) : null,
      }));
    const pending = this.untimed.size + [...this.waiting.values()].filter(({ pool }) => !pool).length;
    return {
      healthy: pools.filter(({ health }) => health === 'True'),
      other: pools.filter(({ health }) => health !== 'True'),
      ...(pending > 0 ? { pending } : {}),
      ...(this.endedUntimed > 0 ? { untimed: this.endedUntimed } : {}),
    };
  }

  private bound(pod: ClusterPod, node: string, wait: { since: Instant; pool?: Waits }, at: Instant): void {
    const seconds = secondsBetween(wait.since, at);
    if (!wait.pool) {
      const readyAt = this.newNodes.get(node);
      const pool = this.poolOf(node);
      const waitedForIt =
        readyAt === null || (readyAt !== undefined && secondsBetween(wait.since, readyAt) >= 0);
      if (!waitedForIt || pool === undefined) return this.forget(pod);
      wait.pool = this.byPool.get(pool) ?? { pods: 0, bound: [], running: [] };
      this.byPool.set(pool, wait.pool);
      wait.pool.pods++;
      keep(wait.pool.bound, seconds);
    }
    if (!pod.running) return;
    keep(wait.pool.running, seconds);
    this.forget(pod);
  }

  private lose(pod: ClusterPod): void {
    const wait = this.waiting.get(pod.uid);
    if (this.untimed.has(pod.uid) || (wait && !wait.pool)) this.endedUntimed++;
    this.forget(pod);
  }

  private forget({ uid }: ClusterPod): void {
    this.waiting.delete(uid);
    this.untimed.delete(uid);
  }
}
