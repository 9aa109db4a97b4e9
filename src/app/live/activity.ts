import type { OperationView } from '../../core/operation/view';
import type { ClusterRef } from '../../core/pools/cluster';
import type { OperationRecord } from '../../core/measure/record';
import type { Engine } from '../engine';
import { upgradeStep } from '../../core/scenario/marks';
import { isLive, type Leftover, type RunListing } from '../../core/scenario/run-view';
import type { Engines } from '../engines';
import { listRuns, runsOf } from '../runs';
import { Emitter } from './emitter';
import { Throttle } from './throttle';

const SECONDS = { afterEvent: 0.25, afterRunEvent: 1, whileOthersWrite: 3, rereadForRun: 10 };

/** An operation as it was folded at `at`, in milliseconds of `performance.now()`. */
export interface Current extends OperationView {
  at: number;
}

/** An operation has done something that its cluster's pools will show. */
export interface Touch {
  cluster: ClusterRef;
  sandbox: boolean;
  withinSeconds: number;
}

const stageOf = (record: OperationRecord) => {
  const { outcome, acceptedSeconds, controlPlane } = record.steps?.at(-1) ?? record;
  return [record.outcome, record.steps?.length, outcome, acceptedSeconds, controlPlane.state].join();
};

/** Follows what is running, in this window and in every other process that shares the journal. It sends no request. */
export class Activity {
  private readonly changed = new Emitter<OperationRecord[]>();
  private readonly touched = new Emitter<Touch>();
  private readonly idle = new Emitter();
  private readonly dirty = new Set<string>();
  /** Steps and a run's operations are drawn with their parent, so each is folded just once here. */
  private readonly members = new Map<string, Touch & { parent: string | undefined }>();
  private readonly followed = new WeakSet<Engine>();
  private readonly operationReads: Throttle;
  private readonly runReads: Throttle;
  private readonly stopWatching: () => void;
  private disposed = false;

  /** Operations with a writer, here or elsewhere. */
  readonly running = new Map<string, Current>();
  /** By its run's id, the pool that each cluster's upgrade is at. */
  readonly upgrading = new Map<string, Current>();
  runs: RunListing[] = [];
  leftovers: Leftover[] = [];

  /** With the records that were folded anew. */
  readonly onDidChange = this.changed.event;
  readonly onDidTouch = this.touched.event;
  /** Something may have lost its writer. */
  readonly onDidFindIdle = this.idle.event;

  constructor(
    private readonly engines: Engines,
    report: (error: unknown) => void,
  ) {
    this.operationReads = new Throttle(() => this.readOperations(), report);
    this.runReads = new Throttle(() => this.readRuns(), report);
    this.stopWatching = engines.real.services.journal.watch((id) => this.mark(id));
    engines.onDidChange(() => {
      this.followEngines();
      this.runsChanged(0);
    });
    this.followEngines();
    this.operationReads.within(0);
    this.runsChanged(0);
  }

  runsChanged(withinSeconds = SECONDS.afterRunEvent): void {
    if (!this.disposed) this.runReads.within(withinSeconds);
  }

  /** Stops writing all that this engine writes, and leaves it to be resumed. */
  async letGo(engine: Engine): Promise<void> {
    const runs = runsOf(engine);
    const suspending = runs.running().map(({ id }) => runs.suspend(id));
    await Promise.all([
      ...suspending,
      ...engine.operations.running().map(({ id }) => engine.operations.stop(id, 'suspended')),
    ]);
  }

  dispose(): void {
    this.disposed = true;
    this.stopWatching();
    this.operationReads.cancel();
    this.runReads.cancel();
  }

  private followEngines(): void {
    for (const engine of this.engines.all().filter((each) => !this.followed.has(each))) {
      this.followed.add(engine);
      engine.operations.onChange((id) => this.mark(id));
      runsOf(engine).onChange(() => this.runsChanged());
    }
  }

  private mark(id: string): void {
    if (this.disposed) return;
    const member = this.members.get(id);
    if (member) this.touched.fire(member);
    const shown = member ? member.parent : id;
    if (shown === undefined) return;
    this.dirty.add(shown);
    this.operationReads.within(SECONDS.afterEvent);
  }

  private async readOperations(): Promise<void> {
    const { engines } = this;
    const unfinished = await engines.real.services.journal.unfinished();
    const written = new Set(unfinished.filter(({ live }) => live).map(({ id }) => id));
    // A process that is killed writes nothing more: only its lock tells.
    for (const id of written) if (!this.running.has(id) && !this.members.has(id)) this.dirty.add(id);
    for (const { record } of [...this.running.values(), ...this.upgrading.values()])
      if (!written.has(record.id)) this.dirty.add(record.id);
    for (const id of this.members.keys()) if (!written.has(id)) this.members.delete(id);

    const ids = [...this.dirty];
    this.dirty.clear();
    const records = [];
    for (const id of ids) {
      const view = await engines
        .writerOf(id)
        .operations.view(id)
        .catch(() => undefined);
      if (view) records.push(this.keep(view));
      else this.running.delete(id);
    }
    if (ids.length > 0) this.changed.fire(records);
    if (written.size < unfinished.length) this.idle.fire();
    if (written.size > 0 && !this.disposed) this.operationReads.within(SECONDS.whileOthersWrite);
  }

  private keep(view: OperationView): OperationRecord {
    const { record } = view;
    const { id, cluster, sandbox } = record;
    const upgrade = record.run?.step === upgradeStep(record.pool) ? record.run.id : undefined;
    const [kept, key] = upgrade === undefined ? [this.running, id] : [this.upgrading, upgrade];
    const before = kept.get(key)?.record;
    if (record.parent !== undefined || (record.run && upgrade === undefined)) {
      this.members.set(id, { cluster, sandbox, withinSeconds: SECONDS.rereadForRun, parent: record.parent });
      if (record.parent !== undefined) this.mark(record.parent);
      return record;
    }
    if (record.outcome === 'running') kept.set(key, { ...view, at: performance.now() });
    else if (before?.id === id) kept.delete(key);
    if (!before || stageOf(before) !== stageOf(record))
      this.touched.fire({ cluster, sandbox, withinSeconds: SECONDS.afterEvent });
    return record;
  }

  private async readRuns(): Promise<void> {
    const { engines } = this;
    this.runs = await listRuns(engines.all());
    this.leftovers = (await Promise.all(engines.all().map((engine) => runsOf(engine).leftovers()))).flat();
    this.changed.fire([]);
    if (this.runs.some(({ resumable }) => resumable)) this.idle.fire();
    if (this.runs.some((run) => isLive(run) && !run.mine)) this.runsChanged(SECONDS.whileOthersWrite);
  }
}
