import { forecastPlan } from '../core/analysis/forecast/forecaster';
import { PoolwatchError } from '../core/errors';
import type { LookBack } from '../core/observe/look-back/result';
import type { Forecaster, Plan } from '../core/operation/plan/plan';
import type { Engine } from './engine';

export { addForecasts } from '../core/analysis/forecast/model';

/** A forecast is not worth a longer wait for the confirmation. */
const LOOK_BACK_SECONDS = 5;

async function readLookBack(engine: Engine, { cluster, kube }: Plan, called?: AbortSignal) {
  const [{ startupOf }, { readCluster }] = await Promise.all([
    import('./startup'),
    import('./startup/cluster'),
  ]);
  const limit = AbortSignal.timeout(LOOK_BACK_SECONDS * 1000);
  const signal = called ? AbortSignal.any([called, limit]) : limit;
  try {
    // Pods and events are most of a look-back's cost, and tell least of how long a start took.
    const only = ['leases', 'claims', 'machines'] as const;
    return await startupOf(engine, await readCluster(engine, cluster.ref, { kube, signal, only }), {});
  } catch (error) {
    if (called?.aborted || !(limit.aborted || error instanceof PoolwatchError)) throw error;
    return null;
  }
}

/** For the plans of one cluster, which share at most one look-back. */
export function forecasterFor(engine: Engine): Forecaster {
  let lookBack: Promise<LookBack | null> | undefined;
  return (plan, planning, signal) =>
    forecastPlan(plan, planning, () => (lookBack ??= readLookBack(engine, plan, signal)));
}
