import { cancel as cancelOperation, planCancel } from '../../app/control';
import { hasKind, invalid } from '../../app/errors';
import { findRun } from '../../app/runs';
import { describeCancel } from '../../present/questions';
import type { CommandContext } from '../context';
import { EXIT } from '../exit';
import { paragraph } from '../terminal/text';

export async function cancel(context: CommandContext, id: string): Promise<number> {
  const { engines } = context;
  const cancellation = await planCancel(engines, id).catch(async (error: unknown) => {
    if (!hasKind(error, 'not-found') || !(await findRun(engines.all(), id))) throw error;
    throw invalid(
      `That is a run, not an operation. Interrupt its process, and it deletes its pools; if that has gone, use: poolwatch cleanup --run ${id}`,
    );
  });
  context.checkReach(cancellation.record);
  if (context.flags.dryRun) {
    context.printDryRun(cancellation.record, describeCancel(cancellation.record, cancellation.way));
    return EXIT.done;
  }
  await cancelOperation(cancellation, context.user);
  const { record, resumable } = await engines.real.operations.view(id);
  const next = resumable ? `poolwatch resume ${id}` : `poolwatch show ${id} --follow`;
  context.print({ ...record, cancelRequested: true }, (width) => [
    ...paragraph(`${record.cloud} has been asked to stop. To see it end:`, width),
    `  ${next}`,
  ]);
  return EXIT.done;
}
