import type { Running } from '../core/operation/operations';
import type { OperationView } from '../core/operation/view';
import type { OperationRecord } from '../core/measure/record';
import { forcibleRefusal } from '../app/changes';
import { planCancel } from '../app/control';
import { cloudHasEnded } from '../present/questions';
import { ADD_FORCE, type CommandContext } from './context';
import { exitCodeOfRecord } from './exit';
import { whenAborted } from './interruptions';
import { dim, paragraph, type Drawing } from './terminal/text';
import { drawOperation, progressOf } from './views/operation';

/** Shows the clocks of an operation that this process writes, until it ends or a signal stops the watching. */
export async function watch(context: CommandContext, running: Running): Promise<OperationView> {
  const { id } = running;
  const { operations } = context.engines.writerOf(id);
  whenAborted(context.interruptions.claim().first, () => void operations.stop(id));
  let latest = await operations.view(id);
  const known = latest.record.warnings;
  if (!context.terminal.animated) context.terminal.note(`Operation ${id}`);
  const record = await context.progress(running.done, async () =>
    progressOf((latest = await operations.view(id)), known),
  );
  // A clock that is no longer watched stays where it was last seen.
  return { ...endedView(record), showing: latest.showing };
}

/** An operation's end as it was in memory, which holds even where the journal could not be written. */
export function endedView(record: OperationRecord): OperationView {
  return { record, elapsed: null, showing: { controlPlane: 0, nodes: 0 }, mine: false, resumable: false };
}

/** With `--json` the picture is still worth seeing, on stderr. */
export function printOperation(context: CommandContext, value: unknown, drawing: Drawing): void {
  context.terminal.err((width) => ['', ...(context.flags.json ? drawing(width) : [])]);
  context.print(value, drawing);
}

/** Says how to carry on with each operation that was left running in the cloud. */
export async function adviseOnInterrupted(
  context: CommandContext,
  records: OperationRecord[],
): Promise<void> {
  for (const record of records) {
    const { id, cloud, outcome, sandbox } = record;
    if (outcome !== 'interrupted') continue;
    if (sandbox && !(await context.engines.served())) {
      context.terminal.note(
        'In a real cloud it would still be running, but this sandbox ends with the command.',
      );
    } else if ((await context.engines.real.operations.view(id).catch(() => undefined))?.resumable) {
      const over = cloudHasEnded(record);
      const stoppable = await planCancel(context.engines, id).then(Boolean, () => false);
      context.terminal.err(() => [
        over
          ? `${cloud} has ended its part, but the nodes were still awaited.`
          : `The operation is still running in ${cloud}.`,
        `  To watch it again:  poolwatch resume ${id}`,
        ...(stoppable ? [`  To stop it:         poolwatch cancel ${id}`] : []),
      ]);
    }
  }
}

/** Watches an operation to its end, prints its record and resolves to the exit code. */
export async function watchAndReport(context: CommandContext, running: Running): Promise<number> {
  const view = await watch(context, running);
  const { record } = view;
  printOperation(context, record, (width) => [
    ...drawOperation(view, width),
    ...paragraph(dim(`Details: poolwatch show ${record.id}`), width),
  ]);
  await adviseOnInterrupted(context, [record]);
  if (forcibleRefusal(record) !== null) context.terminal.note(ADD_FORCE);
  return exitCodeOfRecord(record);
}
