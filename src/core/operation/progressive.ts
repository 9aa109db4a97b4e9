import { pause } from '../time/waiting';
import type { OperationRecord } from '../measure/record';
import type { Plan } from './plan/plan';
import { afterEvictions } from './send/evicted';
import type { OperationLog } from './log';
import type { PoolAccess } from './pool-access';

/** One step as a plan of its own, which expects the pool to be as the step before left it. */
function stepPlan(plan: Plan, from: number | null, to: number, first: boolean): Plan {
  const { change, expects, leaving } = plan;
  return {
    ...plan,
    change: change.action === 'scale' ? { ...change, count: to } : change,
    from,
    to,
    expects: first || !expects ? expects : { ...expects, count: expects.count === null ? null : from },
    leaving: leaving.slice(0, Math.max(0, (from ?? 0) - to)),
    steps: null,
    warnings: [],
  };
}

/** Runs the steps in turn. One that does not succeed ends the sequence, and so does `lastStep`, which lets the running one finish. */
export async function performSteps(
  log: OperationLog,
  access: PoolAccess,
  plan: Plan,
  runStep: (step: Plan) => Promise<OperationRecord>,
  lastStep: AbortSignal,
): Promise<void> {
  let { from, leaving } = plan;
  let ahead = plan.steps ?? [];
  let step: OperationRecord | undefined;
  while (ahead.length > 0) {
    if (step) await pause(access.services.clock, plan.pauseSeconds, access.signal);
    // Where this cannot be read, the step's own look at the pool decides.
    const left = step && (await afterEvictions(access, step).catch(() => null));
    if (access.stopReason === 'cancelled') return;
    if (access.stopReason) return endEarly(log);
    if (left) {
      log.warn(`The count fell from ${from ?? 0} to ${left.count} with no operation, as by an eviction.`);
      if ((plan.to ?? 0) < (plan.from ?? 0)) ahead = ahead.filter((count) => count < left.count);
      from = left.count;
      leaving = leaving.filter(({ id }) => left.machines.has(id));
    }
    const [to] = ahead;
    if (to === undefined) return;
    const next = stepPlan({ ...plan, leaving }, from, to, step === undefined);
    step = await runStep(next);
    if (step.outcome !== 'succeeded') return endWith(log, access, step);
    if (lastStep.aborted && to !== plan.to) return log.emit({ type: 'ended', cancelled: true });
    [from, ahead, leaving] = [to, ahead.slice(1), leaving.slice(next.leaving.length)];
  }
}

function endWith(log: OperationLog, access: PoolAccess, step: OperationRecord): void {
  if (step.outcome !== 'interrupted' || access.stopReason) return;
  log.emit({
    type: 'interrupted',
    reason: 'suspended',
    message: 'A step was interrupted, so the rest were not begun.',
  });
}

/** Follows the step that was running to its end. Later steps were never sent, and need a new confirmation. */
export async function resumeSteps(
  log: OperationLog,
  access: PoolAccess,
  resumeStep: (id: string) => Promise<OperationRecord | null>,
): Promise<void> {
  const { stepIds, intent } = log.state;
  const lastId = stepIds.at(-1);
  const last = lastId === undefined ? null : await resumeStep(lastId);
  if (access.stopReason || last?.outcome === 'failed' || last?.outcome === 'cancelled') return;
  if (last?.outcome === 'succeeded' && last.to === intent.to) return;
  endEarly(log);
}

function endEarly(log: OperationLog): void {
  const { stepIds, intent } = log.state;
  const message = `The scale stopped after step ${stepIds.length} of ${intent.plannedSteps?.length ?? 0}. Scale again to go on to ${intent.to ?? 0}.`;
  log.emit({ type: 'interrupted', reason: 'lost', message });
}
