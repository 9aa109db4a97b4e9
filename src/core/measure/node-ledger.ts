import { waitingForTaint } from '../pools/readiness';
import type { Goal, NodeFact } from './events';
import { count, namedBy, NO_NODES, type Counts, type Role } from './goal';
import { NodeTracks } from './node-tracks';
import { PoolTaints } from './pool-taints';
import type { Moment } from './zero';

/** The counts after one delivery of the watch. */
export interface Tally extends Counts {
  moment: Moment;
  /** The best times of the nodes that became Ready in it, in order. Bystanders are not among them. */
  arrivals: number[];
  /** An awaited node that is Ready on both sides of a gap was not Ready throughout it. */
  flapped: boolean;
}

interface Delivery {
  changed: NodeFact[];
  removed: string[];
  moment: Moment;
}

/** The parts of a goal that decide what each node is to the change. */
function rolesIn(goal: Goal | null): string {
  return JSON.stringify([
    goal?.type,
    goal?.type === 'at-most' && goal.exact,
    [...namedBy(goal)],
    goal?.orphans,
    goal?.permanentTaints,
  ]);
}

/**
 * A pool's nodes, and from zero on, every change to them. What a node is to the change can come to light late, so
 * the deliveries are kept and then counted again.
 */
export class NodeLedger {
  /** As journalled. */
  readonly seen = new Map<string, NodeFact>();
  /** Without orphans, and with unshed taints taken into account. */
  readonly nodes = new Map<string, NodeFact>();
  counts: Counts = { ...NO_NODES };
  /** The counts at zero; null when watching began later. */
  atZero: Counts | null = null;
  tallies: Tally[] = [];
  tracks = new NodeTracks([]);
  taints = new PoolTaints([], { declared: [], permanent: [], lifted: new Set() });
  /** The nodes at zero, or as first seen after it. */
  first: NodeFact[] = [];
  /** Nodes that were Ready and that the change leaves alone or, in an upgrade, is done with. */
  bystanders = new Set<string>();
  /** The bystanders that stopped being Ready, each with the earliest that it may have. */
  readonly disturbed = new Map<string, number>();

  private goal: Goal | null = null;
  private joined: Moment | null = null;
  private deliveries: Delivery[] = [];
  private readonly lifted = new Set<string>();
  private named: ReadonlySet<string> = new Set();
  private outdated = new Set<string>();
  private orphans = new Map<string, NodeFact>();

  constructor(private readonly declaredTaints: readonly string[]) {}

  /** Forgets what came before: a new attempt has a new zero. With `joined`, the nodes were first seen after zero. */
  restart(joined: Moment | null = null): void {
    this.first = [...this.seen.values()];
    this.joined = joined;
    this.deliveries = [];
    this.recount();
  }

  setGoal(goal: Goal): void {
    const same = rolesIn(goal) === rolesIn(this.goal);
    this.goal = goal;
    if (!same) this.recount();
  }

  /** With no moment, the change came before zero and is not timed. */
  apply(changed: NodeFact[], removed: string[], moment: Moment | null): void {
    const known = this.lifted.size;
    for (const name of removed) this.seen.delete(name);
    for (const node of changed) {
      const before = this.seen.get(node.name);
      if (before?.uid === node.uid && !before.leaving && !this.bystanders.has(node.name))
        for (const key of before.taints ?? []) if (!node.taints?.includes(key)) this.lifted.add(key);
      this.seen.set(node.name, node);
    }
    if (!moment) return this.restart();
    const delivery = { changed, removed, moment };
    this.deliveries.push(delivery);
    if (this.lifted.size > known) this.recount();
    else this.deliver(delivery);
  }

