import { backoffSeconds } from '../../calls/pacer';
import { hasKind, PoolwatchError } from '../../errors';
import { countOf } from '../../pools/pool';
import type { CloudOperation, OperationStatus } from '../../pools/provider';
import { isVersion } from '../../pools/versions';
import { listOf } from '../../text';
import type { Instant } from '../../time/clock';
import { formatDuration } from '../../time/duration';
import { pause } from '../../time/waiting';
import { cloudOperationOf, identityOf } from '../../pools/cloud-operations';
import type { OperationLog } from '../log';
import type { PoolAccess } from '../pool-access';
import { PollQueue } from './poll-queue';

/** A handle is given up after this many answers in a row that say it is no good. */
const DEAD_HANDLE_POLLS = 3;
/** On waking long past the deadline, the network gets this many tries to come back. */
const POLLS_AFTER_GAP = 6;
const GAP_SECONDS = 5;
const LONGEST_BACKOFF_SECONDS = 10;
/** The middle of two polls this far apart is within half a second of an end between them, round trips included. */
const DENSE_POLL_SECONDS = 0.7;

/** A create or an upgrade does not succeed before its nodes have registered. Anything else can end at any moment. */
function endIsLikely({ state, intent }: OperationLog): boolean {
  const { action } = intent.change;
  if ((action !== 'create' && action !== 'upgrade') || !state.goal || state.nodesGivenUp) return true;
  return [...state.ledger.seen.values()].filter(({ onTarget }) => onTarget).length >= (intent.to ?? 0);
}

/** When the operation itself cannot be read any more, the pool's own state says how it went; null if it cannot. */
async function statusFromPool(access: PoolAccess): Promise<OperationStatus | null> {
  const { provider, intent } = access;
  const { change, to, target, onlySize } = intent;
  if (change.action === 'update') {
    throw new PoolwatchError('not-found', `${intent.cloud} no longer shows the operation.`);
  }
  const pool = await access.pool({ readOnce: true });
  if (!pool) {
    if (change.action === 'delete') return { state: 'succeeded' };
    return {
      state: 'failed',
      error: { code: 'NotFound', message: `The pool ${change.pool} does not exist.` },
    };
  }
  const scaled = change.action !== 'scale' || countOf(pool, onlySize ?? undefined) === to;
  // A count that is neither the one before nor ours is someone else's, and so is the state that goes with it.
  if (!scaled && countOf(pool, onlySize ?? undefined) !== intent.from) return null;
  if (pool.activity === 'failed') {
    const message = pool.stateMessage ?? `The pool's state is ${pool.state ?? 'failed'}.`;
    return { state: 'failed', error: { code: pool.state ?? 'Failed', message } };
  }
  if (change.action === 'remove-machines' && pool.activity === 'settled') {
    const left =
      (await provider.machines(access.calls({ readOnce: true }), pool))?.filter(({ id }) =>
        change.machines.includes(id),
      ) ?? [];
    if (left.some(({ condition }) => condition === 'deleting')) return { state: 'running' };
    const message = `The operation is over, but did not delete ${listOf(left.map(({ name }) => name))}.`;
    if (left.length > 0) return { state: 'failed', error: { code: 'MachinesRemain', message } };
  }
  const upgraded = !target?.version || isVersion(pool.version ?? '', target.version);
  const settled = pool.activity === 'settled' && change.action !== 'delete' && scaled && upgraded;
  return settled
    ? { state: 'succeeded' }
    : { state: 'running', ...(pool.state ? { progress: pool.state } : {}) };
}

async function statusWithoutHandle(
  log: OperationLog,
  access: PoolAccess,
  operation: CloudOperation,
): Promise<{ status: OperationStatus | null; sentAt: Instant }> {
  const sentAt = access.services.clock.now();
  const listed = await access.operations({ readOnce: true }).catch(() => []);
  const same = listed.find((found) => identityOf(found) === identityOf(operation));
  if (same && JSON.stringify(same.handle) !== JSON.stringify(operation.handle)) {
    const correlationId = same.correlationId ?? operation.correlationId;
    log.emit({ type: 'adopted', operation: { ...cloudOperationOf(same), correlationId } });
  }
  return { status: same?.status ?? (await statusFromPool(access)), sentAt };
}

async function statusByHandle(access: PoolAccess, operation: CloudOperation) {
  const { services, provider, intent } = access;
  const asked = services.clock.now();
  let firstSent: Instant | undefined;
  const calls = access.calls({ readOnce: true, onRead: (at) => (firstSent ??= at) });
  const status = await provider.poll(calls, intent.cluster, operation.handle);
  return { status, sentAt: firstSent ?? asked };
}

