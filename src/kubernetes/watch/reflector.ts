import { z } from 'zod';
import { PoolwatchError } from '../../core/errors';
import type { Changes } from '../../core/pools/kubernetes';
import type { Instant, Sighting } from '../../core/time/clock';
import { secondsBetween } from '../../core/time/elapsed';
import { onAbort, WakeUp } from '../../core/time/waiting';
import type { KubeApi } from '../api';
import { parseJson, readAs, statusError } from '../status';
import { EventStream, LEAST_ALLOWANCE, type Arrival } from './event-stream';
import type { Store } from './store';
import type { StallDetector } from './stalls';
import { VersionProbe } from './version-probe';

/** The server ends each request after `timeout`, which is the heartbeat; `grace` later the watch is silent. */
const PRECISE = { timeout: 2, grace: 1, opening: 4 };
const LAZY = { timeout: 60, grace: 10, opening: 30 };
/** An event that can have been held up for no longer than this counts at its arrival. */
const LIVE_SECONDS = 0.5;
/** Replayed events come back to back; a longer pause ends the replay. */
const REPLAY_PAUSE_SECONDS = 0.01;
/** The end of a stream that was held up comes within this long of the events that were held with it. */
const RELEASE_SECONDS = 0.05;
const SHORTEST_STREAM_SECONDS = 1;

const eventSchema = z.object({
  type: z.enum(['ADDED', 'MODIFIED', 'DELETED', 'BOOKMARK', 'ERROR']),
  object: z.object({ metadata: z.object({ resourceVersion: z.string().optional() }).optional() }),
});

export interface ReflectorHandlers<T> {
  precise(): boolean;
  changes(changes: Changes<T>): void;
  current(asOf: Instant): void;
}

function broken(what: string, code: string): PoolwatchError {
  return new PoolwatchError('no-answer', `The watch ${what}. Check the network, VPN or proxy.`, { code });
}

function silence(): PoolwatchError {
  return broken('went silent', 'WatchSilent');
}

function later({ process, mono, wall, uptime }: Instant, seconds: number): Instant {
  return { process, mono: mono + seconds, wall: wall + seconds, uptime: uptime + seconds };
}

/** Keeps a store current, and knows of each change how long ago it may have happened. */
export class Reflector<T> {
  readonly probe: VersionProbe;
  private readonly wakeUp: WakeUp;
  private version = '';
  /** Whatever happened more than `allowance` before this instant has been delivered. Only a proof moves it. */
  private knownAsOf: Instant;
  /** The same if nothing was held up unseen. It decides whether an event counts at its arrival, never its bounds. */
  private presumedAsOf: Instant;
  private allowance = LEAST_ALLOWANCE;
  private lastArrival: Instant;
  /** The server has been seen to obey `timeoutSeconds`, so that a request which outlives it is dead. */
  private heartbeats = false;
  /** Until this age of the stream, its events may be ones that happened before it opened. */
  private replayUntil = 0;

  constructor(
    private readonly api: KubeApi,
    private readonly stalls: StallDetector,
    private readonly store: Store<T>,
    private readonly handlers: ReflectorHandlers<T>,
  ) {
    this.knownAsOf = this.presumedAsOf = this.lastArrival = api.clock.now();
    this.wakeUp = new WakeUp(api.clock);
    this.probe = new VersionProbe(api, store.resource.path);
  }

  /** Lists, and delivers the difference as one batch that spans the gap. */
  async list(options: { signal: AbortSignal; seconds?: number; newConnection: boolean }): Promise<void> {
    const { clock } = this.api;
    const startedAt = clock.now();
    const { version, commit } = await this.store.list(this.api, options);
    options.signal.throwIfAborted();
    const seen = { at: clock.now(), since: this.knownAsOf, allowance: this.allowance, live: false };
    this.version = version;
    this.knownAsOf = this.presumedAsOf = startedAt;
    this.announce({ ...commit(), seen });
    this.handlers.current(startedAt);
  }

  /** Watches from the last list on, one request after another, until there is a gap or the signal aborts. */
  async watch(signal: AbortSignal): Promise<never> {
    const stopListening = onAbort(signal, this.wakeUp.notify);
    try {
      return await this.renewStreams(signal);
    } finally {
      stopListening();
      this.wakeUp.cancel();
    }
  }

