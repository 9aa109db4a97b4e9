import { groupBy } from '../analysis/groups';
import { hasKind, invalid, messageOf, PoolwatchError } from '../errors';
import { refuseIfBlocked } from '../pools/finding';
import type { LogWriter } from '../journal';
import type { Operations } from '../operation/operations';
import type { PlanOptions } from '../operation/plan/plan';
import type { OperationView } from '../operation/view';
import type { ClusterRef } from '../pools/cluster';
import { sameName } from '../text';
import type { OperationRecord } from '../measure/record';
import {
  cleanUpByTag,
  cleanUpRun,
  distinct,
  mayStillRun,
  type CleanupPlan,
  type CleanupResult,
} from './cleanup';
import { runOf } from './marks';
import { RunState, type Delivery, type RunEvent, type RunStore } from './run-log';
import type { RunPlan } from './run-plan';
import { planRun, type RunPlanOptions } from './run-planner';
import { RunSession } from './run-session';
import type { Leftover, RunListing, RunView } from './run-view';
import { conductRun } from './runner';
import type { Scenario } from './schema';
import { poolsOf } from './sweep';
import { conductUpgrade } from './upgrade-runner';
import { listingOf, runViewOf, type FollowedRun } from './viewing';

const RESUMED = 'The run was interrupted and resumed. Its duration leaves out the time in which nothing ran.';

/** A run that this process is writing. */
export interface RunningRun {
  id: string;
  /** A failure is in the view. */
  done: Promise<RunView>;
}

const RUNS_REMEMBERED = 4;

export function unlessNotFound(error: unknown): null {
  if (hasKind(error, 'not-found')) return null;
  throw error;
}

/** Plans, starts, follows, resumes and cleans up runs: the one door to them for the editor and the command line. */
export class Runs {
  private readonly active = new Map<string, RunningRun & { session: RunSession }>();
  private readonly listeners = new Set<(id: string) => void>();
  /** For the runs last looked at, their operations that will not change again. */
  private readonly remembered = new Map<string, Map<string, OperationView>>();

  constructor(
    readonly operations: Operations,
    readonly store: RunStore,
    /** What the plan of each pool in a cluster's upgrade gets beyond the run's own options. */
    private readonly planOptions: () => PlanOptions = () => ({}),
  ) {}

  plan(scenario: Scenario, options?: RunPlanOptions): Promise<RunPlan> {
    return planRun(this.operations.services, scenario, options);
  }

  /** Resolves once the run is on disk. Rejects, with nothing sent, if it cannot be saved. */
  async start(plan: RunPlan, delivery?: Delivery): Promise<RunningRun> {
    refuseIfBlocked(plan);
    const { id, name, repeat, naming, keepsPools, courses, options, warnings } = plan;
    const { clock, sandbox } = this.operations.services;
    const header = {
      id,
      name,
      repeat,
      naming,
      keepsPools,
      courses,
      options,
      warnings,
      at: clock.now(),
      sandbox,
      delivery,
    };
    return this.write(new RunState(header), await this.store.create(header), (session) =>
      this.conduct(session),
    );
  }

  /** Goes on with an interrupted run, which sends changes: confirm it first. Null if it is live or has ended. */
  async resume(id: string): Promise<RunningRun | null> {
    const followed = await this.follow(id);
    if (followed.live || followed.state.end) return null;
    if (!followed.reachable) throw this.unreachable(followed);
    const taken = await this.store.take(id);
    if (!taken) return null;
    return this.write(new RunState(taken.log.header, taken.log.events), taken.writer, async (session) => {
      if (session.state.end) return;
      session.emit({ type: 'warning', message: RESUMED });
      await session.recover();
      await this.conduct(session);
    });
  }

  /** What its log says beyond its view: whose clouds it ran on, and how it is to end. */
  async setupOf(id: string): Promise<{ sandbox: string | null; delivery?: Delivery; stopping: boolean }> {
    const { header, stopping } = (await this.follow(id)).state;
    return { sandbox: header.sandbox, delivery: header.delivery, stopping };
  }

  /** Sends nothing new, waits until the cloud has done with each pool, and deletes them. */
  async stop(id: string): Promise<void> {
    const active = this.active.get(id);
    active?.session.stop();
    await active?.done;
  }

  /** Lets go at once. The pools stay until the run is resumed or cleaned up. */
  async suspend(id: string): Promise<void> {
    const active = this.active.get(id);
    active?.session.suspend();
    await active?.done;
  }

  running(): RunningRun[] {
    return [...this.active.values()].map(({ id, done }) => ({ id, done }));
  }

  async view(id: string): Promise<RunView> {
    return this.viewOf(await this.follow(id));
  }

  /** In the order in which they were begun, with the deletes that cleaned up. */
  async records(id: string): Promise<OperationRecord[]> {
    return (await this.operationsOf((await this.follow(id)).state)).map(({ record }) => record);
  }

  /** Newest first. */
  async list({ limit = Infinity } = {}): Promise<RunListing[]> {
    return (await this.followAll((await this.store.ids()).slice(0, limit))).map(listingOf);
  }

  async resumable(): Promise<RunListing[]> {
    return (await this.unfinished()).map(listingOf).filter(({ resumable }) => resumable);
  }

  /** From the journal alone. */
  async leftovers(): Promise<Leftover[]> {
    return (await this.unfinished()).flatMap((followed) => listingOf(followed).leftovers);
  }

  /** Tells of each run that changes, here or in another process. Returns how to stop. */
  onChange(listener: (id: string) => void): () => void {
    const stopStore = this.store.watch(listener);
    this.listeners.add(listener);
    return () => {
      this.listeners.delete(listener);
      stopStore();
    };
  }

