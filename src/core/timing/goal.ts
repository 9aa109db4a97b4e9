import type { Goal, NodeFact } from './events';

/** A pool's nodes, counted. */
export interface Counts {
  total: number;
  /** With `Ready=True`. */
  powered: number;
  /** Ready in the full sense. */
  ready: number;
  /** On the old version or image, deallocated ones aside. */
  outdated: number;
  /** Among those that the goal names, as leaving or as excused. */
  named: number;
  namedReady: number;
  namedOnTarget: number;
}

export const NO_NODES: Readonly<Counts> = {
  total: 0,
  powered: 0,
  ready: 0,
  outdated: 0,
  named: 0,
  namedReady: 0,
  namedOnTarget: 0,
};

export function excusedBy(goal: Goal | null): string[] {
  return (goal && 'excused' in goal && goal.excused) || [];
}

export function namedBy(goal: Goal | null): ReadonlySet<string> {
  return new Set(goal?.type === 'at-most' ? goal.leaving : excusedBy(goal));
}

export function isExcused(goal: Goal | null, node: { name: string; providerId?: string | null }): boolean {
  const providerId = node.providerId?.toLowerCase();
  return excusedBy(goal).some((key) => key === node.name || key === providerId);
}

/** Adds a node to the counts, or with a sign of -1 takes it out. */
export function count(counts: Counts, node: NodeFact, named: ReadonlySet<string>, sign: 1 | -1): void {
  const ready = node.waitingFor === null;
  const isNamed = named.has(node.name) || named.has(node.providerId ?? '');
  counts.total += sign;
  if (node.ready) counts.powered += sign;
  if (ready) counts.ready += sign;
  if (!node.onTarget && !node.deallocated && (node.ready || !isNamed)) counts.outdated += sign;
  if (isNamed) counts.named += sign;
  if (isNamed && ready) counts.namedReady += sign;
  if (isNamed && node.onTarget) counts.namedOnTarget += sign;
}

/** The goal's count, raised by each excused node that is Ready after all. */
export function expectedOf(goal: Exclude<Goal, { type: 'none' }>, counts: Counts): number {
  return goal.expected + (goal.type === 'ready' && goal.excused ? counts.namedReady : 0);
}

/** How many of the awaited nodes have yet to register. */
export function missingNodes(goal: Extract<Goal, { type: 'ready' }>, counts: Counts): number {
  return goal.expected - counts.total + (goal.excused ? counts.named : 0);
}

export function meets(goal: Goal, counts: Counts): boolean {
  switch (goal.type) {
    case 'ready':
      return counts.ready >= expectedOf(goal, counts);
    case 'at-most':
      return (goal.poweredOnly ? counts.powered : counts.total) <= goal.expected && counts.named === 0;
    case 'upgraded':
      return counts.outdated === 0 && counts.ready >= goal.expected;
    case 'none':
      return true;
  }
}
