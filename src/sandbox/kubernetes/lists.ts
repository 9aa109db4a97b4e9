import type { SimCluster } from '../world/cluster';
import type { KubeObject, ResourceType } from './objects';
import type { Selector } from './selectors';
import { failure } from './status';

const OPEN_LISTS = 20;

/** Paged lists. Every page comes from the snapshot that the first one took. */
export class Lists {
  private readonly snapshots = new Map<string, { version: number; items: KubeObject[] }>();
  private made = 0;

  page({ store }: SimCluster, type: ResourceType, selects: Selector, query: Record<string, string>) {
    const [id = '', offset = '0'] = query.continue ? query.continue.split('.') : [String(++this.made)];
    const snapshot = query.continue
      ? this.snapshots.get(id)
      : { version: store.version, items: store.list(type.resource).filter(selects) };
    if (!snapshot) throw failure(410, 'Expired', 'The provided continue parameter is too old.');
    const end = Number(offset) + (Number(query.limit) || Infinity);
    const remaining = snapshot.items.length - end;
    if (remaining > 0) this.snapshots.set(id, snapshot);
    else this.snapshots.delete(id);
    for (const old of [...this.snapshots.keys()].slice(0, -OPEN_LISTS)) this.snapshots.delete(old);
    return {
      kind: `${type.kind}List`,
      apiVersion: type.apiVersion,
      metadata: {
        resourceVersion: String(snapshot.version),
        ...(remaining > 0 ? { continue: `${id}.${end}`, remainingItemCount: remaining } : {}),
      },
      items: snapshot.items.slice(Number(offset), end),
    };
  }
}
