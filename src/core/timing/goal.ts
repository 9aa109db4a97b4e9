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
  /** Among those that the goal names as leaving. */
  leaving: number;
}

export const NO_NODES: Readonly<Counts> = { total: 0, powered: 0, ready: 0, outdated: 0, leaving: 0 };

/** Adds a node to the counts, or with a sign of -1 takes it out. */
export function count(counts: Counts, node: NodeFact, leaving: ReadonlySet<string>, sign: 1 | -1): void {
  counts.total += sign;
  if (node.ready) counts.powered += sign;
  if (node.waitingFor === null) counts.ready += sign;
  if (!node.onTarget && !node.deallocated) counts.outdated += sign;
  if (leaving.has(node.name)) counts.leaving += sign;
}

export function meets(goal: Goal, counts: Counts): boolean {
  switch (goal.type) {
    case 'ready':
      return counts.ready >= goal.expected;
    case 'at-most':
      return (goal.poweredOnly ? counts.powered : counts.total) <= goal.expected && counts.leaving === 0;
    case 'upgraded':
      return counts.outdated === 0 && counts.ready >= goal.expected;
    case 'none':
      return true;
  }
}
