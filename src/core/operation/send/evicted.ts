import type { OperationRecord } from '../../measure/record';
import { stateOf } from '../../measure/state';
import { identityOf } from '../../pools/cloud-operations';
import { presentMachines } from '../../pools/machines';
import { countOf } from '../../pools/pool';
import type { PoolAccess } from '../pool-access';

/**
 * What is left of a pool whose count has fallen below a step's through evictions alone: the cloud lists no operation
 * since but the step's. Null if it has not fallen, or if that may be someone's doing.
 */
export async function afterEvictions(
  access: PoolAccess,
  step: OperationRecord,
): Promise<{ count: number; machines: Set<string> } | null> {
  const { provider, services, intent } = access;
  const pool = await access.pool();
  const count = pool ? countOf(pool, intent.onlySize ?? undefined) : null;
  if (!pool?.shrinksOnEviction || count === null || count >= (step.to ?? 0)) return null;
  const machines = await provider.machines(access.calls(), pool);
  const { header, events } = await services.journal.read(step.id);
  const { knownOperations, operation } = stateOf(header, events);
  if (!machines || !knownOperations || !operation) return null;
  const ours = [...knownOperations, identityOf(operation)];
  if (!(await access.operations()).every((one) => ours.includes(identityOf(one)))) return null;
  return { count, machines: new Set(presentMachines(machines, null).map(({ id }) => id)) };
}
