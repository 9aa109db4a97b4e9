import { FEWEST_SAMPLES } from '../analysis/comparison';
import { hasKind, invalid, PoolwatchError } from '../errors';
import { checkWritable } from '../operation/plan/planner';
import { blockersOf } from '../pools/finding';
import { SharedReads } from '../pools/quota';
import type { Services } from '../services';
import { sameName } from '../text';
import { poolName, type Naming } from './marks';
import { sameCopies } from './copy';
import { DryRun } from './dry-run';
import { blaming, clusterPath, ScenarioFault } from './fault';
import { forceRun, plannedOperations, roundsOf, type RunOptions, type RunPlan } from './run-plan';
import { flawsOf } from './scenario-rules';
import type { Scenario } from './schema';
import { countTasks, variantPlans, type VariantPlan } from './tasks';

export interface RunPlanOptions extends RunOptions {
  /** For a scenario that has no name of its own. */
  name?: string;
  signal?: AbortSignal;
  dryRun?: boolean;
}

async function readCloud(
  services: Services,
  variantPlan: VariantPlan,
  { kube, dryRun, signal }: RunPlanOptions,
) {
  const provider = await services.provider(variantPlan.cluster);
  const calls = services.pacer.caller({ signal });
  const cluster = await provider.cluster(calls, variantPlan.cluster);
  await checkWritable(services, cluster, { kube, dryRun });
  const creates = countTasks(variantPlan, 'create') > 0;
  const pools = creates ? await provider.pools(calls, cluster.ref) : [];
  const versions = creates ? await provider.versions?.(calls, cluster, null) : undefined;
  return { provider, calls, context: { cluster, pools, pool: null }, versions: versions?.available ?? [] };
}

async function planNamed(
  services: Services,
  scenario: Scenario,
  { name, signal, force, dryRun, ...options }: RunPlanOptions,
  naming: Naming,
): Promise<RunPlan> {
  const id = services.newId();
  const run = {
    id,
    sampleName: poolName(id, 0, naming),
    options: { ...options, signal, dryRun, reads: new SharedReads() },
  };
  const rehearsed = [];
  for (const variantPlan of variantPlans(scenario)) {
    const { variant } = variantPlan;
    try {
      const cloud = await readCloud(services, variantPlan, run.options).catch((error: unknown) => {
        throw blaming(clusterPath(scenario, variant), error);
      });
      const dryRun = new DryRun(services, cloud, run, variantPlan);
      rehearsed.push({ cloud, dryRun, variantPlan: await dryRun.pinned() });
    } catch (error) {
      if (variant === null || !(error instanceof PoolwatchError)) throw error;
      const message = `Variant ${variant}: ${error.message}`;
      if (!(error instanceof ScenarioFault)) throw new PoolwatchError(error.kind, message, error);
      // A step that another variant has passed is not at fault.
      const own = rehearsed.length > 0 && error.path[0] === 'steps';
      throw new ScenarioFault(own ? ['variants', variant] : error.path, error, message);
    }
  }

  const courses = rehearsed.map(({ variantPlan }) => variantPlan);
  const spec = {
    id,
    name: scenario.name ?? name ?? 'scenario',
    repeat: scenario.repeat ?? 1,
    naming,
    courses,
    options,
  };
  for (const { variantPlan, names } of roundsOf(spec)) {
    const { pools = [] } = rehearsed[courses.indexOf(variantPlan)]?.cloud.context ?? {};
    const clash = pools.find((pool) => names.some((planned) => sameName(planned, pool.name)));
    if (clash)
      throw invalid(
        `${variantPlan.cluster} already has a pool named ${clash.name}. Run again for other names.`,
      );
  }

  const peaks = rehearsed.map(({ dryRun }) => dryRun.peak);
  const vcpus = peaks.flatMap((peak) => peak.vcpus ?? []);
  const warnings = new Set(rehearsed.flatMap(({ dryRun }) => [...dryRun.warnings]));
  if (courses.length > 1 && spec.repeat < FEWEST_SAMPLES) {
    warnings.add(
      `With fewer than ${FEWEST_SAMPLES} repetitions, comparing the variants is inconclusive. Raise "repeat".`,
    );
  }
  const found = [
    ...rehearsed.flatMap(({ dryRun }) => dryRun.findings),
    ...sameCopies(
      rehearsed.map(({ variantPlan, dryRun }) => ({ ...variantPlan, settings: dryRun.settings })),
    ),
  ];
  const plan = {
    ...spec,
    findings: [...new Map([...blockersOf(found), ...found].map((one) => [one.message, one])).values()],
    forced: false,
    room: Math.min(...rehearsed.map(({ dryRun }) => dryRun.room)),
    sandbox: services.sandbox !== null,
    operations: plannedOperations(spec),
    peak: {
      pools: Math.max(...peaks.map(({ pools }) => pools)),
      nodes: Math.max(...peaks.map(({ nodes }) => nodes)),
      vcpus: vcpus.length === peaks.length ? Math.max(...vcpus) : null,
    },
    warnings: [...warnings],
  };
  return force ? forceRun(plan) : plan;
}

/** Reads the clusters, and checks every step of every variant against their rules and limits. Sends nothing. */
export async function planRun(
  services: Services,
  scenario: Scenario,
  options: RunPlanOptions = {},
): Promise<RunPlan> {
  const [flaw] = flawsOf(scenario);
  if (flaw) throw invalid(flaw.message);
  try {
    return await planNamed(services, scenario, options, 'long');
  } catch (error) {
    if (!hasKind(error, 'invalid')) throw error;
    // How long a name may be can depend on the pool's options. Any other fault recurs, and is then reported.
    return planNamed(services, scenario, options, 'short');
  }
}
