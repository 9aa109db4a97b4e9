import { attach as attachTo } from '../../app/changes';
import { invalid } from '../../app/errors';
import type { CommandContext } from '../context';
import { watchAndReport } from '../watching';
import { show } from './show';

export async function attach(context: CommandContext, cluster: string, pool: string): Promise<number> {
  if (context.flags.dryRun)
    throw invalid('Attaching changes nothing, so it has no dry run. Leave out --dry-run.');
  const options = context.timingOptions();
  const attached = await attachTo(await context.engine(), { cluster, pool, options }, context.user);
  if (attached.done) return watchAndReport(context, attached);
  context.terminal.note(`Poolwatch has this change already, as operation ${attached.id}.`);
  return show(context, attached.id, { follow: true });
}
