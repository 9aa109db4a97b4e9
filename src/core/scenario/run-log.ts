import type { LogStore } from '../journal';
import type { ClusterRef } from '../pools/cluster';
import type { Instant } from '../time/clock';
import type { RunTag } from '../measure/record';
import type { RunSpec } from './run-plan';
import type { Leftover } from './run-view';

/** What is to be done with a run's results, kept so that a resumed run ends as the first attempt would have. */
export interface Delivery {
  /** Where relative paths start. */
  folder: string;
  baseline?: string;
  threshold?: number;
  out: string[];
}

export interface RunHeader extends RunSpec {
  at: Instant;
  /** Names the run of the sandbox that it was made in; null for a real cloud. */
  sandbox: string | null;
  warnings: string[];
  delivery?: Delivery;
}

export interface PoolAddress {
  cluster: ClusterRef;
  pool: string;
}

export type RunEventBody =
  /** Saved before the pool's create is sent. */
  | ({ type: 'attempting' } & PoolAddress)
  /** The pool is gone, or is not the run's. */
  | ({ type: 'released' } & PoolAddress)
  | ({ type: 'left'; reason: string } & PoolAddress)
  /** A later operation for the same job replaces one that was never sent. */
  | { type: 'operation'; id: string; job: string; slotSeconds: number }
  | { type: 'warning'; message: string }
  | { type: 'stopping' }
  | { type: 'suspended' }
  | { type: 'ended'; outcome: 'succeeded' | 'failed' | 'cancelled' };

export type RunEvent = RunEventBody & { at: Instant };
export type RunStore = LogStore<RunHeader, RunEvent>;

/** Names one change of a run, which is made at most once. */
export function jobOf({ variant, repetition, step }: RunTag, pool: string | undefined): string {
  return JSON.stringify([variant, repetition, step, pool ?? null]);
}

export function keyOf({ cluster, pool }: PoolAddress): string {
  return `${cluster} ${pool}`;
}

/** What a run's events add up to. Its operations keep their own journals. */
export class RunState {
  readonly jobs = new Map<string, Extract<RunEvent, { type: 'operation' }>>();
  readonly held = new Map<string, Leftover>();
  readonly warnings: Set<string>;
  /** When nobody was running it: from a writer's last word until the next one's first. */
  readonly breaks: [from: Instant, to: Instant][] = [];
  stopping = false;
  end: Extract<RunEvent, { type: 'ended' }> | null = null;
  lastAt: Instant;
  private suspended = false;

  constructor(
    readonly header: RunHeader,
    events: readonly RunEvent[] = [],
  ) {
    this.warnings = new Set(header.warnings);
    this.lastAt = header.at;
    for (const event of events) this.apply(event);
  }

  apply(event: RunEvent): void {
    if (!this.end) {
      if (this.suspended || event.at.process !== this.lastAt.process)
        this.breaks.push([this.lastAt, event.at]);
      this.suspended = event.type === 'suspended';
      this.lastAt = event.at;
    }
    switch (event.type) {
      case 'attempting':
      case 'left': {
        const reason = event.type === 'left' ? event.reason : 'The run stopped before it deleted the pool.';
        this.held.set(keyOf(event), {
          run: this.header.id,
          cluster: event.cluster,
          pool: event.pool,
          reason,
        });
        break;
      }
      case 'released':
        this.held.delete(keyOf(event));
        break;
      case 'operation':
        this.jobs.set(event.job, event);
        break;
      case 'warning':
        this.warnings.add(event.message);
        break;
      case 'stopping':
        this.stopping = true;
        break;
      case 'ended':
        this.end = event;
        break;
      case 'suspended':
    }
  }
}
