import { hasKind, invalid, problemOf } from '../../errors';
import { kindOf, type Change, type ChangeOf } from '../../pools/change';
import type { Cluster, ClusterRef } from '../../pools/cluster';
import { blocker, refuseIfBlocked } from '../../pools/finding';
import { healthOf } from '../../pools/health';
import { countOf, type Pool } from '../../pools/pool';
import { readinessRules, rulesForPool } from '../../pools/readiness';
import { SharedReads } from '../../pools/quota';
import { aheadOfControlPlane } from '../../pools/skew';
import { resolveVersion } from '../../pools/versions';
import type { Services } from '../../services';
import type { Environment } from '../../measure/record';
import { stepCounts } from '../../measure/steps';
import { lookAtNodes } from '../../pools/node-snapshot';
import { checksFor } from '../../pools/checks';
import { forcePlan } from './force';
import { undrainedHazard } from './hazard';
import { addFindings, type Plan, type Planning, type PlanOptions } from './plan';
import { planNodes } from './nodes';
import { preflight } from './preflight';
import { planUpgrade } from './upgrade';
import { checkCreate, checkPoolChange, expectationOf, findPool, sizeFor } from './rules';

const DEFAULT_TIMEOUT_SECONDS = 30 * 60;
const UPGRADE_SECONDS_PER_NODE = 10 * 60;
const DEFAULT_PAUSE_SECONDS = 30;

export function defaultTimeout(change: Change, nodes: number | null): number {
  return (
    DEFAULT_TIMEOUT_SECONDS + (change.action === 'upgrade' ? UPGRADE_SECONDS_PER_NODE * (nodes ?? 0) : 0)
  );
}

export function environmentOf(cluster: Cluster, pool: Pool | null, size?: string | null): Environment {
  return {
    region: cluster.region,
    size: size ?? (pool?.groups.map((group) => group.size).join('+') || null),
    kubernetesVersion: pool ? pool.version : cluster.version,
    nodeImage: pool?.image ?? null,
  };
}

/** Reads the cluster, checks the change against every rule and fills in its defaults. Sends nothing. */
export async function planChange(
  services: Services,
  ref: ClusterRef,
  asked: Change,
  options: PlanOptions = {},
): Promise<Plan> {
  checkOptions(asked, options);
  const readiness = readinessRules(options.readyWhen ?? [], services.settings().startupTaints);
  const provider = await services.provider(ref);
  const calls = services.pacer.caller({ signal: options.signal });
  const cluster = await provider.cluster(calls, ref);
  const warnings = await checkWritable(services, cluster, options);
  if (asked.action !== 'update' && cluster.readOnly !== null) throw invalid(cluster.readOnly);
  const pools =
    asked.action === 'update' ? [] : await services.pools.read(cluster.ref, { signal: options.signal });
  const pool =
    asked.action === 'create' || asked.action === 'update' ? null : findPool(pools, asked.pool, cluster);
  const { reads = new SharedReads(), signal } = options;
  const planning = { services, provider, calls, context: { cluster, pools, pool }, reads, signal };

  const plan: Plan = {
    cluster,
    poolUid: pool?.uid,
    cloud: (pool && provider.cloudOf?.(cluster.ref, pool.name)) ?? provider.cloud,
    sandbox: services.sandbox !== null,
    change: asked,
    from: null,
    to: null,
    onlySize: null,
    target: null,
    environment: environmentOf(cluster, pool),
    expects: null,
    leaving: [],
    drains: null,
    overridden: [],
    steps: null,
    pauseSeconds: options.pauseSeconds ?? DEFAULT_PAUSE_SECONDS,
    timeoutSeconds: options.timeoutSeconds ?? defaultTimeout(asked, pool?.desired ?? null),
    patienceSeconds: options.patienceSeconds,
    readiness: rulesForPool(readiness, pool),
    kube: services.kubeChoice(cluster.ref, options.kube),
    requireNodes: options.requireNodes ?? false,
    nodesProblem: null,
    forecast: null,
    choices: [],
    findings: [],
    forced: false,
    quota: null,
    demands: [],
    warnings,
    ...(options.run ? { run: options.run } : {}),
  };
  if (asked.action === 'create') await planCreate(plan, asked, planning);
  else if (asked.action !== 'update' && pool) await planPoolChange(plan, asked, pool, planning);
  else if (!cluster.updatable)
    throw invalid(
      `${cluster.ref} has no cluster update. Choose a cluster whose control plane a cloud manages.`,
    );

  const ahead = aheadOfControlPlane(plan.change, cluster);
  if (ahead) addFindings(plan, ahead);
  const checked = provider.check(
    ahead ? atVersion(plan.change, cluster.version) : plan.change,
    planning.context,
  );
  plan.warnings.push(...checked.warnings);
  await checkHazard(plan, planning, options, checked.removesUndrained);
  if (options.timeoutSeconds === undefined) plan.timeoutSeconds += checked.soakSeconds ?? 0;
  if (asked.action === 'create') {
    plan.to = checked.count ?? asked.count ?? null;
    plan.environment.size = checked.size ?? asked.size ?? null;
    plan.newPool = checked.newPool;
  }
  if (asked.action === 'autoscale' && plan.from !== null) plan.to = checked.count ?? plan.from;
  if (checked.ignoresBudgets) plan.drains = 'all';
  if (plan.change.action === 'upgrade' && pool)
    plan.rollout = provider.rollout?.(plan.change, pool) ?? undefined;
  plan.overridden = Object.keys(checked.overrides ?? {});
  const look = kindOf(plan) === 'update' ? null : await planNodes(plan, planning, options);
  if (options.step !== undefined) planSteps(plan, options.step, planning);
  // A run is checked once, as a whole: a pre-flight for each of its pools would spend the call budget.
  if (!options.run) await preflight(plan, planning, checked, look);
  Object.assign(plan, await options.forecaster?.(plan, planning, options.signal));
  const result = options.force ? forcePlan(plan) : plan;
  // Nobody is there to choose in the middle of a run.
  if (options.run) refuseIfBlocked(result);
  return result;
}

