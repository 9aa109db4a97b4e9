import { hasKind, invalid, messageOf, PoolwatchError } from '../errors';
import type { LogWriter } from '../journal';
import { refuseIfBlocked } from '../pools/finding';
import type { Provider } from '../pools/provider';
import type { Services } from '../services';
import type { DatedStart, Intent, OperationEvent } from '../measure/events';
import type { OperationRecord } from '../measure/record';
import { OperationState, stateOf } from '../measure/state';
import { cancelWay, cloudRefusal, ONLY_WATCHED, type CancelWay } from './cancelling';
import { conduct, performChange, resumeChange } from './lifecycle';
import type { Plan } from './plan/plan';
import { performSteps, resumeSteps } from './progressive';
import { OperationLog } from './log';
import { PoolAccess, type StopReason } from './pool-access';
import { viewOf, type Followed, type OperationView } from './view';

/** In node events. */
const LONG_LOG = 200;

/** An operation that this process is writing. */
export interface Running {
  id: string;
  /** Never rejects: a failure is in the record. */
  done: Promise<OperationRecord>;
}

type Work = (log: OperationLog, access: PoolAccess) => Promise<void>;

interface Active extends Running {
  log: OperationLog;
  steps: Followed[];
  stopping: AbortController;
  /** Aborted when a progressive scale is cancelled while a step runs that may not be stoppable. */
  lastStep: AbortController;
}

export type IntentFields = Omit<Intent, 'type' | 'at' | 'id' | 'sandbox'>;

function intentOf(plan: Plan, parent?: string): IntentFields {
  return {
    origin: 'poolwatch',
    cluster: plan.cluster.ref,
    ...(plan.poolUid === undefined ? {} : { poolUid: plan.poolUid }),
    witnesses: plan.witnesses,
    cloud: plan.cloud,
    change: plan.change,
    from: plan.from,
    to: plan.to,
    onlySize: plan.onlySize,
    target: plan.target,
    environment: plan.environment,
    timeoutSeconds: plan.timeoutSeconds,
    readiness: plan.readiness,
    kube: plan.kube,
    warnings: plan.warnings,
    ...(plan.rollout ? { rollout: plan.rollout } : {}),
    ...(plan.forecast && parent === undefined ? { forecast: plan.forecast } : {}),
    ...(plan.run ? { run: plan.run } : {}),
    ...(plan.steps ? { plannedSteps: plan.steps } : {}),
    ...(parent === undefined ? {} : { parent }),
  };
}

/** Starts, follows, resumes and cancels operations: the one door to them for the editor and the command line. */
export class Operations {
  private readonly active = new Map<string, Active>();
  /** Every view asks for an operation as it ends, and a long log is slow to read again. A finished one never changes. */
  private lastLong: OperationState | undefined;
  private readonly listeners = new Set<(id: string) => void>();

  constructor(readonly services: Services) {}

  /** Resolves once the intent is on disk. Rejects, with nothing sent, if the plan is blocked or cannot be saved. */
  async start(plan: Plan, parent?: OperationLog): Promise<Running> {
    refuseIfBlocked(plan);
    return this.begin(intentOf(plan, parent?.intent.id), (log, access) => {
      parent?.emit({ type: 'step', id: log.intent.id });
      const own = this.active.get(log.intent.id);
      if (!plan.steps || !own) return performChange(log, access, plan);
      const runStep = async (step: Plan) => this.asStep(access, await this.start(step, log));
      return performSteps(log, access, plan, runStep, own.lastStep.signal);
    });
  }

  /** Journals an intent and runs `work` as its writer. */
  async begin(fields: IntentFields, work: Work): Promise<Running> {
    const { services } = this;
    const provider = await services.provider(fields.cluster);
    const intent: Intent = {
      type: 'intent',
      at: services.clock.now(),
      id: services.newId(),
      sandbox: services.sandbox,
      ...fields,
    };
    const writer = await services.journal.create(intent);
    return this.run({ state: new OperationState(intent), writer, provider, steps: [] }, work);
  }

  /** Takes over an operation that nobody is writing. Null if someone is, or if it is finished. */
  async resume(id: string): Promise<Running | null> {
    const { services } = this;
    const taken = this.active.has(id) ? null : await services.journal.take(id);
    if (!taken) return null;
    const { log, writer } = taken;
    const state = stateOf(log.header, log.events);
    try {
      if (state.finished) return await writer.close('finished').then(() => null);
      const provider = await services.provider(log.header.cluster);
      const steps = await this.stepsOf(state);
      return this.run({ state, writer, provider, steps }, (...parts) => this.carryOn(...parts));
    } catch (error) {
      await writer.close('unfinished');
      throw error;
    }
  }

