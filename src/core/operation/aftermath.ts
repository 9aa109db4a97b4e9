import { messageOf, PoolwatchError } from '../errors';
import { forgetHealth, saveHealth } from '../pools/health';
import type { Health } from '../pools/pool';
import { withTimeout } from '../time/waiting';
import { recordOf } from '../measure/fold';
import type { OperationRecord } from '../measure/record';
import { isThrottling, recognisedChecks } from '../pools/checks';
import { datedStarts, podStarts } from './dated-starts';
import type { OperationLog } from './log';
import type { PoolAccess } from './pool-access';

/** A user waits for our own change. Others' come many at once in a fleet, and their reads queue for one call budget. */
const LAST_READ_SECONDS = { own: 20, observed: 180 };

/** What an operation showed of its pool's registration health; null if it showed nothing. */
export function healthShownBy(record: OperationRecord): Health | null {
  const { controlPlane, nodes, kind, from, to } = record;
  const grows = kind === 'create' || (kind === 'scale' && (to ?? 0) >= (from ?? 0));
  const failure = controlPlane.state === 'failed' ? controlPlane.error : undefined;
  if (grows && failure && !isThrottling(failure.code) && nodes.state !== 'done') {
    const health = { status: 'False', reason: failure.code, message: failure.message } as const;
    const accepted = nodes.state !== 'not-applicable' || record.acceptedSeconds !== null;
    // A request can be refused for much that has nothing to do with launching machines.
    if (
      accepted ||
      (controlPlane.seconds !== null && recognisedChecks({ reason: failure.code, message: null }))
    )
      return health;
  }
  if (record.nodeTimings.some(({ registered }) => registered !== null))
    return { status: 'True', reason: null, message: null };
  if (grows && nodes.state === 'timed-out' && nodes.error?.code === 'NodesNotRegistered') {
    return { status: 'False', reason: 'RegistrationFailed', message: nodes.error.message };
  }
  return null;
}

/** Notes what the pool turned out to run and how its registrations went. The times do not depend on it. */
export async function noteAftermath(log: OperationLog, access: PoolAccess): Promise<void> {
  const { state, intent } = log;
  const { services, signal } = access;
  const record = recordOf(state);
  const health = healthShownBy(record);
  const changesImage =
    state.request === 'accepted' && (record.kind === 'create' || record.kind === 'upgrade');
  try {
    if (record.kind === 'delete' && record.pool !== null && record.controlPlane.state === 'done') {
      return await forgetHealth(services, { cluster: intent.cluster, name: record.pool });
    }
    if (!health && !changesImage) return;
    const timeoutError = () => new PoolwatchError('no-answer', 'It took too long.');
    const seconds = LAST_READ_SECONDS[intent.origin === 'noticed' ? 'observed' : 'own'];
    const limit = { seconds, signal, timeoutError };
    const pool = await withTimeout(services.clock, limit, (limited) => access.until(limited).pool());
    if (!pool) return;
    if (changesImage) {
      log.emit({
        type: 'environment',
        environment: { ...state.environment, kubernetesVersion: pool.version, nodeImage: pool.image },
      });
    }
    if (health) await saveHealth(services, pool, health);
    const ofPods = async (limited: AbortSignal) => {
      const kube = state.nodesCurrentAsOf && (await access.until(limited).kubernetes());
      return kube ? podStarts(state, kube, limited) : [];
    };
    const sources = [(limited: AbortSignal) => datedStarts(state, access.until(limited)), ofPods];
    const found =
      health?.status === 'True'
        ? await Promise.allSettled(sources.map((source) => withTimeout(services.clock, limit, source)))
        : [];
    const starts = found.flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
    if (starts.length > 0) log.emit({ type: 'environment', environment: state.environment, starts });
  } catch (error) {
    access.debug(`could not read the pool after the operation: ${messageOf(error)}`);
  }
}
