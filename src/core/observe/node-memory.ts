import type { EarlierNodes } from '../operation/clocks/pool-nodes';
import type { Changes } from '../pools/kubernetes';
import type { ClusterNode } from '../pools/node';
import type { Instant } from '../time/clock';
import { elapsed, secondsBetween } from '../time/elapsed';

export const MEMORY_SECONDS = 120;

function applyTo(nodes: Map<string, ClusterNode>, { changed, removed }: Changes<ClusterNode>): void {
  for (const { name } of removed) nodes.delete(name);
  for (const node of changed) nodes.set(node.name, node);
}

/** As if the nodes with these uids had been there from the start, in their latest state. */
export function withSettled(earlier: EarlierNodes, uids: ReadonlySet<string>): EarlierNodes {
  const baseline = new Map(earlier.baseline.map((node) => [node.name, node]));
  const changes = earlier.changes.map((delivery) => {
    for (const node of delivery.changed) if (uids.has(node.uid)) baseline.set(node.name, node);
    return { ...delivery, changed: delivery.changed.filter(({ uid }) => !uids.has(uid)) };
  });
  return { ...earlier, baseline: [...baseline.values()], changes };
}

/** The last two minutes of a cluster's nodes, so that a change found by a slow poll is still timed to the event. */
export class NodeMemory {
  readonly current: Map<string, ClusterNode>;
  private readonly baseline: Map<string, ClusterNode>;
  private readonly recent: Changes<ClusterNode>[] = [];

  constructor(
    nodes: ClusterNode[],
    private asOf: Instant,
  ) {
    this.current = new Map(nodes.map((node) => [node.name, node]));
    this.baseline = new Map(this.current);
  }

  add(changes: Changes<ClusterNode>): void {
    applyTo(this.current, changes);
    this.recent.push(changes);
    for (let oldest = this.recent[0]; oldest; oldest = this.recent[0]) {
      if (secondsBetween(oldest.seen.at, changes.seen.at) <= MEMORY_SECONDS) break;
      applyTo(this.baseline, oldest);
      this.asOf = oldest.seen.at;
      this.recent.shift();
    }
  }

  /** Takes the changes in, and remembers nothing from before them. */
  restart(changes: Changes<ClusterNode>): void {
    this.add(changes);
    for (const earlier of this.recent.splice(0)) applyTo(this.baseline, earlier);
    this.asOf = changes.seen.at;
  }

  /** Undefined if what began `seconds` before `at` is older than this memory. */
  since(at: Instant, seconds: number): EarlierNodes | undefined {
    if (elapsed(this.asOf, at).low < seconds) return undefined;
    const baseline = new Map(this.baseline);
    const earlier = this.recent.filter(({ seen }) => elapsed(seen.at, at).low > seconds);
    for (const changes of earlier) applyTo(baseline, changes);
    const asOf = earlier.at(-1)?.seen.at ?? this.asOf;
    return { asOf, baseline: [...baseline.values()], changes: this.recent.slice(earlier.length) };
  }
}
