import { messageOf } from '../errors';
import type { Changes } from '../pools/kubernetes';
import type { ClusterNode } from '../pools/node';
import type { Session } from './session';

/**
 * Holds a watch's deliveries back, in their order, while the cloud is asked whose a new node is. Each keeps its
 * sighting, so the asking costs the clock nothing.
 */
export class Newcomers {
  /** Settles once nothing is held. */
  placing = Promise.resolve();
  /** The nodes that were there when the pool's members had just been learnt. */
  private placed = new Set<string>();
  private readonly held: Changes<ClusterNode>[] = [];

  constructor(
    private readonly session: Session,
    private readonly passOn: (changes: Changes<ClusterNode>) => void,
  ) {}

  get holding(): boolean {
    return this.held.length > 0;
  }

  begin(nodes: ClusterNode[]): void {
    this.placed = new Set(nodes.map(({ name }) => name));
  }

  deliver(changes: Changes<ClusterNode>): void {
    if (!this.holding && !this.hasNewcomer(changes)) return this.passOn(changes);
    if (this.held.push(changes) === 1) this.placing = this.place();
  }

  close(): void {
    this.held.length = 0;
  }

  private hasNewcomer({ changed }: Changes<ClusterNode>): boolean {
    const { provider, intent } = this.session;
    const { pool } = intent.change;
    return (
      pool !== undefined &&
      changed.some((node) => !this.placed.has(node.name) && provider.mayOwn?.(intent.cluster, pool, node))
    );
  }

  private async place(): Promise<void> {
    const { provider, services, intent, signal } = this.session;
    while (this.holding) {
      const asked = this.held.length;
      if (this.held.some((changes) => this.hasNewcomer(changes))) {
        const calls = services.pacer.caller({ signal });
        await provider
          .learnMembers?.(calls, intent.cluster, intent.change.pool ?? '', { anew: true })
          .catch((error: unknown) => services.log(`${intent.id}: ${messageOf(error)}`));
      }
      if (signal.aborted) return;
      for (const changes of this.held.splice(0, asked)) this.passOn(changes);
    }
  }
}