  /** Adds what came to light after an operation's end. It changes neither clock. */
  async addStarts(id: string, starts: DatedStart[]): Promise<void> {
    const taken = await this.services.journal.take(id);
    if (!taken) return;
    const { environment, lastEventAt, finished, intent } = stateOf(taken.log.header, taken.log.events);
    taken.writer.append({ type: 'environment', environment, starts, at: lastEventAt });
    await taken.writer.close(finished ? 'finished' : 'unfinished');
    if (this.lastLong?.intent.id === id) this.lastLong = undefined;
    this.announce(intent);
  }

  /** Operations that nobody is writing and that are not finished. `stopped` ones were left by the user's choice. */
  async abandoned(): Promise<{ intent: Intent; stopped: boolean }[]> {
    const found = [];
    for (const { id, live } of await this.services.journal.unfinished()) {
      const state = live ? undefined : (await this.follow(id).catch(() => undefined))?.state;
      if (state) found.push({ intent: state.intent, stopped: state.interruption?.reason === 'stopped' });
    }
    const ids = new Set(found.map(({ intent }) => intent.id));
    return found.filter(({ intent }) => intent.parent === undefined || !ids.has(intent.parent));
  }

  async view(id: string): Promise<OperationView> {
    const active = this.active.get(id);
    const followed = await this.follow(id);
    const steps = active?.steps ?? (await this.stepsOf(followed.state));
    const view = viewOf(followed, steps, this.services.clock.now(), active !== undefined);
    const { origin, sandbox } = followed.state.intent;
    if (origin !== 'poolwatch' || view.record.outcome !== 'running' || sandbox !== this.services.sandbox)
      return view;
    // An operation is worth showing even where its provider cannot be set up.
    const found = await this.cancelWay(view).catch(() => null);
    return found && 'way' in found ? { ...view, cancels: found.way } : view;
  }

  async cancelWay({
    record,
    mine,
  }: OperationView): Promise<{ way: CancelWay } | { refusal: PoolwatchError }> {
    const { id, origin, cluster, steps = [], plannedSteps = [] } = record;
    if (origin !== 'poolwatch') return { refusal: invalid(ONLY_WATCHED) };
    const goesOn = this.active.get(id)?.lastStep.signal.aborted === false;
    return cancelWay(record, await this.services.provider(cluster), {
      mine,
      stepsLeft: goesOn && steps.length < plannedSteps.length,
      readOnly: this.services.readOnly(cluster),
    });
  }

  /** The operations that this process is writing, steps aside. */
  running(): Running[] {
    return [...this.active.values()].filter(({ log }) => log.intent.parent === undefined);
  }

