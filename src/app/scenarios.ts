import type { ResultSet } from '../core/analysis/compare';
import { invalid, messageOf, PoolwatchError } from '../core/errors';
import { refusalOf } from '../core/pools/finding';
import type { CleanupPlan, CleanupResult } from '../core/scenario/cleanup';
import { blaming, clusterPath, ScenarioFault, type WrittenScenario } from '../core/scenario/fault';
import type { Delivery } from '../core/scenario/run-log';
import { forceRun, type RunPlan } from '../core/scenario/run-plan';
import type { RunListing, RunView } from '../core/scenario/run-view';
import type { RunningRun } from '../core/scenario/runs';
import type { Scenario } from '../core/scenario/schema';
import {
  describeCleanup,
  describeResume,
  describeRun,
  describeStopRun,
  type Question,
} from '../present/questions';
import {
  baselineOf,
  checkDestinations,
  deliver,
  describeDelivery,
  gateWarnings,
  type Delivered,
} from './delivery';
import type { Engine } from './engine';
import type { Engines } from './engines';
import { runsOf, viewRun } from './runs';
import { nameCluster, type TimingOptions, type User } from './user';

const NO_DELIVERY: Delivery = { folder: '', out: [] };

/** A scenario that has been checked, with where its results go. Making one changes nothing. */
export interface PreparedRun {
  engine: Engine;
  plan: RunPlan;
  question: Question;
  delivery: Delivery;
  baseline: ResultSet | null;
}

/** A run that this process is writing. */
export interface StartedRun {
  id: string;
  done: Promise<Delivered>;
  view(): Promise<RunView>;
  /** Sends nothing new, and deletes its pools. */
  stop(): Promise<void>;
  /** Lets go at once, and leaves its pools. */
  suspend(): Promise<void>;
}

async function planScenario(
  engine: Engine,
  scenario: Scenario,
  options: TimingOptions & { force?: boolean; dryRun?: boolean },
  user: User,
): Promise<RunPlan> {
  const named = structuredClone(scenario);
  for (const [variant, part] of [[null, named] as const, ...Object.entries(named.variants ?? {})]) {
    if (part?.cluster === undefined) continue;
    part.cluster = await nameCluster(engine, part.cluster, 'change', user).catch((error: unknown) => {
      throw blaming(clusterPath(scenario, variant), error);
    });
  }
  const title = `Checking ${scenario.name ?? 'the scenario'}`;
  return user.wait(title, (signal) => runsOf(engine).plan(named, { ...options, signal }));
}

export async function prepareRun(
  engine: Engine,
  { locate, ...scenario }: WrittenScenario,
  {
    delivery = NO_DELIVERY,
    ...options
  }: TimingOptions & { force?: boolean; dryRun?: boolean; delivery?: Delivery },
  user: User,
): Promise<PreparedRun> {
  await checkDestinations(delivery.out);
  const baseline = await baselineOf(engine, delivery);
  const plan = await planScenario(engine, scenario, options, user).catch((error: unknown) => {
    throw locate && error instanceof ScenarioFault
      ? new PoolwatchError(error.kind, locate(error), error)
      : error;
  });
  const question = describeRun(plan);
  if (baseline) question.details.push(...gateWarnings(plan, baseline));
  return { engine, plan, question, delivery, baseline };
}

export function started(
  { id, done }: RunningRun,
  { engine, ...ending }: Pick<PreparedRun, 'engine' | 'delivery' | 'baseline'>,
  user: User,
): StartedRun {
  const runs = runsOf(engine);
  return {
    id,
    done: done.then((view) => deliver(engine, view, ending, (line) => user.warn(line))),
    view: () => runs.view(id),
    stop: () => runs.stop(id),
    suspend: () => runs.suspend(id),
  };
}

/** With `sandboxEnds`, the sandbox stops when the run does, pools and all. */
export async function startRun(
  prepared: PreparedRun,
  user: User,
  { sandboxEnds = false } = {},
): Promise<StartedRun> {
  const refusal = refusalOf(prepared.plan);
  if (refusal) await user.force(refusal, 'Force the Run');
  const plan = refusal ? forceRun(prepared.plan) : prepared.plan;
  await user.confirm(refusal ? describeRun(plan) : prepared.question, 'Run');
  const { id, done } = await runsOf(prepared.engine).start(plan, prepared.delivery);
  const ended = done.then((view) => (sandboxEnds ? { ...view, resumable: false, leftovers: [] } : view));
  return started({ id, done: ended }, prepared, user);
}

/** The engine that reaches the clouds that a run was made on. */
export async function engineOfRun(engines: Engines, id: string): Promise<Engine> {
  if ((await viewRun([engines.real], id)).imported)
    throw invalid('That run was imported, so only its results are here. Use the machine that ran it.');
  const engine = await engines.owning((await runsOf(engines.real).setupOf(id)).sandbox);
  if (engine) return engine;
  throw invalid(
    "That run was in a sandbox that has stopped, or is another window's. Run the scenario again.",
  );
}

export async function resumableRuns(engines: Engines): Promise<RunListing[]> {
  await engines.served();
  return (await Promise.all(engines.all().map((engine) => runsOf(engine).resumable()))).flat();
}

/** Going on sends changes, so it is confirmed. Null if the run has ended, or another process is carrying it out. */
export async function resumeRun(engines: Engines, id: string, user: User): Promise<StartedRun | null> {
  const engine = await engineOfRun(engines, id);
  const runs = runsOf(engine);
  const view = await runs.view(id);
  if (!view.resumable) return null;
  const { delivery = NO_DELIVERY, stopping } = await runs.setupOf(id);
  // The run may hold pools, so a baseline that has gone does not keep it from ending.
  const baseline = await baselineOf(engine, delivery).catch((error: unknown) => {
    user.warn(`The baseline of run ${id} cannot be used. ${messageOf(error)}`);
    return null;
  });
  const question = describeResume(view, stopping);
  question.details.push(...describeDelivery(delivery));
  await user.confirm(question, 'Resume');
  const running = await runs.resume(id);
  return running && started(running, { engine, delivery, baseline }, user);
}

export async function stopRun(engines: Engines, id: string, user: User): Promise<void> {
  const runs = runsOf(await engineOfRun(engines, id));
  const view = await runs.view(id);
  if (!view.mine) throw invalid('That run is not being carried out here. Stop it where it was started.');
  await user.confirm(describeStopRun(view), 'Stop the Run');
  await runs.stop(id);
}

export async function findLeftovers(
  engine: Engine,
  { cluster, ...rest }: { cluster?: string; run?: string; force?: boolean },
  user: User,
): Promise<CleanupPlan> {
  const ref = cluster === undefined ? undefined : await nameCluster(engine, cluster, 'change', user);
  return user.wait('Looking for leftover pools', () => runsOf(engine).planCleanup({ ...rest, cluster: ref }));
}

/** Resolves once it is confirmed, with the deleting under way. */
export async function startCleanup(
  engine: Engine,
  plan: CleanupPlan,
  user: User,
): Promise<{ done: Promise<CleanupResult> }> {
  await user.confirm(describeCleanup(plan), plan.force ? 'Delete Without Draining' : 'Delete');
  return { done: runsOf(engine).cleanup(plan) };
}
