import { originOf } from '../core/measure/imported';
import type { OperationRecord, Origin } from '../core/measure/record';
import { shortName } from '../core/pools/cluster';
import { plural } from '../core/text';

/** "Scale work from 3 to 5". */
export function titleOf({
  request,
  from,
  to,
  cluster,
  origin = 'poolwatch',
  importedOrigin,
}: Pick<OperationRecord, 'request' | 'from' | 'to' | 'cluster'> & {
  importedOrigin?: Origin;
  origin?: Origin;
}): string {
  const counts = to === null ? '' : from === null ? ` to ${to}` : ` from ${from} to ${to}`;
  switch (request.action) {
    case 'create':
      return `Create ${request.pool}${to === null ? '' : ` with ${plural(to, 'node')}`}`;
    case 'scale':
      if (originOf({ origin, importedOrigin }) === 'noticed' && from !== null && from === to)
        return `Replace nodes of ${request.pool}`;
      return `Scale ${request.pool}${request.size ? ` (${request.size})` : ''}${counts}`;
    case 'remove-machines':
      return `Scale ${request.pool}${counts}`;
    case 'add-size':
      return `Add ${request.count} × ${request.size} to ${request.pool}`;
    case 'remove-size':
      return `Remove ${request.size} from ${request.pool}`;
    case 'autoscale': {
      const moved = from !== null && to !== null && from !== to ? `,${counts}` : '';
      if (request.bounds && request.limits)
        return `Limit ${request.pool} to between ${request.bounds.min} and ${request.bounds.max} nodes${moved}`;
      return request.bounds
        ? `Autoscale ${request.pool} between ${request.bounds.min} and ${request.bounds.max}${moved}`
        : `Stop autoscaling ${request.pool}${moved}`;
    }
    case 'upgrade':
      return `Upgrade ${request.pool}${request.image ? ' to the latest node image' : request.to ? ` to ${request.to}` : ''}`;
    case 'delete':
      return `Delete ${request.pool}`;
    case 'update':
      return `Update ${request.pool ?? shortName(cluster)}`;
  }
}

/** What the nodes have become when their clock stops, as in "the nodes were Ready". */
export function goalWord({
  kind,
  from,
  to,
}: Pick<OperationRecord, 'kind' | 'from' | 'to'>): 'Ready' | 'gone' | 'upgraded' {
  if (kind === 'upgrade') return 'upgraded';
  return kind === 'delete' || (kind === 'scale' && from !== null && to !== null && to < from)
    ? 'gone'
    : 'Ready';
}
