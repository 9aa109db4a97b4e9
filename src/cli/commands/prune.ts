import {
  amountOf,
  contentsOf,
  describePrune,
  findPrunable,
  prune as deleteFound,
  type Pruned,
} from '../../app/prune';
import type { CommandContext } from '../context';
import { EXIT } from '../exit';
import { paragraph } from '../terminal/text';

export async function prune(context: CommandContext, seconds: number): Promise<number> {
  const engine = context.engines.real;
  const { dryRun, sandbox: onlySandbox } = context.flags;
  const found = await findPrunable(engine, seconds, (_cluster, sandbox) => sandbox || !onlySandbox);
  const { kept } = found;
  const contents = contentsOf(found);
  const { before, staying, question } = describePrune(engine, found, seconds);
  const print = (pruned: Pruned, lines: string[]) =>
    context.print({ ...(dryRun ? { dryRun } : {}), before, ...pruned, kept }, (width) =>
      lines.flatMap((line) => paragraph(line, width)),
    );
  if (found.units.length === 0)
    print(contents, [`There is nothing to delete from before ${before}.`, ...staying]);
  else if (dryRun) context.printDryRun({ before, ...contents, kept }, question);
  else {
    await context.starter.confirm(question, 'Delete');
    const pruned = await deleteFound(engine, found, context.signal);
    print(pruned, [`Deleted ${amountOf(pruned)}.`]);
    if (context.signal.aborted) return EXIT.failed;
  }
  return EXIT.done;
}