  private async renewStreams(signal: AbortSignal): Promise<never> {
    const opening = this.open(signal, false);
    const wanted = () => this.handlers.precise() && !this.store.resource.unbounded;
    void this.probe.run(wanted, () => this.version, signal);
    let stream = await opening;
    let delivered: Set<string> | undefined;
    for (;;) {
      this.replayUntil = stream.allowance;
      const skip = delivered;
      delivered = new Set();
      const next = await this.takeToEnd(stream, signal, { skip, note: delivered });
      stream.close();
      stream = next ?? (await this.open(signal, false));
    }
  }

  /** Gives the next stream if that was opened meanwhile. It then repeats the versions that are put in `note`. */
  private async takeToEnd(
    stream: EventStream,
    signal: AbortSignal,
    { skip, note }: { skip?: Set<string>; note: Set<string> },
  ): Promise<EventStream | undefined> {
    const { timeoutSeconds, allowance } = stream;
    const precise = timeoutSeconds === PRECISE.timeout;
    const until = (age: number) => () => age - stream.ageAt(this.api.clock.now());
    let next: Promise<EventStream> | undefined;
    // An event between two streams would come a round trip late, so they overlap. Versions tell the repeats.
    if (precise && this.heartbeats && this.version !== '' && allowance < timeoutSeconds / 2) {
      if (await this.take(stream, signal, until(timeoutSeconds - allowance), { skip })) return undefined;
      next = this.open(signal, false);
      next.catch(() => undefined);
    }
    const overdue = timeoutSeconds + (precise ? PRECISE : LAZY).grace + allowance;
    if (await this.take(stream, signal, until(overdue), { skip, note: next && note })) return next;
    if (this.heartbeats) throw silence();
    return this.handOver(stream, note, signal);
  }

  private open(signal: AbortSignal, newConnection: boolean): Promise<EventStream> {
    const { timeout, opening } = this.handlers.precise() ? PRECISE : LAZY;
    const { api, stalls, wakeUp } = this;
    const query = { ...this.store.query, resourceVersion: this.version };
    const request = {
      path: this.store.resource.path,
      query,
      seconds: opening + this.allowance,
      signal,
      newConnection,
    };
    return EventStream.open({ api, stalls, wakeUp }, request, timeout);
  }

  /**
   * A server that ignores `timeoutSeconds` looks like a dead connection. A second watch runs beside the first
   * for a moment to tell which it is: if it replays something that the first never brought, there was a gap.
   */
  private async handOver(
    old: EventStream,
    delivered: Set<string>,
    signal: AbortSignal,
  ): Promise<EventStream> {
    const { clock } = this.api;
    let secondsLeft = () => LAZY.opening;
    const opening = this.open(signal, true);
    void opening
      .then(
        (next) => (secondsLeft = () => 2 * next.allowance - next.ageAt(clock.now())),
        () => (secondsLeft = () => 0),
      )
      .then(() => this.wakeUp.notify());
    const ended = await this.take(old, signal, () => secondsLeft(), { note: delivered });
    const next = await opening;
    if (ended) return next;
    const missed = next.arrivals
      .filter(({ at }) => next.ageAt(at) <= next.allowance)
      .flatMap(({ lines }) => this.eventsOf(lines ?? []))
      .filter(({ type, version }) => type !== 'BOOKMARK' && !delivered.has(version))
      .some(({ type, object }) => type === 'ERROR' || !this.store.reflects(object, type === 'DELETED'));
    if (missed) throw silence();
    this.presume(next.sentAt);
    // Both watches may be held up, so that they agree is no proof.
    this.prove(this.probe.lastAt(this.version), LEAST_ALLOWANCE);
    this.handlers.current(this.knownAsOf);
    return next;
  }

  /** Delivers a stream's events while there are seconds left. True if the stream ended first. */
  private async take(
    stream: EventStream,
    signal: AbortSignal,
    secondsLeft: () => number,
    versions: { skip?: Set<string>; note?: Set<string> },
  ): Promise<boolean> {
    const { clock } = this.api;
    for (;;) {
      // After a stall, the gap must be found before its backlog is taken for live or its silence for a fault.
      const now = clock.now();
      this.stalls.earliest(now);
      signal.throwIfAborted();
      const doubt = this.secondsInDoubt(stream);
      if (doubt > 0.001) {
        await this.wakeUp.until(now.mono + doubt);
        continue;
      }
      const arrival = stream.arrivals.shift();
      if (arrival?.lines === null) return this.end(stream, arrival);
      if (arrival) this.deliver(stream, arrival, versions);
      else if (stream.failure) throw stream.failure.error;
      else if (secondsLeft() < 0.001) return false;
      else await this.wakeUp.until(now.mono + secondsLeft());
    }
  }

