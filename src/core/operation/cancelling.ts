import { invalid, PoolwatchError } from '../errors';
import type { OperationRecord } from '../measure/record';
import type { Provider } from '../pools/provider';

/** What cancelling does: call off a change that is not sent yet, send no further step, or ask the cloud to stop. */
export type CancelWay = 'unsent' | 'steps' | 'cloud';

export interface CancelRights {
  /** This process writes the operation. */
  mine: boolean;
  /** And it has further steps to send. */
  stepsLeft: boolean;
  /** Why the settings forbid changing its cluster. */
  readOnly: string | null;
}

export const ONLY_WATCHED =
  'Poolwatch only watches this change. Cancel it with the tool that made it, or stop watching.';

export function cloudRefusal(
  provider: Provider,
  { cloud, request }: Pick<OperationRecord, 'cloud' | 'request'>,
): PoolwatchError | null {
  const { cancelsOnly } = provider;
  if (provider.cancel && (cancelsOnly?.includes(request.action) ?? true)) return null;
  const cause = cancelsOnly
    ? `can cancel only a pool's ${cancelsOnly.join(' or ')}`
    : 'cannot cancel a change to this kind of pool';
  const message = `${cloud} ${cause}. Let it end, or stop watching it.`;
  return new PoolwatchError('refused', message, { code: 'NotCancellable' });
}

/** How an unfinished operation of ours can be cancelled as it stands, or why it cannot. It asks the cloud nothing. */
export function cancelWay(
  record: OperationRecord,
  provider: Provider,
  { mine, stepsLeft, readOnly }: CancelRights,
): { way: CancelWay } | { refusal: PoolwatchError } {
  const { cloud, phase, steps = [] } = record;
  const { controlPlane } = steps.at(-1) ?? record;
  if (['preparing', 'draining', 'waiting', 'pausing'].includes(phase)) {
    if (mine) return { way: phase === 'pausing' || steps.length > 1 ? 'steps' : 'unsent' };
    return { refusal: invalid(`${cloud} has no request to cancel. Stop it where it was started.`) };
  }
  const working = controlPlane.state === 'running' || controlPlane.state === 'timed-out';
  const refusal = working
    ? (cloudRefusal(provider, record) ?? (readOnly === null ? null : invalid(readOnly)))
    : invalid(`${cloud} has no operation left to cancel; only the nodes are awaited. Stop watching instead.`);
  if (refusal === null) return { way: 'cloud' };
  return stepsLeft ? { way: 'steps' } : { refusal };
}
