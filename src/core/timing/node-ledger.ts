import type { Goal, NodeFact } from './events';
import { count, namedBy, NO_NODES, type Counts } from './goal';
import { NodeTracks } from './node-tracks';
import type { Moment } from './zero';

/** The counts after one delivery of the watch. */
export interface Tally extends Counts {
  moment: Moment;
  /** The best times of the nodes that became Ready in it, in order. */
  arrivals: number[];
  /** A node that is Ready on both sides of a gap was not Ready throughout it. */
  flapped: boolean;
}

/** A pool's nodes, and from zero on, every change to them. */
export class NodeLedger {
  readonly nodes = new Map<string, NodeFact>();
  counts: Counts = { ...NO_NODES };
  /** The counts at zero; null when watching began later. */
  atZero: Counts | null = null;
  tallies: Tally[] = [];
  tracks = new NodeTracks([]);
  private named: ReadonlySet<string> = new Set();

  /** Forgets what came before: a new attempt has a new zero. */
  restart(goal: Goal | null): void {
    this.named = namedBy(goal);
    this.counts = { ...NO_NODES };
    for (const node of this.nodes.values()) count(this.counts, node, this.named, 1);
    this.atZero = { ...this.counts };
    this.tallies = [];
    this.tracks = new NodeTracks(this.nodes.values());
  }

  /** Takes the nodes as first seen some time after zero. */
  joinLate(goal: Goal | null, moment: Moment): void {
    this.restart(goal);
    this.atZero = null;
    const fresh = [...this.nodes.values()].filter((node) => moment.holds(node.createdAt));
    for (const node of fresh) this.tracks.changed(undefined, node, moment);
    const arrivals = [...this.nodes.values()]
      .filter((node) => node.waitingFor === null)
      .map((node) =>
        fresh.includes(node) || moment.holds(node.readyChangedAt) ? moment.dated(node.readyChangedAt) : NaN,
      )
      .filter((seconds) => !Number.isNaN(seconds));
    this.tally(moment, arrivals, false);
  }

  /** With no moment, the change came before zero and is not timed. */
  apply(changed: NodeFact[], removed: string[], moment: Moment | null): void {
    const arrivals: number[] = [];
    let flapped = false;
    for (const name of removed) {
      const before = this.remove(name);
      if (before && moment) this.tracks.removed(before, moment);
    }
    for (const node of changed) {
      const before = this.remove(node.name);
      this.nodes.set(node.name, node);
      count(this.counts, node, this.named, 1);
      if (!moment) continue;
      this.tracks.changed(before, node, moment);
      if (node.waitingFor !== null) continue;
      const wasReady = before?.waitingFor === null;
      const cameBack = wasReady && (before.uid !== node.uid || before.readyChangedAt !== node.readyChangedAt);
      flapped ||= cameBack && !moment.live;
      if (!wasReady || cameBack) arrivals.push(moment.dated(node.readyChangedAt));
    }
    if (moment) this.tally(moment, arrivals, flapped);
  }

  private tally(moment: Moment, arrivals: number[], flapped: boolean): void {
    this.tallies.push({ ...this.counts, moment, arrivals: arrivals.sort((a, b) => a - b), flapped });
  }

  private remove(name: string): NodeFact | undefined {
    const node = this.nodes.get(name);
    if (node) count(this.counts, node, this.named, -1);
    this.nodes.delete(name);
    return node;
  }
}
