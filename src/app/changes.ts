import { attach as attachTo, type Attached } from '../core/observe/attach';
import type { OperationRecord } from '../core/measure/record';
import type { Running } from '../core/operation/operations';
import { isForcible } from '../core/operation/plan/drain';
import { forcePlan } from '../core/operation/plan/force';
import type { Plan, PlanOptions } from '../core/operation/plan/plan';
import { findPool } from '../core/operation/plan/rules';
import { kindOf, type Change } from '../core/pools/change';
import { shortName } from '../core/pools/cluster';
import { refusalOf } from '../core/pools/finding';
import { describePlan } from '../present/plan';
import { readCluster } from './drafts';
import type { Engine } from './engine';
import { forecasterFor } from './forecast';
import { DEMO } from './sandbox';
import { nameCluster, type TimingOptions, type User } from './user';

export { refusalOf };

export const FORCE_VERB = 'Force the Change';

const VERBS: Record<Change['action'], string> = {
  create: 'Create',
  scale: 'Scale',
  autoscale: 'Apply',
  'add-size': 'Add',
  'remove-size': 'Remove',
  'remove-machines': 'Remove',
  upgrade: 'Upgrade',
  delete: 'Delete',
  update: 'Update',
};

/** Checks a change against every rule, and sends nothing. The plan may have blockers. */
export async function planChange(
  engine: Engine,
  { cluster, change, options }: { cluster: string; change: Change; options: PlanOptions },
  user: User,
): Promise<Plan> {
  const ref = await nameCluster(engine, cluster, 'change', user);
  return user.wait(`Checking the change to ${shortName(ref)}`, (signal) =>
    engine.plan(ref, change, { forecaster: forecasterFor(engine), ...options, signal }),
  );
}

/** The public form of a plan. Fields are added, never renamed or dropped. */
export function previewOf(plan: Plan) {
  const { cluster, change, sandbox, from, to, leaving, target, timeoutSeconds, nodesProblem, warnings } =
    plan;
  return {
    kind: kindOf(plan),
    cluster: cluster.ref,
    pool: change.pool ?? null,
    title: describePlan(plan).title,
    ...{ sandbox, request: change, from, to, plannedSteps: plan.steps },
    ...{ leaving, target, timeoutSeconds, nodesProblem, warnings },
    ...{ forecast: plan.forecast, choices: plan.choices },
    findings: plan.findings,
  };
}

/** A blocked plan goes ahead only by a second, explicit choice. */
export async function startChange(engine: Engine, planned: Plan, user: User): Promise<Running> {
  const refusal = refusalOf(planned);
  if (refusal) await user.force(refusal, FORCE_VERB);
  const plan = refusal ? forcePlan(planned) : planned;
  await user.confirm(describePlan(plan), VERBS[plan.change.action]);
  return engine.operations.start(plan);
}

/** Why a change that was begun was refused after all, if forcing it would get past that. */
export function forcibleRefusal({ controlPlane: { error } }: OperationRecord): string | null {
  return error && isForcible(error.code) ? error.message : null;
}

/** The sandbox's example, which can be repeated. */
export async function planDemo(engine: Engine, options: TimingOptions, user: User): Promise<Plan> {
  const { cluster, pools } = (await readCluster(engine, DEMO.cluster, 'read', user)).context;
  const count = (findPool(pools, DEMO.pool, cluster).desired ?? 0) + DEMO.added;
  const change = { action: 'scale', pool: DEMO.pool, count } as const;
  // The sandbox's past ran at the speed of life, so a forecast from it would be several times too long.
  return planChange(
    engine,
    { cluster: cluster.ref, change, options: { ...options, forecaster: undefined } },
    user,
  );
}

/** Times a change that someone else is making. */
export async function attach(
  engine: Engine,
  { cluster, pool, options }: { cluster: string; pool: string; options: TimingOptions },
  user: User,
): Promise<Attached> {
  const ref = await nameCluster(engine, cluster, 'read', user);
  return user.wait(`Looking for an operation on ${pool}`, (signal) =>
    attachTo(engine.operations, ref, pool, { ...options, signal }),
  );
}