/** Lets the rest of a change be checked while its own version has to wait for the control plane. */
function atVersion(change: Change, allowed: string | null): Change {
  const version = allowed ?? undefined;
  if (change.action === 'upgrade') return { ...change, to: version };
  return change.action === 'create' ? { ...change, version } : change;
}

/** Throws if the settings forbid changing the cluster. A dry run is only warned. */
export async function checkWritable(
  services: Services,
  cluster: Cluster,
  { kube, dryRun }: Pick<PlanOptions, 'kube' | 'dryRun'>,
): Promise<string[]> {
  try {
    await services.checkWritable(cluster, services.kubeChoice(cluster.ref, kube));
    return [];
  } catch (error) {
    if (!dryRun || !hasKind(error, 'invalid')) throw error;
    return [`Only a dry run is allowed here. ${error.message}`];
  }
}

async function checkHazard(
  plan: Plan,
  { services, provider, calls, context }: Planning,
  { signal, step = Infinity }: PlanOptions,
  undrained = 0,
) {
  const { pool } = context;
  const lookNow = () => lookAtNodes(services, plan.cluster, { kube: plan.kube, daemonSets: [], signal });
  let hazard = await provider.hazard?.(calls, plan.change, context, async () => {
    const look = await lookNow();
    return look.kube && !look.problem ? look.nodes : null;
  });
  if (pool && undrained > 0) {
    plan.warnings.push(`${plan.cloud} picks the machines to remove, and their pods are not drained first.`);
    // Each step is checked again when its turn comes.
    hazard ??= await undrainedHazard(
      { provider, pool, count: Math.min(step, undrained) },
      await lookNow(),
      signal,
    );
  }
  if (!hazard) return;
  const [message = hazard, ...fix] = hazard.split(/(?<=\.) /);
  addFindings(plan, blocker('Unsafe', plan.change.pool ?? plan.cluster.name, message, fix.join(' ')));
}

function checkOptions(change: Change, { step, timeoutSeconds }: PlanOptions): void {
  if (step !== undefined && change.action !== 'scale')
    throw invalid('Only a scale can go in steps. Leave the step out.');
  if (step !== undefined && (!Number.isSafeInteger(step) || step < 1)) {
    throw invalid(`The step must be a whole number, 1 or more; ${step} is not.`);
  }
  if (timeoutSeconds !== undefined && !(timeoutSeconds > 0))
    throw invalid('The timeout must be above zero, such as 30m.');
}

async function planCreate(plan: Plan, change: ChangeOf<'create'>, { provider, calls, context }: Planning) {
  checkCreate(change, provider, context);
  plan.from = 0;
  if (change.version === undefined || !provider.versions || aheadOfControlPlane(change, context.cluster))
    return;
  const { available, incomplete } = await provider.versions(calls, context.cluster, null);
  const version = resolveVersion(
    change.version,
    available,
    `a new pool of ${context.cluster.name}`,
    incomplete,
  );
  plan.change = { ...change, version };
  plan.environment.kubernetesVersion = version;
}

async function planPoolChange(
  plan: Plan,
  asked: Exclude<Change, { action: 'create' | 'update' }>,
  pool: Pool,
  planning: Planning,
) {
  const size = sizeFor(asked, pool);
  checkPoolChange(asked, pool, size);
  const change = { ...asked, pool: pool.name };
  if (change.action === 'scale' || change.action === 'autoscale') change.size = size;
  if (change.action === 'autoscale' && pool.limits && !pool.autoscale) change.limits = true;
  if (change.action === 'remove-size' && size !== undefined) change.size = size;
  plan.change = change;
  plan.onlySize = size ?? null;
  plan.environment = environmentOf(plan.cluster, pool, size);
  plan.expects = expectationOf(pool, size);
  plan.from = countOf(pool, size);
  plan.to = plan.from;
  if (change.action === 'scale' || change.action === 'add-size') plan.to = change.count;
  if (change.action === 'delete' || change.action === 'remove-size') plan.to = 0;
  if (change.action === 'upgrade') await planUpgrade(plan, change, pool, planning);

  const health = await healthOf(planning.services, pool);
  if (health.status === 'False') {
    const cause = [health.reason, health.message].filter(Boolean).join(': ');
    plan.warnings.push(
      [`Registration health of ${pool.name} is False (${cause}).`, ...checksFor(health)].join('\n'),
    );
  }
}

function planSteps(plan: Plan, step: number, { provider, context }: Planning): void {
  const { change, from } = plan;
  if (change.action !== 'scale' || from === null) return;
  const steps = stepCounts(from, change.count, step);
  if (steps.length === 0) return;
  for (const count of steps) {
    try {
      provider.check({ ...change, count }, context);
    } catch (error) {
      throw invalid(`A step of ${step} passes through ${count} nodes. ${problemOf(error).message}`);
    }
  }
  plan.steps = steps;
}
