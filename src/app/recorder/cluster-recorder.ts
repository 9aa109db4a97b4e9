import { hasKind, messageOf, PoolwatchError } from '../../core/errors';
import type { Milestone } from '../../core/measure/milestones';
import type { OperationRecord } from '../../core/measure/record';
import type { Recording } from '../../core/observe/recorder';
import type { Running } from '../../core/operation/operations';
import type { ClusterRef } from '../../core/pools/cluster';
import { sameName } from '../../core/text';
import { pause, Signal, untilAborted } from '../../core/time/waiting';
import type { Engine } from '../engine';
import { outerRef } from '../providers';
import { record, retrySeconds } from '../recordings';
import type { TimingOptions } from '../user';
import { GapFiller, isObserved } from './gaps';

const CHECK_SECONDS = 5;
const FILL_SECONDS = 60;

export interface RecorderEvents {
  started(cluster: string, running: Running): void;
  ended(cluster: string, record: OperationRecord): void;
  /** A milestone of these nodes has come to light since the operation ended. */
  dated(cluster: string, record: OperationRecord, nodes: string[], milestone: Milestone): void;
  note(line: string): void;
  warn(line: string): void;
}

export interface ClusterRecorderOptions {
  timing: TimingOptions;
  pollSeconds: number;
  events: RecorderEvents;
  /** The full reference; null if the fleet has that cluster already. */
  resolve(written: string, signal: AbortSignal): Promise<ClusterRef | null>;
}

/** A name that is not found has a cause if a search failed, and then it may well be right. */
function isWrongName(error: unknown): boolean {
  return hasKind(error, 'invalid') || (hasKind(error, 'not-found') && error.cause === undefined);
}

/** Keeps one cluster recorded through outages. Whatever goes wrong here stays here. */
export class ClusterRecorder {
  /** Its reference, or until that is known, what the user wrote. */
  name: string;
  recording: Recording | undefined;
  duplicate = false;
  setUpFault: PoolwatchError | undefined;
  readonly outcomes = { succeeded: 0, failed: 0, cancelled: 0 };
  private ref: ClusterRef | undefined;
  private startProblem = 'It has not been reached yet.';
  private storageProblem: string | null = null;
  private toldBlind = false;
  private readonly operationEnded = new Signal();
  private readonly stopping = new AbortController();
  private readonly closing = new AbortController();

  constructor(
    private readonly engine: Engine,
    written: string,
    private readonly options: ClusterRecorderOptions,
  ) {
    this.name = written;
  }

  /** Null while it is being recorded in full. */
  problem(): string | null {
    return this.recording ? (this.recording.blindBecause() ?? this.storageProblem) : this.startProblem;
  }

  /**
   * Resolves after the first try, and rejects only for a wrong name. Any other failure is tried again, but a fault in the
   * cluster's set-up, such as a missing token file, is left in `setUpFault` until `carryOn`.
   */
  async start(): Promise<void> {
    let failure: unknown;
    try {
      await this.begin();
    } catch (error) {
      if (this.ref === undefined && isWrongName(error)) throw error;
      failure = error;
    }
    if (hasKind(failure, 'invalid')) this.setUpFault = failure;
    else if (!this.duplicate) void this.keepRecording(failure);
  }

  carryOn(): void {
    if (this.setUpFault) void this.keepRecording(this.setUpFault);
  }

  /** Without `wait`, changes under way are left for the next recorder to resume. */
  async stop({ wait }: { wait: boolean }): Promise<void> {
    this.stopping.abort('stopped');
    await this.recording?.stop({ wait, reason: 'suspended' });
    this.closing.abort('stopped');
  }

  private async begin(): Promise<void> {
    const { timing, pollSeconds, events } = this.options;
    const { signal } = this.closing;
    this.ref ??= (await this.options.resolve(this.name, signal)) ?? undefined;
    this.duplicate = this.ref === undefined;
    if (this.ref === undefined) return;
    this.name = this.ref;
    const options = {
      ...{ ...timing, signal, listsOperations: false, unattended: { pollSeconds } },
      onOperation: (running: Running) => this.report(running),
      onServing: (id: string, nodes: string[]) => this.reportDated(id, nodes, 'serving'),
    };
    const warn = (line: string) => events.warn(`${this.name}: ${line}`);
    const recording = await record(this.engine, this.ref, options, { warn });
    if (this.stopping.signal.aborted) await recording.stop({ wait: false, reason: 'suspended' });
    else this.recording = recording;
  }

