import { invalid } from '../core/errors';
import type { OperationRecord } from '../core/measure/record';
import { ONLY_WATCHED, type CancelWay } from '../core/operation/cancelling';
import type { Running } from '../core/operation/operations';
import { describeCancel, describeStopWatching } from '../present/questions';
import type { Engine } from './engine';
import type { Engines } from './engines';
import { isRunningElsewhere } from './served-sandbox';
import type { User } from './user';

// Cancelling, letting go of and resuming an operation, in whichever clouds it was made.

async function sandboxOf({ real }: Engines, id: string): Promise<string | null> {
  return (await real.services.journal.read(id)).header.sandbox;
}

export interface Cancellation {
  engine: Engine;
  record: OperationRecord;
  way: CancelWay;
}

/** Throws unless the operation could be cancelled from here. Sends nothing. */
export async function planCancel(engines: Engines, id: string): Promise<Cancellation> {
  const view = await engines.writerOf(id).operations.view(id);
  const { record, resumable } = view;
  if (record.outcome !== 'running' && !resumable && record.controlPlane.state !== 'timed-out')
    throw invalid(`That operation has ended (${record.outcome}), so there is nothing to cancel.`);
  if (record.origin !== 'poolwatch') throw invalid(ONLY_WATCHED);
  const engine = await engines.owning(await sandboxOf(engines, id));
  if (!engine)
    throw invalid(
      'That operation ran in a sandbox that is not being served, so it cannot be cancelled from here.',
    );
  const found = await engine.operations.cancelWay(view);
  if ('way' in found) return { engine, record, way: found.way };
  throw found.refusal;
}

export async function cancel(
  { engine: { operations }, record, way }: Cancellation,
  user: User,
): Promise<void> {
  const verb = 'Stop the Operation';
  await user.confirm(describeCancel(record, way), verb);
  // The request may have left while the question was open.
  const latest = await operations.view(record.id);
  if (way !== 'cloud' && latest.cancels === 'cloud')
    await user.confirm(describeCancel(latest.record, 'cloud'), verb);
  await user.wait(`Asking ${record.cloud} to stop`, () => operations.cancel(record.id));
}

export async function stopWatching(engines: Engines, id: string, user: User): Promise<void> {
  const { operations } = engines.writerOf(id);
  const { record, mine } = await operations.view(id);
  if (!mine) throw invalid('That operation is not being timed here. Stop it where it was started.');
  await user.confirm(describeStopWatching(record), 'Stop Watching');
  await operations.stop(id);
}

/**
 * Who may take over an operation. Once its sandbox has stopped that is the real engine, which ends it and sends
 * nothing; while its sandbox runs in another window, nobody here.
 */
async function heirOf(engines: Engines, sandbox: string | null): Promise<Engine | undefined> {
  const owner = await engines.owning(sandbox);
  if (owner || sandbox === null) return owner;
  return (await isRunningElsewhere(engines.real.home, sandbox)) ? undefined : engines.real;
}

export interface Abandoned {
  id: string;
  sandbox: boolean;
  /** It is in the sandbox that `poolwatch sandbox` serves, which is touched only when asked for. */
  served: boolean;
  /** The user chose to stop watching it. */
  stopped: boolean;
}

/** The unfinished operations that nobody is watching and that can be taken over here. */
export async function findAbandoned(engines: Engines): Promise<Abandoned[]> {
  const found = [];
  for (const { intent, stopped } of await engines.real.operations.abandoned()) {
    const heir = await heirOf(engines, intent.sandbox);
    const served = heir !== engines.real && heir !== engines.sandbox;
    if (heir) found.push({ id: intent.id, sandbox: intent.sandbox !== null, served, stopped });
  }
  return found;
}

/** Only observes. Null if the operation has ended, or another process is watching it. */
export async function resumeOperation(engines: Engines, id: string): Promise<Running | null> {
  const heir = await heirOf(engines, await sandboxOf(engines, id));
  if (!heir) throw invalid("That operation is in another window's sandbox. Resume it there.");
  return heir.operations.resume(id);
}
