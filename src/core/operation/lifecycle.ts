import { invalid, messageOf, PoolwatchError, problemOf } from '../errors';
import { kindOf } from '../pools/change';
import type { Cluster } from '../pools/cluster';
import { onAbort, pause, untilAborted } from '../time/waiting';
import { readNodeClock } from '../measure/fold';
import { noteAftermath } from './aftermath';
import { awaitNodes, nodeSecondsLeft, outageOutwaited } from './clocks/nodes';
import { releaseCordons } from './send/cordons';
import { findLostOperation } from './send/lost-answer';
import { restoreOverrides } from './send/overrides';
import type { Plan } from './plan/plan';
import { pollControlPlane } from './clocks/control-plane';
import { PoolNodes, type Joining } from './clocks/pool-nodes';
import type { OperationLog } from './log';
import type { PoolAccess } from './pool-access';
import { submitChange } from './send/submit';

const RECONNECT_SECONDS = 5;
const RECONNECTS_PAST_DEADLINE = 3;

/** Syncs the watch and journals the baseline; null, with the reason journalled, if there is no node clock. */
export async function openNodes(
  log: OperationLog,
  access: PoolAccess,
  cluster: Cluster,
  joining?: Joining,
): Promise<PoolNodes | null> {
  try {
    const kube = kindOf(log.intent) === 'update' ? null : await access.kubernetes(cluster);
    if (kube) return await PoolNodes.open(log, access, kube, joining);
    log.emit({ type: 'goal', goal: { type: 'none' } });
  } catch (error) {
    if (!(error instanceof PoolwatchError)) throw error;
    log.emit({ type: 'nodes-unavailable', error: problemOf(error) });
  }
  return null;
}

/** After a restart, an unreachable Kubernetes API is an outage like any other: it is tried until the deadline. */
async function reopenNodes(log: OperationLog, access: PoolAccess): Promise<PoolNodes | null> {
  const { state } = log;
  const { services, signal } = access;
  if (state.nodesGivenUp || !state.nodesCurrentAsOf) return null;
  for (let late = 0; !signal.aborted; await pause(services.clock, RECONNECT_SECONDS, signal)) {
    try {
      const kube = await access.kubernetes();
      if (!kube) throw invalid('No Kubernetes context is linked to it any more.');
      return await PoolNodes.open(log, access, kube);
    } catch (error) {
      if (access.stopReason) break;
      log.warn(`The nodes could not be watched after the restart. ${messageOf(error)}`);
      if (state.controlPlane.state === 'running') continue;
      const awaited = readNodeClock(state).reading.state === 'running';
      if (!awaited && outageOutwaited(log)) break;
      const hopeful = nodeSecondsLeft(log) > 0 && state.controlPlane.state !== 'cancelled';
      if (hopeful || ++late < RECONNECTS_PAST_DEADLINE) continue;
      if (awaited) log.emit({ type: 'nodes-unavailable', error: problemOf(error) });
      break;
    }
  }
  return null;
}

/** Runs both clocks, neither waiting for the other, until each has stopped. */
export async function runClocks(
  log: OperationLog,
  access: PoolAccess,
  opening: Promise<PoolNodes | null> | PoolNodes | null,
  firstPollSeconds = 0,
): Promise<void> {
  const interrupted = new AbortController();
  // AbortSignal.any would keep every operation's signals alive on Node 20.
  const stopped = new AbortController();
  if (access.signal.aborted) stopped.abort(access.signal.reason);
  for (const signal of [access.signal, interrupted.signal])
    onAbort(signal, () => stopped.abort(signal.reason));
  const timeNodes = async () => {
    const nodes = await untilAborted(Promise.resolve(opening), interrupted.signal).catch((error: unknown) => {
      if (!interrupted.signal.aborted) throw error;
    });
    if (nodes) await awaitNodes(log, access.until(stopped.signal), nodes);
  };
  const timeControlPlane = async () => {
    await pollControlPlane(log, access, firstPollSeconds);
    if (log.state.interruption) interrupted.abort('suspended');
    // The nodes are watched for a while after a failure, and the survivors should take pods meanwhile.
    if (log.state.controlPlane.state === 'failed') await releaseCordons(log, access.until());
  };
  await Promise.all([timeControlPlane(), timeNodes()]);
}