  private async keepRecording(firstFailure: unknown): Promise<void> {
    const { clock } = this.engine.services;
    const { signal } = this.stopping;
    for (let failure = firstFailure; !this.recording && !this.duplicate && !signal.aborted;) {
      this.startProblem = messageOf(failure);
      this.tellChange();
      await pause(clock, retrySeconds(failure), signal);
      failure = await this.unlessStopped(() => this.begin());
    }
    const { recording, ref } = this;
    if (!recording || ref === undefined) return;
    const gaps = new GapFiller(this.engine, ref, recording, {
      ...this.options.timing,
      signal,
      onCompleted: (id, nodes) => this.reportDated(id, nodes, 'registered'),
    });
    void this.keepFilling(recording, gaps);
    for (; !signal.aborted; await pause(clock, CHECK_SECONDS, signal)) this.tellChange();
  }

  private async keepFilling(recording: Recording, gaps: GapFiller): Promise<void> {
    const { signal } = this.stopping;
    let told = '';
    while (!signal.aborted) {
      const blind = recording.blindBecause() !== null;
      const failure = blind
        ? undefined
        : await this.unlessStopped(() => this.resumeLeftovers(recording).then(() => gaps.fill()));
      // It counts as down, so that the alert comes before the first node is lost.
      if (!blind) this.storageProblem = hasKind(failure, 'storage') ? failure.message : null;
      const line = failure === undefined || this.storageProblem !== null ? '' : messageOf(failure);
      if (line && line !== told)
        this.options.events.warn(`${this.name}: Looking back failed, and will be tried again. ${line}`);
      told = line;
      await this.operationEnded.wait(
        this.engine.services.clock,
        blind ? CHECK_SECONDS : FILL_SECONDS,
        signal,
      );
    }
  }

  /** Resolves to what the work threw, if it did before the stop. */
  private async unlessStopped(work: () => Promise<void>): Promise<unknown> {
    const { signal } = this.stopping;
    try {
      signal.throwIfAborted();
      await untilAborted(work(), signal);
    } catch (error) {
      if (signal.aborted) return undefined;
      if (error instanceof Error && !(error instanceof PoolwatchError))
        this.engine.services.log(error.stack ?? '');
      return error;
    }
    return undefined;
  }

  /** Only others' changes: to resume one of Poolwatch's own could uncordon nodes or put settings back. */
  private async resumeLeftovers(recording: Recording): Promise<void> {
    const { operations, services } = this.engine;
    for (const { intent, stopped } of await operations.abandoned()) {
      const here =
        intent.sandbox === services.sandbox && sameName(outerRef(intent.cluster), outerRef(this.name));
      const running = isObserved(intent) && here && !stopped ? await operations.resume(intent.id) : null;
      if (running) recording.adopt(running);
    }
  }

  private report(running: Running): void {
    const { events } = this.options;
    events.started(this.name, running);
    running.done.then(
      (ended) => {
        if (ended.outcome === 'running' || ended.outcome === 'interrupted') return;
        this.outcomes[ended.outcome]++;
        events.ended(this.name, ended);
        this.operationEnded.notify();
      },
      (error: unknown) => events.warn(`${this.name}: ${messageOf(error)}`),
    );
  }

  private reportDated(id: string, nodes: string[], milestone: Milestone): void {
    this.engine.operations.view(id).then(
      (view) => this.options.events.dated(this.name, view.record, nodes, milestone),
      (error: unknown) => this.engine.services.log(messageOf(error)),
    );
  }

  private tellChange(): void {
    const { events } = this.options;
    const problem = this.problem();
    if (problem !== null && !this.toldBlind)
      events.warn(`${this.name} is down, and will be tried again. ${problem}`);
    if (problem === null && this.toldBlind) events.note(`${this.name} is up again.`);
    this.toldBlind = problem !== null;
  }
}
