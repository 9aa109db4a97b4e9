import type { Problem } from '../errors';
import type { NodeDiagnosis } from '../pools/kubernetes';
import type { CloudOperation } from '../pools/provider';
import type { Instant } from '../time/clock';
import { between, secondsBetween } from '../time/elapsed';
import { trackClaims } from './claim-tracks';
import { readControlPlane } from './control-plane-clock';
import type { DatedStart, EventOf, Goal, Intent, OperationEvent } from './events';
import { NodeLedger } from './node-ledger';
import { blankReading, stoppedReading } from './reading';
import type { ClaimTiming, ClockReading, Environment } from './record';
import { Zero } from './zero';

/** Where an operation's one request stands. */
export type RequestState = 'unsent' | 'in-flight' | 'deferred' | 'refused' | 'accepted';

/** What an operation's events add up to so far. It changes only through `apply`, and reads no clock. */
export class OperationState {
  request: RequestState = 'unsent';
  zero: Zero | null = null;
  operation: CloudOperation | null = null;
  /** The cloud's operations that were there before the request; null if they could not be listed. */
  knownOperations: string[] | null = null;
  acceptedSeconds: number | null = null;
  /** How long the cloud asked to be left before the first poll. */
  firstPollSeconds = 0;
  /** The change began at some unknown time before zero. */
  startUnknown = false;
  queuedSeconds = 0;
  waitedSeconds = 0;
  throttledSeconds = 0;
  controlPlane: ClockReading = blankReading('running');
  /** When we learnt that the control plane's clock had stopped. */
  controlPlaneStoppedAt: Instant | null = null;
  progress: string | null = null;

  goal: Goal | null = null;
  readonly ledger: NodeLedger;
  /** Set when the node clock has stopped without its goal. */
  nodesGivenUp: ClockReading | null = null;
  /** All node changes before this instant are known. Null until the baseline. */
  nodesCurrentAsOf: Instant | null = null;
  readonly claims = new Map<string, ClaimTiming>();
  readonly starts = new Map<string, DatedStart>();
  diagnoses = new Map<string, NodeDiagnosis>();
  unregistered: string[] = [];
  /** Cordoned by us and not yet let go. */
  cordoned: string[] = [];
  draining = false;

  environment: Environment;
  readonly warnings: Set<string>;
  readonly stepIds: string[] = [];
  imported: EventOf<'imported'> | null = null;
  interruption: EventOf<'interrupted'> | null = null;
  end: EventOf<'ended'> | null = null;
  lastEventAt: Instant;

  /** The latest attempt's request has left; it has not if its intent could not be saved. */
  private left = false;
  private readonly passingWarnings: EventOf<'warning'>[] = [];
  private start = { low: 0, high: 0 };
  /** When the last poll that was answered "running" was sent. */
  lastRunning: { seconds: number; process: string } | null = null;
  private attempt: { at: Instant; throttled: boolean } | null = null;

  constructor(readonly intent: Intent) {
    this.lastEventAt = intent.at;
    this.ledger = new NodeLedger(intent.readiness.poolTaints ?? []);
    this.environment = intent.environment;
    this.warnings = new Set(intent.warnings);
  }

  /** Nothing more will be written, so there is nothing to resume. */
  get finished(): boolean {
    const over = this.end !== null || this.interruption?.reason === 'lost';
    return over && this.cordoned.length === 0 && !this.end?.unrestored;
  }

  /** The cloud has stopped short, so it will touch no further node. */
  get abandoned(): boolean {
    const { state } = this.controlPlane;
    return state === 'failed' || state === 'cancelled' || this.end?.cancelled === true;
  }

  apply(event: OperationEvent): void {
    this.lastEventAt = event.at;
    switch (event.type) {
      case 'sending':
        this.knownOperations = event.known;
        this.left = false;
        return this.startAttempt(event.at);
      case 'sent':
        this.left = true;
        return this.startAttempt(event.at);
      case 'deferred':
        if (this.request === 'unsent') this.countWait(event.at);
        this.request = 'deferred';
        this.zero = null;
        this.progress = event.error.message;
        this.attempt = { at: this.attempt?.at ?? event.at, throttled: event.reason === 'throttled' };
        return;
      case 'refused':
        return this.refuse(event.error, event.at);
      case 'accepted':
      case 'adopted':
        return this.accept(event);
      case 'answer-lost':
        this.progress = 'The answer was lost; looking for the operation';
        this.warnings.add(
          `The cloud's answer was lost, and the request was not sent again. ${event.error.message}`,
        );
        return;
      case 'attached':
        return this.attach(event);
      case 'polled':
        return this.poll(event);
      case 'timed-out': {
        const seenRunning =
          event.clock === 'nodes' ? this.zero?.place(event.at).low : this.lastRunning?.seconds;
        const low = Math.max(0, Math.floor((seenRunning ?? 0) * 1000) / 1000);
        const reading = { ...blankReading('timed-out'), low, error: event.error };
        if (event.clock === 'nodes') this.nodesGivenUp = reading;
        else this.stopControlPlane(reading, event.at);
        return;
      }
      default:
        this.applyToNodes(event);
        this.applyToLife(event);
    }
  }

