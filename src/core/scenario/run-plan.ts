import { isForcible } from '../operation/plan/drain';
import type { PlanOptions } from '../operation/plan/plan';
import { blockersOf, type Finding } from '../pools/finding';
import { poolName, type Naming } from './marks';
import { countTasks, operationsPerRepetition, type VariantPlan } from './tasks';

export type RunOptions = Pick<
  PlanOptions,
  'timeoutSeconds' | 'readyWhen' | 'requireNodes' | 'kube' | 'force'
>;

export const FORCED =
  'Forced: nodes that cannot be drained go all the same, and their pods against their disruption budgets.';

/** All that a run does, with every default and version pinned. */
export interface RunSpec {
  id: string;
  name: string;
  repeat: number;
  naming: Naming;
  /** It upgrades a cluster's own pools, and creates and deletes none. */
  keepsPools?: boolean;
  courses: VariantPlan[];
  options: RunOptions;
}

/** The most that a run holds at once. Null is unknown. */
export interface Peak {
  pools: number;
  nodes: number;
  vcpus: number | null;
}

/** A scenario that has been checked and can be confirmed. Making one changes nothing. */
export interface RunPlan extends RunSpec {
  /** How many of a variant's pools the quota and the subnets have room for. */
  room?: number;
  sandbox: boolean;
  operations: number;
  peak: Peak;
  warnings: string[];
  /** Blockers first. A run that has one is refused when it is started, unless it is forced. */
  findings: Finding[];
  forced: boolean;
}

/** Forcing past a quota or a size leaves the run's drains as strict as ever. */
export function forceRun(plan: RunPlan): RunPlan {
  const blockers = blockersOf(plan.findings);
  const force = blockers.length === 0 || blockers.some(({ code }) => isForcible(code));
  const warnings = [...plan.warnings, ...blockers.map(({ message }) => `Forced: ${message}`)];
  return { ...plan, forced: true, warnings, options: { ...plan.options, ...(force ? { force } : {}) } };
}

/** One repetition of one variant. Each create step in it takes the next `variantPlan.pools` of its names. */
export interface Round {
  repetition: number;
  variantPlan: VariantPlan;
  names: string[];
}

/** Every other repetition runs the variants backwards (A B B A), so that drift in the cloud favours none. */
export function roundsOf({ id, repeat, courses, naming }: RunSpec): Round[] {
  const rounds: Round[] = [];
  let taken = 0;
  for (let repetition = 1; repetition <= repeat; repetition++) {
    for (const variantPlan of repetition % 2 === 1 ? courses : courses.toReversed()) {
      const length = countTasks(variantPlan, 'create') * variantPlan.pools;
      rounds.push({
        repetition,
        variantPlan,
        names: Array.from({ length }, () => poolName(id, taken++, naming)),
      });
    }
  }
  return rounds;
}

export function plannedOperations({ courses, repeat }: RunSpec): number {
  return operationsPerRepetition(courses) * repeat;
}