export async function performChange(log: OperationLog, access: PoolAccess, plan: Plan): Promise<void> {
  const { state } = log;
  const nodes = await openNodes(log, access, plan.cluster);
  try {
    const cause = state.nodesGivenUp?.error;
    if (cause && (plan.requireNodes || plan.drains)) {
      const error = plan.drains
        ? new PoolwatchError(
            'invalid',
            `The nodes cannot be drained, so nothing was changed. ${cause.message}`,
            { code: 'CannotDrain' },
          )
        : invalid(`The nodes cannot be reached, so nothing was changed. ${cause.message}`);
      return log.emit({ type: 'refused', error: problemOf(error) });
    }
    await submitChange(log, access, plan, nodes);
    if (state.request === 'in-flight') await findLostOperation(log, access);
    if (state.request === 'accepted') await runClocks(log, access, nodes, state.firstPollSeconds);
  } finally {
    nodes?.close();
  }
}

/** Only observes: a change that was never sent stays unsent. */
export async function resumeChange(log: OperationLog, access: PoolAccess): Promise<void> {
  const { state } = log;
  if (state.end || state.request === 'refused') return;
  if (state.request === 'unsent' || state.request === 'deferred') {
    const message =
      'The change had not been accepted when Poolwatch stopped, and was not sent again. Ask for it anew.';
    return log.emit({ type: 'interrupted', reason: 'lost', message });
  }
  if (state.request === 'in-flight') await findLostOperation(log, access);
  if (state.request !== 'accepted') return;
  const opening = reopenNodes(log, access);
  try {
    await runClocks(log, access, opening);
  } finally {
    void opening.then((nodes) => nodes?.close());
  }
}

function journalStop(log: OperationLog, access: PoolAccess): void {
  const { state, intent } = log;
  const { stopReason } = access;
  const unsent = !intent.plannedSteps && (state.request === 'unsent' || state.request === 'deferred');
  if (unsent || stopReason === 'cancelled') return log.emit({ type: 'ended', cancelled: true });
  const message = 'Watching stopped. Resume the operation to learn its times.';
  log.emit({ type: 'interrupted', reason: stopReason === 'stopped' ? 'stopped' : 'suspended', message });
}

async function restored(log: OperationLog, access: PoolAccess): Promise<boolean> {
  if (log.intent.sandbox !== access.services.sandbox) return log.intent.sandbox !== null;
  return restoreOverrides(log, access).catch((error: unknown) => {
    access.debug(messageOf(error));
    return false;
  });
}

/** Does the work, and then, however it went: lets go of cordons, puts settings back and journals the end. */
export async function conduct(
  log: OperationLog,
  access: PoolAccess,
  work: () => Promise<void>,
): Promise<void> {
  const { state, intent } = log;
  const { services } = access;
  try {
    await work();
  } catch (error) {
    if (!access.stopReason) {
      services.log(
        `${intent.id}: ${error instanceof Error ? (error.stack ?? error.message) : String(error)}`,
      );
      const unsent = !intent.plannedSteps && state.request === 'unsent';
      if (unsent) log.emit({ type: 'refused', error: problemOf(error) });
      else log.emit({ type: 'interrupted', reason: 'suspended', message: messageOf(error) });
    }
  }
  const cutShort = access.stopReason !== undefined && state.request !== 'refused';
  await releaseCordons(log, access.until());
  if (!state.end && !state.interruption) {
    if (cutShort) journalStop(log, access);
    else {
      if (!intent.plannedSteps) await noteAftermath(log, access);
      log.emit({ type: 'ended', ...((await restored(log, access)) ? {} : { unrestored: true }) });
    }
  } else if (state.end?.unrestored && (await restored(log, access))) log.emit({ type: 'ended' });
}
