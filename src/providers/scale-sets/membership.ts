import type { ClusterRef } from '../../core/pools/cluster';
import type { ClusterNode } from '../../core/pools/node';
import type { Machine, Pool } from '../../core/pools/pool';

const PROVIDER_ID =
  /^azure:\/+subscriptions\/([^/]+)\/resourcegroups\/([^/]+)\/providers\/microsoft\.compute\/(?:virtualmachinescalesets\/([^/]+)\/)?virtualmachines\/([^/]+)$/;
/** How a Flexible set names the VMs that it makes. */
const MADE_BY_SET = /^(.+)_[0-9a-f]{8}$/;

const keyOf = (ref: ClusterRef, pool: string) => `${ref}/${pool}`.toLowerCase();

/** Which scale set a node belongs to, by its providerID. That of a Flexible set's node names only the VM. */
export class Membership {
  /** By providerID. A deleted VM stays, since its Node outlives it. */
  private readonly sets = new Map<string, string>();
  private readonly modes = new Map<string, Pool['orchestration']>();

  knows(ref: ClusterRef, pool: string): boolean {
    return this.modes.has(keyOf(ref, pool));
  }

  remember(pool: Pool, machines: Machine[]): void {
    this.modes.set(keyOf(pool.cluster, pool.name), pool.orchestration);
    if (pool.orchestration !== 'Flexible') return;
    for (const { providerId, name } of machines) {
      const key = providerId?.toLowerCase() ?? '';
      // Only the VMs whose names would mislead need a place here.
      if (MADE_BY_SET.exec(name.toLowerCase())?.[1] === pool.name.toLowerCase()) this.sets.delete(key);
      else this.sets.set(key, pool.name.toLowerCase());
    }
  }

  owns(ref: ClusterRef, pool: string, node: ClusterNode): boolean {
    return this.setOf(ref, node) === pool.toLowerCase();
  }

  mayOwn(ref: ClusterRef, pool: string, node: ClusterNode): boolean {
    return this.modes.get(keyOf(ref, pool)) === 'Flexible' && this.setOf(ref, node) === undefined;
  }

  /** Null for a node outside the resource group, and undefined for a VM in it that nothing places. */
  private setOf(ref: ClusterRef, node: ClusterNode): string | null | undefined {
    const providerId = node.providerId?.toLowerCase() ?? '';
    const [, subscription = '', group = '', set, vm = ''] = PROVIDER_ID.exec(providerId) ?? [];
    if (`vmss:${subscription}/${group}` !== ref.toLowerCase()) return null;
    return set ?? this.sets.get(providerId) ?? MADE_BY_SET.exec(vm)?.[1];
  }
}