  /** Before any heartbeat, only the stream's end can tell an event that was held up from a live one. */
  private secondsInDoubt(stream: EventStream): number {
    const [next] = stream.arrivals;
    if (!next || this.heartbeats || stream.ended || !stream.isOverdue(next)) return 0;
    return RELEASE_SECONDS - secondsBetween(next.at, this.api.clock.now());
  }

  private eventsOf(lines: string[]) {
    return lines
      .filter((line) => line.trim() !== '')
      .map((line) => {
        const event = parseJson(line);
        const { type, object } = readAs(eventSchema, event, this.store.resource.path);
        // The object is passed on as it came, since a copy of all its fields would cost more than its parsing.
        return {
          type,
          object: (event as { object: unknown }).object,
          version: object.metadata?.resourceVersion ?? '',
        };
      });
  }

  private deliver(
    stream: EventStream,
    arrival: Arrival,
    { skip, note }: { skip?: Set<string>; note?: Set<string> },
  ) {
    const heldUp = (this.heartbeats || stream.ended) && stream.isOverdue(arrival);
    if (stream.ageAt(arrival.earliest) > this.replayUntil && !heldUp) this.presume(arrival.earliest);
    for (const { type, object, version } of this.eventsOf(arrival.lines ?? [])) {
      if (type === 'ERROR') throw statusError(object);
      this.version = version || this.version;
      if (skip?.has(version)) continue;
      if (version) note?.add(version);
      if (type === 'BOOKMARK') continue;
      // Of two overlapping streams, the earlier can be the later to bring its events.
      if (arrival.at.mono > this.lastArrival.mono) this.lastArrival = arrival.at;
      const seen = this.sight(version, this.lastArrival);
      this.announce({ ...this.store.apply(object, type === 'DELETED'), seen });
    }
    if (stream.ageAt(arrival.earliest) <= this.replayUntil) {
      this.replayUntil = Math.max(
        this.replayUntil,
        stream.ageAt(this.api.clock.now()) + REPLAY_PAUSE_SECONDS,
      );
    }
  }

  private sight(version: string, at: Instant): Sighting {
    const { probe } = this;
    const probed = probe.roundTrip === undefined ? undefined : probe.before(version);
    this.prove(probed, LEAST_ALLOWANCE);
    // A probe outranks a later heartbeat, which the API server's own cache may lag behind.
    const [since, allowance] = probed ? [probed, LEAST_ALLOWANCE] : [this.knownAsOf, this.allowance];
    const unproven = secondsBetween(since, at);
    const timely = probe.roundTrip === undefined || unproven <= LIVE_SECONDS + 2 * probe.roundTrip;
    const live = timely && Math.min(unproven, secondsBetween(this.presumedAsOf, at)) <= LIVE_SECONDS;
    return { at, since, allowance, live };
  }

  private announce(changes: Changes<T>): void {
    if (changes.changed.length + changes.removed.length === 0) return;
    this.probe.wake();
    this.handlers.changes(changes);
  }

  private end(stream: EventStream, arrival: Arrival): true {
    const { timeoutSeconds, sentAt } = stream;
    const lasted = secondsBetween(sentAt, arrival.at);
    if (lasted < SHORTEST_STREAM_SECONDS) throw broken('was closed as soon as it opened', 'WatchClosed');
    // An early end may be a proxy's, and proves nothing. Any other proves the time at which it was due.
    if (lasted < timeoutSeconds - LEAST_ALLOWANCE) return true;
    this.heartbeats = true;
    const due = later(sentAt, Math.min(lasted, timeoutSeconds));
    this.presume(stream.isOverdue(arrival) ? due : arrival.earliest);
    this.prove(due, stream.allowance);
    this.handlers.current(this.knownAsOf);
    return true;
  }

  private presume(asOf: Instant): void {
    if (asOf.mono > this.presumedAsOf.mono) this.presumedAsOf = asOf;
  }

  private prove(asOf: Instant | undefined, allowance: number): void {
    if (!asOf || asOf.mono - allowance < this.knownAsOf.mono - this.allowance) return;
    this.knownAsOf = asOf;
    this.allowance = allowance;
  }
}