  /** Tells of each event that this process writes; a step's are also its parent's. Returns how to stop. */
  onChange(listener: (id: string) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Stops watching; the cloud goes on. A change that is not yet sent never will be. */
  async stop(id: string, reason: Exclude<StopReason, 'cancelled'> = 'stopped'): Promise<void> {
    const active = this.active.get(id);
    active?.stopping.abort(reason);
    await active?.done;
  }

  /**
   * Asks the cloud to stop the operation. Its writer, here or elsewhere, learns of that by polling. Of a progressive
   * scale whose running step cannot be stopped, no further step is sent.
   */
  async cancel(id: string): Promise<void> {
    const { record, cancels } = await this.view(id);
    const { state } = await this.follow(id);
    const lastStep = this.active.get(id)?.lastStep;
    if (state.stepIds.length < (state.intent.plannedSteps?.length ?? 0)) lastStep?.abort();
    if (cancels === 'steps' && record.phase === 'timing') return this.announce(state.intent);
    try {
      await this.cancelRequest(state);
    } catch (error) {
      if (!lastStep?.signal.aborted || !(error instanceof PoolwatchError)) throw error;
      throw new PoolwatchError(
        error.kind,
        `No further step will be sent, but the running one goes on. ${error.message}`,
        error,
      );
    }
  }

  private async cancelRequest(state: OperationState): Promise<void> {
    const current = (await this.stepsOf(state)).at(-1)?.state ?? state;
    const { intent, operation, controlPlane, request } = current;
    if (intent.origin !== 'poolwatch') throw invalid(ONLY_WATCHED);
    if (operation && (controlPlane.state === 'running' || controlPlane.state === 'timed-out')) {
      const provider = await this.services.provider(intent.cluster);
      const refusal = cloudRefusal(provider, { cloud: intent.cloud, request: intent.change });
      if (refusal) throw refusal;
      const cluster = await provider.cluster(this.services.pacer.caller(), intent.cluster);
      const beforeWrite = () => this.services.checkWritable(cluster, intent.kube);
      await beforeWrite();
      return provider.cancel?.(
        this.services.pacer.caller({ beforeWrite }),
        intent.cluster,
        intent.change.pool ?? null,
        operation,
      );
    }
    if (state.end || state.interruption)
      throw invalid('That operation has ended, so there is nothing to cancel.');
    const active = this.active.get(state.intent.id);
    const betweenSteps = current !== state && current.end !== null;
    if (active && (betweenSteps || request === 'unsent' || request === 'deferred')) {
      active.stopping.abort('cancelled');
      await active.done;
    } else if (request === 'accepted' && !betweenSteps) {
      throw invalid(
        `${intent.cloud} has no operation left to cancel; only the nodes are awaited. Stop watching instead.`,
      );
    } else {
      throw invalid(
        `${intent.cloud} has not accepted a request that could be cancelled. Stop it where it was started, or try again.`,
      );
    }
  }

  private async carryOn(log: OperationLog, access: PoolAccess): Promise<void> {
    const { state, intent } = log;
    if (intent.sandbox !== this.services.sandbox) {
      if (intent.sandbox === null)
        throw invalid('That operation is on a real cloud. Resume it outside the sandbox.');
      log.emit({ type: 'uncordoned' });
      return log.emit({
        type: 'interrupted',
        reason: 'lost',
        message: 'The sandbox that it ran in has stopped.',
      });
    }
    if (state.end || state.interruption?.reason === 'lost') return;
    log.emit({ type: 'resumed' });
    if (!intent.plannedSteps) return resumeChange(log, access);
    return resumeSteps(log, access, async (stepId) => {
      const step = await this.resume(stepId);
      return step ? this.asStep(access, step) : (await this.view(stepId)).record;
    });
  }

  /** Ties a step to its parent: it is drawn with it, and stops with it. */
  private async asStep(parent: PoolAccess, step: Running): Promise<OperationRecord> {
    const own = this.active.get(step.id);
    const steps = this.active.get(parent.intent.id)?.steps;
    if (!own || !steps) return step.done;
    if (steps.at(-1)?.state.intent.id === step.id) steps.pop();
    steps.push({ state: own.log.state, live: true });
    const stop = () => own.stopping.abort(parent.stopReason ?? 'stopped');
    if (parent.stopReason) stop();
    parent.signal.addEventListener('abort', stop);
    return step.done.finally(() => parent.signal.removeEventListener('abort', stop));
  }

  private run(
    taken: {
      state: OperationState;
      writer: LogWriter<OperationEvent>;
      provider: Provider;
      steps: Followed[];
    },
    work: Work,
  ): Running {
    const { services } = this;
    const { state, steps } = taken;
    const { intent } = state;
    const { id } = intent;
    const stopping = new AbortController();
    const log = new OperationLog(state, taken.writer, services.clock, () => this.announce(intent));
    const access = new PoolAccess(services, taken.provider, intent, stopping.signal);
    const done = Promise.resolve().then(async () => {
      await conduct(log, access, () => work(log, access));
      // Whatever is still polling after an error stops here.
      stopping.abort('stopped');
      await log.close().catch((error: unknown) => {
        state.warnings.add(`This operation could not be saved whole. ${messageOf(error)}`);
      });
      this.active.delete(id);
      if (state.finished && state.ledger.tallies.length >= LONG_LOG) this.lastLong = state;
      this.announce(intent);
      return viewOf({ state, live: false }, steps, services.clock.now(), false).record;
    });
    this.active.set(id, { id, done, log, steps, stopping, lastStep: new AbortController() });
    this.announce(intent);
    return { id, done };
  }

  /** What an operation's events add up to, whoever is writing them. */
  async follow(id: string): Promise<Followed> {
    const active = this.active.get(id);
    if (active) return { state: active.log.state, live: true };
    if (this.lastLong?.intent.id === id) return { state: this.lastLong, live: false };
    const { header, events, live } = await this.services.journal.read(id);
    return { state: stateOf(header, events), live };
  }

  private async stepsOf({ stepIds }: OperationState): Promise<Followed[]> {
    const steps = [];
    for (const id of stepIds) {
      try {
        steps.push(await this.follow(id));
      } catch (error) {
        if (!hasKind(error, 'not-found')) throw error;
      }
    }
    return steps;
  }

  private announce({ id, parent }: Intent): void {
    for (const listener of this.listeners) {
      listener(id);
      if (parent !== undefined) listener(parent);
    }
  }
}