  /**
   * With both a cluster and a run, the pools are found by their tag. Only a run's journal proves that it is over,
   * so without one it takes `force`.
   */
  async planCleanup({
    cluster,
    run,
    force,
  }: { cluster?: ClusterRef; run?: string; force?: boolean } = {}): Promise<CleanupPlan> {
    const named = run === undefined ? null : await this.follow(run).catch(unlessNotFound);
    if (run !== undefined && cluster === undefined && !named?.reachable) {
      const message = `The journal has no run ${run} on these clouds. Name its cluster too, and its pools are found by their tag.`;
      throw new PoolwatchError('not-found', message);
    }
    const runs = run === undefined ? await this.unfinished() : named ? [named] : [];
    const skipped = runs.filter(({ live }) => live).map(({ state }) => state.header.id);
    const pools = runs
      .filter(({ live, reachable }) => !live && reachable)
      .flatMap(({ state }) => [...state.held.values()])
      .filter((leftover) => cluster === undefined || sameName(leftover.cluster, cluster));
    if (run === undefined || cluster === undefined || skipped.length > 0) return { pools, skipped, force };
    const found = (await poolsOf(this.operations.services, cluster)).filter((pool) => runOf(pool) === run);
    if (found.length > 0 && !named && !force) throw mayStillRun(run, found);
    const tagged = found.map((pool) => ({
      run,
      cluster: pool.cluster,
      pool: pool.name,
      reason: "It has the run's tag.",
    }));
    return { pools: distinct([...tagged, ...pools]), skipped, force };
  }

  async cleanup(plan: CleanupPlan): Promise<CleanupResult> {
    const results: CleanupResult[] = [];
    for (const [id, pools] of groupBy(plan.pools, ({ run }) => run)) {
      if (!(await this.follow(id).catch(unlessNotFound))?.reachable) {
        results.push(await cleanUpByTag(this.operations, id, pools, plan.force));
        continue;
      }
      const taken = await this.store.take(id);
      const reason = 'Another process has taken the run up. Let it finish.';
      let result: CleanupResult = {
        deleted: [],
        undrained: [],
        leftovers: taken ? pools : pools.map((pool) => ({ ...pool, reason })),
      };
      if (taken) {
        const work = async (session: RunSession) =>
          void (result = await cleanUpRun(session, pools, plan.force));
        await this.write(new RunState(taken.log.header, taken.log.events), taken.writer, work).done;
      }
      results.push(result);
    }
    return {
      deleted: results.flatMap(({ deleted }) => deleted),
      undrained: results.flatMap(({ undrained }) => undrained),
      leftovers: results.flatMap(({ leftovers }) => leftovers),
    };
  }

  private conduct(session: RunSession): Promise<void> {
    return session.state.header.keepsPools
      ? conductUpgrade(session, this.planOptions())
      : conductRun(session);
  }

  private write(
    state: RunState,
    writer: LogWriter<RunEvent>,
    work: (session: RunSession) => Promise<void>,
  ): RunningRun {
    const { id } = state.header;
    const announce = () => this.listeners.forEach((listener) => listener(id));
    const session = new RunSession(this.operations, state, writer, announce);
    const stopListening = this.operations.onChange(announce);
    const done = Promise.resolve().then(async () => {
      await work(session).catch((error: unknown) =>
        session.emit({ type: 'warning', message: messageOf(error) }),
      );
      await session.close();
      stopListening();
      this.active.delete(id);
      announce();
      return this.viewOf({ state, live: false, mine: false, reachable: true });
    });
    this.active.set(id, { id, done, session });
    announce();
    return { id, done };
  }

  private unreachable({ state }: FollowedRun): PoolwatchError {
    return state.header.sandbox === null
      ? invalid('That run is on a real cloud. Resume it outside the sandbox.')
      : invalid('That run was in a sandbox that is not this one. Run the scenario again.');
  }

  private async follow(id: string): Promise<FollowedRun> {
    const active = this.active.get(id);
    if (active) return { state: active.session.state, live: true, mine: true, reachable: true };
    const { header, events, live } = await this.store.read(id);
    const reachable = header.sandbox === this.operations.services.sandbox;
    return { state: new RunState(header, events), live, mine: false, reachable };
  }

  /** The store has already named a log that cannot be read, and one such must not hide the rest. */
  private async followAll(ids: string[]): Promise<FollowedRun[]> {
    const followed = [];
    for (const id of ids) followed.push(await this.follow(id).catch(() => []));
    return followed.flat();
  }

  private async unfinished(): Promise<FollowedRun[]> {
    const followed = await this.followAll((await this.store.unfinished()).map(({ id }) => id));
    return followed.filter(({ reachable }) => reachable);
  }

  private async viewOf(followed: FollowedRun): Promise<RunView> {
    return runViewOf(followed, await this.operationsOf(followed.state), this.operations.services.clock.now());
  }

  private async operationsOf({ header, jobs }: RunState): Promise<OperationView[]> {
    const known = this.remembered.get(header.id) ?? new Map<string, OperationView>();
    this.remembered.delete(header.id);
    this.remembered.set(header.id, known);
    for (const id of [...this.remembered.keys()].slice(0, -RUNS_REMEMBERED)) this.remembered.delete(id);
    const views = [];
    for (const { id } of [...jobs.values()]) {
      const view = known.get(id) ?? (await this.operations.view(id).catch(() => undefined));
      // One that is being taken over is interrupted and locked, and yet has not ended.
      if (view && !['running', 'interrupted'].includes(view.record.outcome) && !view.resumable && !view.mine)
        known.set(id, view);
      if (view) views.push(view);
    }
    return views;
  }
}
