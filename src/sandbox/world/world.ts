import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';
import { Buckets } from '../http/buckets';
import { Faults } from '../http/faults';
import { RequestLog } from '../http/request-log';
import { Tokens } from '../http/tokens';
import type { SandboxClock, SandboxOptions, Site } from '../options';
import type { SimCluster } from './cluster';
import type { Span } from './delays';
import { Truth } from './truth';

const DEFAULT_SPEED = 6;

const realClock: SandboxClock = {
  now: () => (performance.timeOrigin + performance.now()) / 1000,
  // Only its server keeps the process alive, so a stopped sandbox's timers delay no exit.
  sleep: (seconds, signal) => sleep(seconds * 1000, undefined, { signal, ref: false }),
};

class Stopped extends Error {
  override readonly name = 'AbortError';
}

export function isAbort(error: unknown): boolean {
  return error instanceof Error && error.name === 'AbortError';
}

/** What all the simulated clouds share: time, chance, the clusters, and the record of what really happened. */
export class World {
  readonly speed: number;
  readonly token: string;
  readonly keep: number;
  readonly clusters = new Map<string, SimCluster>();
  readonly tokens: Tokens;
  readonly buckets: Buckets;
  readonly faults: Faults;
  readonly log: RequestLog;
  readonly truth: Truth;
  /** Errors in the sandbox itself. */
  readonly defects: unknown[] = [];
  private readonly clock: SandboxClock;
  private readonly generator;
  private stopped = false;

  constructor(
    readonly options: SandboxOptions,
    readonly site: Site,
  ) {
    this.speed = options.speed ?? DEFAULT_SPEED;
    if (!(this.speed > 0 && Number.isFinite(this.speed)))
      throw new RangeError(`The sandbox's speed must be a number above 0, not ${this.speed}.`);
    this.clock = options.clock ?? realClock;
    this.keep = options.keep ?? 10_000;
    this.generator = xoroshiro128plus(options.seed ?? 1);
    // The first draws from neighbouring seeds are alike.
    this.generator.jump();
    // With a real API server's token as its own, one ready token opens both.
    const shared = options.clusters?.find(({ apiserver }) => apiserver)?.apiserver?.token;
    this.token = options.token ?? shared ?? randomBytes(24).toString('base64url');
    this.tokens = new Tokens(this);
    this.tokens.add({ token: this.token });
    this.buckets = new Buckets(this);
    this.faults = new Faults(this);
    this.log = new RequestLog(this.keep);
    this.truth = new Truth(this);
  }

  /** The true time, in seconds since the epoch. */
  now(): number {
    return this.clock.now();
  }

  /** A true time as the clouds' clocks show it, in ISO form with that many decimals and no zone. */
  cloudTime(time: number, decimals: number): string {
    const shown = time + (this.options.cloudSkewSeconds ?? 0);
    const whole = Math.floor(shown);
    const fraction = Math.min(shown - whole, 1 - 10 ** -decimals).toFixed(decimals);
    return new Date(whole * 1000).toISOString().slice(0, 19) + fraction.slice(1);
  }

  /** Now, cut to whole seconds as Kubernetes does. */
  kubeTime(by: 'apiserver' | 'kubelet' = 'apiserver'): string {
    const skew = by === 'kubelet' ? (this.options.kubeletSkewSeconds ?? 0) : 0;
    return `${new Date((this.now() + skew) * 1000).toISOString().slice(0, 19)}Z`;
  }

  random(): number {
    return uniformFloat64(this.generator);
  }

  draw(span: Span): number {
    return typeof span === 'number' ? span : span[0] + this.random() * (span[1] - span[0]);
  }

  hex(digits: number): string {
    let text = '';
    while (text.length < digits) text += (this.generator.next() >>> 0).toString(16).padStart(8, '0');
    return text.slice(0, digits);
  }

  uuid(): string {
    return this.hex(30).replace(/^(.{8})(.{4})(.{3})(.{3})/, '$1-$2-4$3-8$4-');
  }

  /** Waits seconds of the clock. Rejects if the signal aborts or the sandbox has stopped. */
  async sleep(seconds: number, signal?: AbortSignal): Promise<void> {
    await this.clock.sleep(seconds, signal);
    if (this.stopped) throw new Stopped();
  }

  /** Waits a span of real life, shortened by the speed. */
  pause(span: Span, signal?: AbortSignal): Promise<void> {
    return this.sleep(this.draw(span) / this.speed, signal);
  }

  /** Runs work in the background. Being aborted is no error. */
  spawn(work: () => Promise<unknown>): void {
    work().catch((error: unknown) => this.report(error));
  }

  report(error: unknown): void {
    if (!isAbort(error) && !this.stopped && this.defects.length < 100) this.defects.push(error);
  }

  /** By full reference, context or name. */
  cluster(name: string): SimCluster {
    const found =
      this.clusters.get(name) ??
      [...this.clusters.values()].find((cluster) => cluster.context === name || cluster.name === name);
    if (found) return found;
    throw new Error(`The sandbox has no cluster ${name}. It has: ${[...this.clusters.keys()].join(', ')}.`);
  }

  stop(): void {
    this.stopped = true;
    for (const cluster of this.clusters.values()) cluster.mirror?.close();
  }
}