  private recount(): void {
    const { goal, joined, first } = this;
    const orphans = new Set(goal?.orphans);
    const members = first.filter(({ name }) => !orphans.has(name));
    const isNew = (node: NodeFact) => joined?.holds(node.createdAt) === true;
    const arrived = (node: NodeFact) => isNew(node) || joined?.holds(node.readyChangedAt) === true;
    const settled = members.filter((node) => node.waitingFor === null && !arrived(node));
    this.named = namedBy(goal);
    this.orphans = new Map(first.filter(({ name }) => orphans.has(name)).map((node) => [node.name, node]));
    this.outdated = new Set(members.filter(({ onTarget }) => !onTarget).map(({ name }) => name));
    const isLeftAlone = (node: NodeFact) =>
      goal?.type === 'ready' ||
      (goal?.type === 'at-most' ? goal.exact : goal?.type === 'upgraded' && node.onTarget);
    const standing = settled.filter((node) => isLeftAlone(node) && !this.roleOf(node).named);
    this.bystanders = new Set(standing.map(({ name }) => name));
    const known = {
      declared: this.declaredTaints,
      permanent: goal?.permanentTaints ?? [],
      lifted: this.lifted,
    };
    this.taints = new PoolTaints(settled, known);

    this.disturbed.clear();
    this.nodes.clear();
    this.counts = { ...NO_NODES, lost: standing.length, gone: standing.length };
    const nodes = members.map((node) => this.add(node));
    this.atZero = joined ? null : { ...this.counts };
    this.tallies = [];
    this.tracks = new NodeTracks(
      goal?.type === 'upgraded' ? nodes : nodes.filter(({ name }) => !this.bystanders.has(name)),
    );
    if (joined) {
      for (const node of nodes.filter(isNew)) this.tracks.changed(undefined, node, joined);
      const ready = nodes.filter((node) => node.waitingFor === null && arrived(node));
      this.tally(
        joined,
        ready.map((node) => joined.dated(node.readyChangedAt)),
        false,
      );
    }
    for (const delivery of this.deliveries) this.deliver(delivery);
  }

  private deliver({ changed, removed, moment }: Delivery): void {
    const arrivals: number[] = [];
    let flapped = false;
    const disturb = (name: string) => this.disturbed.set(name, this.disturbed.get(name) ?? moment.low);
    for (const name of removed) {
      if (this.isSpare(name)) this.setBystander(name, false);
      const before = this.remove(name);
      if (this.bystanders.has(name)) disturb(name);
      else if (before) this.tracks.removed(before, moment);
    }
    for (const fact of changed.filter((node) => !this.isOrphan(node))) {
      if (
        (fact.cordoned || fact.leaving || (!fact.ready && this.counts.outdated === 0)) &&
        this.isSpare(fact.name)
      )
        this.setBystander(fact.name, false);
      const before = this.remove(fact.name);
      const node = this.add(fact);
      const wasReady = before?.waitingFor === null;
      const cameBack = wasReady && (before.uid !== node.uid || before.readyChangedAt !== node.readyChangedAt);
      if (this.bystanders.has(node.name)) {
        if (node.waitingFor !== null || cameBack) disturb(node.name);
        continue;
      }
      this.tracks.changed(before, node, moment);
      if (node.waitingFor !== null) continue;
      if (this.goal?.type === 'upgraded' && node.onTarget && !this.roleOf(node).named)
        this.setBystander(node.name, true);
      flapped ||= cameBack && !moment.live;
      if (!wasReady || cameBack) arrivals.push(moment.dated(node.readyChangedAt));
    }
    this.tally(moment, arrivals, flapped);
  }

  /** An upgraded node that was not one of the old ones, which the cloud may still take away as its surge. */
  private isSpare(name: string): boolean {
    return (
      this.goal?.type === 'upgraded' &&
      this.bystanders.has(name) &&
      !this.outdated.has(name) &&
      !this.disturbed.has(name)
    );
  }

  private setBystander(name: string, bystander: boolean): void {
    const node = this.remove(name);
    if (bystander) this.bystanders.add(name);
    else this.bystanders.delete(name);
    this.counts.lost += bystander ? 1 : -1;
    this.counts.gone += bystander ? 1 : -1;
    if (node) this.add(node);
  }

  /** A new machine can take over the name, or the very Node, that an old one left behind. */
  private isOrphan(node: NodeFact): boolean {
    const orphan = this.orphans.get(node.name);
    const revived = node.ready && !node.leaving && node.readyChangedAt !== orphan?.readyChangedAt;
    if (orphan?.uid === node.uid && !revived) return true;
    this.orphans.delete(node.name);
    return false;
  }

  private roleOf({ name, providerId = '' }: NodeFact): Role {
    return {
      named: this.named.has(name) || this.named.has(providerId),
      bystander: this.bystanders.has(name),
      wasOutdated: this.outdated.has(name),
    };
  }

  private tally(moment: Moment, arrivals: number[], flapped: boolean): void {
    this.tallies.push({ moment, arrivals: arrivals.sort((a, b) => a - b), flapped, ...this.counts });
  }

  private add(fact: NodeFact): NodeFact {
    const [taint] = fact.waitingFor === null ? this.taints.toShed(fact) : [];
    const node = taint === undefined ? fact : { ...fact, waitingFor: waitingForTaint(taint) };
    this.nodes.set(node.name, node);
    count(this.counts, node, this.roleOf(node), 1);
    return node;
  }

  private remove(name: string): NodeFact | undefined {
    const node = this.nodes.get(name);
    if (node) count(this.counts, node, this.roleOf(node), -1);
    this.nodes.delete(name);
    return node;
  }
}