function endAtDeadline(log: OperationLog, failure: PoolwatchError | undefined, afterGap: boolean): void {
  const { state, intent } = log;
  if (failure && afterGap) {
    // It most likely ended while nobody was watching, and the cloud will tell how once it can be asked.
    const message = `${intent.cloud} could not be asked how the operation ended; resume it later. ${failure.message}`;
    return log.emit({ type: 'interrupted', reason: 'suspended', message });
  }
  const timeout = formatDuration(intent.timeoutSeconds);
  const last = state.progress ? ` It last said "${state.progress}".` : '';
  const message = failure
    ? `${intent.cloud} could not be polled when the timeout of ${timeout} ran out, so the operation may or may not have ended. ${failure.message}`
    : `${intent.cloud} had not finished after ${timeout}, and may still be at work.${last}`;
  log.emit({ type: 'timed-out', clock: 'controlPlane', error: { code: 'Timeout', message } });
}

/** The polls that come after the deadline: one, or after a gap several, since the network may not be back yet. */
class Overtime {
  afterGap = false;
  private pollsLeft: number | undefined;

  constructor(private readonly log: OperationLog) {}

  get spent(): boolean {
    return this.pollsLeft === 0;
  }

  beforePoll(): void {
    const overdue = -this.log.deadline.secondsLeft();
    if (this.pollsLeft === undefined) this.afterGap = overdue > GAP_SECONDS;
    if (overdue >= 0) this.pollsLeft = (this.pollsLeft ?? (this.afterGap ? POLLS_AFTER_GAP : 1)) - 1;
  }

  answered(): void {
    if (this.pollsLeft !== undefined) this.pollsLeft = 0;
  }

  longestWait(): number {
    // A timer can fire a shade early, which would cost a needless poll just before the deadline.
    return this.pollsLeft === undefined ? this.log.deadline.secondsLeft() + 0.01 : LONGEST_BACKOFF_SECONDS;
  }
}

/** Polls until the control plane's clock stops. A failed poll is never a failed operation. */
export async function pollControlPlane(
  log: OperationLog,
  access: PoolAccess,
  firstPollSeconds: number,
): Promise<void> {
  const queue = PollQueue.of(access);
  const leave = queue.join(access);
  await keepPolling(log, access, firstPollSeconds, queue).finally(leave);
}

async function keepPolling(
  log: OperationLog,
  access: PoolAccess,
  firstPollSeconds: number,
  queue: PollQueue,
): Promise<void> {
  const { state, intent } = log;
  const { services, signal } = access;
  let failures = 0;
  let deadPolls = state.operation?.handle === null ? DEAD_HANDLE_POLLS : 0;
  const overtime = new Overtime(log);
  if (firstPollSeconds > 0)
    await pause(services.clock, Math.min(firstPollSeconds, overtime.longestWait()), signal);
  while (state.controlPlane.state === 'running' && state.operation && !signal.aborted) {
    let wait = services.settings().pollSeconds;
    let failure: PoolwatchError | undefined;
    try {
      await queue.untilWorthPolling(access, log.deadline);
      overtime.beforePoll();
      const byHandle = deadPolls < DEAD_HANDLE_POLLS;
      const { status, sentAt } = await (byHandle
        ? statusByHandle(access, state.operation)
        : statusWithoutHandle(log, access, state.operation));
      if (!status) {
        const message = `${intent.cloud} no longer shows the operation, and the pool has been changed since, so how it ended is unknown.`;
        return log.emit({ type: 'interrupted', reason: 'lost', message });
      }
      log.emit({ type: 'polled', sentAt, status });
      if (status.state !== 'running') return;
      if (byHandle) deadPolls = 0;
      overtime.answered();
      failures = 0;
      if (byHandle && access.provider.undatedEnds && endIsLikely(log))
        wait = Math.min(wait, DENSE_POLL_SECONDS);
      wait = Math.max(wait, status.retryAfterSeconds ?? 0);
    } catch (error) {
      if (access.stopReason) return;
      if (!(error instanceof PoolwatchError)) throw error;
      failures++;
      if (hasKind(error, 'not-found', 'refused', 'forbidden')) deadPolls++;
      access.debug(`a poll failed: ${error.message}`);
      if (failures === DEAD_HANDLE_POLLS)
        log.warn(`Polling the operation failed (${error.code}). ${error.message}`);
      failure = error;
      wait = Math.max(wait, error.retryAfterSeconds ?? backoffSeconds(failures, LONGEST_BACKOFF_SECONDS));
    }
    if (overtime.spent) return endAtDeadline(log, failure, overtime.afterGap);
    await pause(services.clock, Math.min(wait, overtime.longestWait()), signal);
  }
}
