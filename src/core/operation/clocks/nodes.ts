import { PoolwatchError, problemOf } from '../../errors';
import type { ClaimTiming } from '../../measure/record';
import { Deadline } from '../../time/deadline';
import { formatDuration } from '../../time/duration';
import { pause, withTimeout } from '../../time/waiting';
import { readNodeClock } from '../../measure/fold';
import { GoalFollower } from './goal-follower';
import { awaitedProblem } from '../../measure/awaited';
import { diagnose, keepDiagnosing } from './diagnosing';
import { GoalReview } from './goal-review';
import type { PoolNodes } from './pool-nodes';
import type { OperationLog } from '../log';
import type { PoolAccess } from '../pool-access';

const GRACE_AFTER_FAILURE_SECONDS = 120;
/** A met goal stands without the watch's confirmation once it has been down this long. */
const OUTAGE_PATIENCE_SECONDS = 30;
const LAST_LOOK_SECONDS = 15;
/** Timers stop in sleep, so the deadline is looked at again this often. */
const RECHECK_SECONDS = 5;

/** Whether a node clock that has stopped may stand although the watch is down. */
export function outageOutwaited(log: OperationLog): boolean {
  return log.afterControlPlane(OUTAGE_PATIENCE_SECONDS).passed;
}

/** Seconds until the node clock's deadline, which a failed control plane brings forward. */
export function nodeSecondsLeft(log: OperationLog): number {
  const failed = log.state.controlPlane.state === 'failed';
  const grace = failed ? log.afterControlPlane(GRACE_AFTER_FAILURE_SECONDS).secondsLeft() : Infinity;
  return Math.min(log.deadline.secondsLeft(), grace);
}

/** Lists the nodes once more, so that a deadline is never enforced on stale knowledge. */
async function enforceDeadline(
  log: OperationLog,
  access: PoolAccess,
  nodes: PoolNodes,
  reconsider: () => Promise<void>,
): Promise<void> {
  const { state } = log;
  const { services, signal } = access;
  const timeoutError = () =>
    new PoolwatchError('no-answer', nodes.outage?.message ?? 'The Kubernetes API did not answer.');
  const limit = { seconds: LAST_LOOK_SECONDS, signal, timeoutError };
  const isRunning = () => !signal.aborted && readNodeClock(state).reading.state === 'running';
  // After a long gap, the network may need a moment more to come back.
  for (let tries = nodeSecondsLeft(log) < -RECHECK_SECONDS ? 6 : 1; ; tries--) {
    try {
      await withTimeout(services.clock, limit, () => nodes.relist());
      break;
    } catch (error) {
      if (!isRunning()) return;
      if (tries <= 1 && state.controlPlane.state !== 'running')
        return log.emit({ type: 'nodes-unavailable', error: problemOf(error) });
      await pause(services.clock, RECHECK_SECONDS, signal);
    }
  }
  if (!isRunning()) return;
  const at = services.clock.now();
  // The control plane is having its own last poll, and how that went decides what the pool's count means.
  while (state.controlPlane.state === 'running' && log.deadline.passed && !signal.aborted) {
    await log.changed.wait(services.clock, RECHECK_SECONDS, signal);
  }
  await withTimeout(services.clock, limit, reconsider).catch(() => undefined);
  if (!isRunning()) return;
  await withTimeout(services.clock, limit, (limited) =>
    diagnose(log, access.until(limited), nodes, true),
  ).catch(() => undefined);
  if (!isRunning()) return;
  const waited = `after ${formatDuration(state.zero?.place(at).best ?? 0)}`;
  log.emit({ type: 'timed-out', clock: 'nodes', error: awaitedProblem(state, waited) }, at);
}

async function untilNodeClockStops(
  log: OperationLog,
  access: PoolAccess,
  nodes: PoolNodes,
  follower: GoalFollower,
): Promise<void> {
  const { state } = log;
  const { services, signal } = access;
  const review = new GoalReview(log, access, nodes);
  while (!signal.aborted && !state.nodesGivenUp) {
    const before = state.controlPlane.state;
    await follower.refreshIfDue();
    await review.run();
    const controlPlane = state.controlPlane.state;
    if (controlPlane !== before) continue;
    const left = nodeSecondsLeft(log);
    if (controlPlane !== 'running' || left <= 0) {
      const clock = readNodeClock(state).reading.state;
      if (clock !== 'running' && clock !== 'done') return;
      const confirmed = nodes.outage === null || outageOutwaited(log);
      if (clock === 'done' && controlPlane !== 'running' && confirmed) return;
      if (clock === 'running' && controlPlane === 'cancelled') return log.emit({ type: 'nodes-cancelled' });
      if (clock === 'running' && left <= 0) {
        // Nodes that a gap hid are first seen in that last list, so their taints have yet to be judged.
        await enforceDeadline(log, access, nodes, () => follower.refresh().then(() => review.run()));
        continue;
      }
    }
    await log.changed.wait(
      services.clock,
      left > 0 ? Math.min(left + 0.01, RECHECK_SECONDS) : RECHECK_SECONDS,
      signal,
    );
  }
}

/** A claim's last conditions follow its node's by a moment, and would otherwise be missing from the record. */
async function untilClaimsCatchUp(log: OperationLog, { services, signal }: PoolAccess): Promise<void> {
  const { claims, ledger } = log.state;
  const deadline = new Deadline(services.clock, RECHECK_SECONDS);
  const lags = ({ node, ready }: ClaimTiming) =>
    ready === null && ledger.nodes.get(node ?? '')?.waitingFor === null;
  while ([...claims.values()].some(lags) && deadline.secondsLeft() > 0.01 && !signal.aborted)
    await log.changed.wait(services.clock, deadline.secondsLeft(), signal);
}

/** Waits until the node clock has stopped for good, finding out meanwhile why nodes are late. */
export async function awaitNodes(log: OperationLog, access: PoolAccess, nodes: PoolNodes): Promise<void> {
  const stopped = new AbortController();
  void keepDiagnosing(log, access.until(stopped.signal), nodes);
  const follower = new GoalFollower(log, access, () => nodes.items());
  try {
    await untilNodeClockStops(log, access, nodes, follower);
    await untilClaimsCatchUp(log, access);
  } finally {
    follower.close();
    stopped.abort('stopped');
  }
}
