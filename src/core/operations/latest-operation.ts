import type { Operations } from './operations';
import type { ClusterRef } from '../pools/cluster';
import { sameName } from '../text';
import type { OperationRecord } from '../timing/record';

const LATEST_OPERATIONS = 500;

/** The journal's latest operation on the pool: a change that is in it already is not recorded again. */
export async function latestOperation(
  operations: Operations,
  ref: ClusterRef,
  pool: string,
): Promise<OperationRecord | undefined> {
  const { journal, sandbox } = operations.services;
  let looked = 0;
  for await (const intent of journal.headers()) {
    if (++looked > LATEST_OPERATIONS) break;
    if (intent.sandbox !== sandbox || intent.change.pool !== pool || !sameName(intent.cluster, ref)) continue;
    return (await operations.view(intent.id).catch(() => undefined))?.record;
  }
  return undefined;
}
