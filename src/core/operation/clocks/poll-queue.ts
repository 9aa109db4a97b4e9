import type { ClusterRef } from '../../pools/cluster';
import type { Provider } from '../../pools/provider';
import type { Services } from '../../services';
import { untilAborted } from '../../time/waiting';
import type { Deadline } from '../../time/deadline';
import type { PoolAccess } from '../pool-access';

/** Up to this many, each operation's turn in the budget for polls comes within a few seconds. */
const FEW = 3;
const LOOK_SECONDS = 2.5;
const LOOKS_PER_SECOND = 8;
/** A pool can hide its operation's end, when the next one follows at once. So each is still polled this often. */
const UNPROMPTED = { leastSeconds: 20, secondsEach: 3 };

type ChangingPools = Map<string, string> | null;

/** The operations that poll one provider. Once they are many, one read of each cluster's pools tells which to poll. */
export class PollQueue {
  private static readonly queues = new WeakMap<Provider, PollQueue>();
  private readonly polling = new Set<PoolAccess>();
  private readonly looks = new Map<ClusterRef, Promise<ChangingPools>>();

  private constructor(
    private readonly services: Services,
    private readonly provider: Provider,
  ) {}

  static of({ services, provider }: PoolAccess): PollQueue {
    const queue = PollQueue.queues.get(provider) ?? new PollQueue(services, provider);
    PollQueue.queues.set(provider, queue);
    return queue;
  }

  /** Returns how to leave. */
  join(access: PoolAccess): () => void {
    this.polling.add(access);
    return () => this.polling.delete(access);
  }

  /** Resolves once the operation may have ended. It only puts a poll off, and no clock is read from it. */
  async untilWorthPolling({ intent, signal }: PoolAccess, deadline: Deadline): Promise<void> {
    const { clock } = this.services;
    const { pool } = intent.change;
    if (!this.provider.changingPools || pool === undefined) return;
    const began = clock.now().mono;
    const patience = () => Math.max(UNPROMPTED.leastSeconds, UNPROMPTED.secondsEach * this.polling.size);
    let first: string | undefined;
    while (
      this.polling.size > FEW &&
      clock.now().mono - began < patience() &&
      deadline.secondsLeft() > this.lookSeconds()
    ) {
      const state = (await untilAborted(this.nextLook(intent.cluster), signal))?.get(pool);
      if (state === undefined || state !== (first ??= state)) return;
    }
  }

  private lookSeconds(): number {
    return Math.max(LOOK_SECONDS, this.looks.size / LOOKS_PER_SECOND);
  }

  /** All who wait on one cluster share a read. Null if it fails, and then each polls in its turn. */
  private nextLook(ref: ClusterRef): Promise<ChangingPools> {
    const { clock, pacer } = this.services;
    const read = async () => {
      await clock.sleep(this.lookSeconds());
      return (await this.provider.changingPools?.(pacer.caller({ readOnce: true }), ref)) ?? null;
    };
    const look =
      this.looks.get(ref) ??
      read()
        .catch(() => null)
        .finally(() => this.looks.delete(ref));
    this.looks.set(ref, look);
    return look;
  }
}