  private applyToNodes(event: OperationEvent): void {
    switch (event.type) {
      case 'baseline':
        this.ledger.apply(event.nodes, [], null);
        this.nodesCurrentAsOf = event.at;
        break;
      case 'nodes':
        this.changeNodes(event);
        break;
      case 'watching':
        this.nodesCurrentAsOf = event.asOf;
        break;
      case 'claims':
        if (this.zero) trackClaims(this.claims, event.changed, this.zero.sighted(event));
        break;
      case 'goal':
        this.goal = event.goal;
        this.ledger.setGoal(event.goal);
        break;
      case 'diagnosis':
        this.diagnoses = new Map(event.nodes.map((diagnosis) => [diagnosis.node, diagnosis]));
        this.unregistered = event.unregistered;
        break;
      case 'nodes-unavailable':
        this.nodesGivenUp = { ...blankReading('unavailable'), error: event.error };
        break;
      case 'superseded':
        // Another's change that gives way to a later one has not failed.
        this.nodesGivenUp = {
          ...blankReading(this.intent.origin === 'poolwatch' ? 'failed' : 'cancelled'),
          error: event.error,
        };
        break;
      case 'nodes-cancelled':
        this.nodesGivenUp = blankReading('cancelled');
        break;
      default:
    }
  }

  private applyToLife(event: OperationEvent): void {
    switch (event.type) {
      case 'cordoning':
        this.cordoned = event.nodes;
        // They name nodes, and are given anew for those that are left.
        this.withdraw('uncordoned');
        this.draining = true;
        break;
      case 'draining':
        this.progress = event.progress;
        this.draining = event.progress !== null;
        break;
      case 'uncordoned':
        this.cordoned = [];
        this.withdraw('uncordoned');
        break;
      case 'environment':
        this.environment = event.environment;
        for (const start of event.starts ?? [])
          this.starts.set(start.name, { ...this.starts.get(start.name), ...start });
        break;
      case 'warning':
        this.warnings.add(event.message);
        if (event.until) this.passingWarnings.push(event);
        break;
      case 'step':
        this.stepIds.push(event.id);
        break;
      case 'imported':
        this.imported = event;
        break;
      case 'interrupted':
        this.interruption = event;
        break;
      case 'resumed':
        this.interruption = null;
        break;
      case 'ended':
        this.end = event;
        if (!event.unrestored) this.withdraw('restored');
        break;
      default:
    }
  }

  private withdraw(mended: EventOf<'warning'>['until']): void {
    for (const { message, until } of this.passingWarnings)
      if (until === mended) this.warnings.delete(message);
  }

  private changeNodes(event: EventOf<'nodes'>): void {
    const moment = this.zero?.sighted(event) ?? null;
    const beforeZero = moment !== null && moment.high < 0;
    this.ledger.apply(event.changed, event.removed, beforeZero ? null : moment);
    if (event.live) this.nodesCurrentAsOf = event.since;
  }

  private startAttempt(at: Instant): void {
    this.countWait(at);
    this.attempt = { at, throttled: false };
    this.request = 'in-flight';
    this.progress = null;
    this.zero = new Zero(at);
    this.ledger.restart();
  }

  private countWait(until: Instant): void {
    if (this.request === 'deferred' && this.attempt) {
      const seconds = secondsBetween(this.attempt.at, until);
      this.waitedSeconds += seconds;
      if (this.attempt.throttled) this.throttledSeconds += seconds;
    } else if (this.request === 'unsent') {
      this.queuedSeconds = secondsBetween(this.intent.at, until);
    }
  }

  private refuse(error: Problem, at: Instant): void {
    this.countWait(at);
    const answered = this.left && this.zero && between(0, this.zero.place(at).high);
    const reading = answered ? stoppedReading('failed', answered, 'observed') : blankReading('failed');
    this.request = 'refused';
    this.stopControlPlane({ ...reading, error }, at);
  }

  private accept(event: EventOf<'accepted' | 'adopted'>): void {
    this.operation = event.operation;
    if (this.request === 'accepted' || !this.zero) return;
    const answered = this.zero.place(event.at);
    this.request = 'accepted';
    this.progress = null;
    this.start = { low: 0, high: answered.high };
    if (event.type !== 'accepted') return;
    this.acceptedSeconds = answered.best;
    this.firstPollSeconds = event.retryAfterSeconds ?? 0;
  }

  private attach({ at, age, operation, late, open = false }: EventOf<'attached'>): void {
    this.startUnknown = open;
    this.request = 'accepted';
    this.operation = operation;
    this.zero = new Zero(at, age);
    this.start = { low: age.low - age.best, high: age.high - age.best };
    this.ledger.restart(late ? this.zero.before(at) : null);
    if (!operation) this.controlPlane = blankReading('not-applicable');
  }

  private poll({ at, sentAt, status }: EventOf<'polled'>): void {
    if (!this.zero || this.controlPlane.state !== 'running') return;
    if (status.state === 'running') {
      this.lastRunning = { seconds: this.zero.place(sentAt).low, process: at.process };
      this.progress = status.progress ?? null;
      return;
    }
    const reading = readControlPlane({
      zero: this.zero,
      start: this.start,
      lastRunning: this.lastRunning?.seconds ?? 0,
      answered: this.zero.place(at).high,
      // The cloud's duration counts from a start, which is of no use where that is not known.
      status: { ...status, state: status.state, ...(this.startUnknown ? { serverSeconds: undefined } : {}) },
      recovered: at.process !== (this.lastRunning?.process ?? this.intent.at.process),
    });
    this.stopControlPlane(reading, at);
  }

  private stopControlPlane(reading: ClockReading, at: Instant): void {
    this.controlPlane = reading;
    this.controlPlaneStoppedAt = at;
    this.progress = null;
  }
}

export function stateOf(intent: Intent, events: readonly OperationEvent[]): OperationState {
  const state = new OperationState(intent);
  for (const event of events) state.apply(event);
  return state;
}
