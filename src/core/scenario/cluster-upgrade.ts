import { hasKind, invalid, PoolwatchError } from '../errors';
import { planChange } from '../operation/plan/planner';
import type { Plan, PlanOptions } from '../operation/plan/plan';
import type { ChangeOf } from '../pools/change';
import type { Cluster, ClusterRef } from '../pools/cluster';
import { blockersOf, type Finding } from '../pools/finding';
import { SharedReads } from '../pools/quota';
import type { Services } from '../services';
import { upgradeStep } from './marks';
import type { RunPlan } from './run-plan';

export type UpgradeRequest = Omit<ChangeOf<'upgrade'>, 'action' | 'pool'>;

/** The upgrades of all of a cluster's pools that are behind. Making one changes nothing. */
export interface ClusterUpgrade {
  cluster: Cluster;
  sandbox: boolean;
  /** In the order in which they are made. */
  plans: Plan[];
  skipped: { pool: string; reason: string }[];
  findings: Finding[];
  forced: boolean;
}

/** Names a blocker, so that forcing past it forces past no other that appears later. */
export function blockerKeys({ findings }: Pick<Plan, 'findings'>): string[] {
  return blockersOf(findings).map(({ code, subject }) => `${code} ${subject}`);
}

export function isUpToDate(error: unknown): error is PoolwatchError {
  return error instanceof PoolwatchError && error.code === 'UpToDate';
}

/** System pools go first, since the rest depend on what runs there. */
export async function planClusterUpgrade(
  services: Services,
  ref: ClusterRef,
  request: UpgradeRequest,
  options: PlanOptions,
): Promise<ClusterUpgrade> {
  const { signal } = options;
  const cluster = await (await services.provider(ref)).cluster(services.pacer.caller({ signal }), ref);
  const pools = (await services.pools.read(cluster.ref, { signal })).toSorted(
    (a, b) => Number(b.system) - Number(a.system) || a.name.localeCompare(b.name),
  );
  if (pools.every(({ actions }) => actions.upgrade === undefined))
    throw invalid(
      `${cluster.name} has no pool that Poolwatch can upgrade. ${cluster.readOnly ?? 'Use the tool that manages them.'}`,
    );
  const reads = new SharedReads();
  const plans: Plan[] = [];
  const skipped: ClusterUpgrade['skipped'] = [];
  for (const { name: pool, actions } of pools) {
    if (actions.upgrade !== true) {
      skipped.push({ pool, reason: actions.upgrade ?? `${pool} is not a pool that Poolwatch upgrades.` });
      continue;
    }
    try {
      plans.push(
        await planChange(
          services,
          cluster.ref,
          { action: 'upgrade', pool, ...request },
          { ...options, reads },
        ),
      );
    } catch (error) {
      if (isUpToDate(error)) skipped.push({ pool, reason: error.message.replace(/\. .*/, '.') });
      else if (hasKind(error, 'invalid') && !error.message.includes(pool))
        throw new PoolwatchError(error.kind, `${pool}: ${error.message}`, error);
      else throw error;
    }
  }
  const findings = plans.flatMap((plan) => plan.findings);
  return {
    cluster,
    sandbox: services.sandbox !== null,
    plans,
    skipped,
    findings,
    forced: options.force ?? false,
  };
}

/** As a run, which gives it one timeline and lets it be resumed. Each pool's version is pinned as it was confirmed. */
export function upgradeRun(
  services: Services,
  { cluster, sandbox, plans, findings, forced }: ClusterUpgrade,
  { timeoutSeconds, readyWhen, requireNodes, kube }: PlanOptions,
): RunPlan {
  const steps = plans.map((plan) => [
    {
      label: upgradeStep(plan.change.pool),
      change: plan.change,
      ...(forced ? { forcedPast: blockerKeys(plan) } : {}),
    },
  ]);
  return {
    id: services.newId(),
    name: `Upgrade of ${cluster.name}`,
    ...{ repeat: 1, naming: 'long', keepsPools: true, sandbox, findings, forced, warnings: [] },
    courses: [{ variant: null, cluster: cluster.ref, pools: 1, concurrency: 1, steps }],
    options: { timeoutSeconds, readyWhen, requireNodes, kube },
    operations: plans.length,
    peak: { pools: 0, nodes: 0, vcpus: null },
  };
}
