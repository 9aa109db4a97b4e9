import type { Check } from '../../core/pools/provider';
import { runDoctor } from '../../app/doctor';
import type { CommandContext } from '../context';
import { EXIT } from '../exit';
import { bold, paragraph, toned, type Line } from '../terminal/text';
import { SANDBOX_BADGE } from '../views/operation';

const MARKS: Record<Check['status'], Line> = {
  ok: toned('good', '✓ '),
  warning: toned('warn', '! '),
  failed: toned('bad', '✗ '),
};

export async function doctor(context: CommandContext, cluster?: string): Promise<number> {
  const engine = await context.engine();
  const { services } = engine;
  const report = await runDoctor(engine, { cluster, kube: context.timingOptions().kube }, context.user);
  const sandbox = services.sandbox !== null;
  context.print({ ...report, sandbox }, (width) => [
    ...paragraph([bold(report.cluster ?? 'Your sign-ins'), ...(sandbox ? [' ', SANDBOX_BADGE] : [])], width),
    '',
    ...report.checks.flatMap(({ name, status, detail, fix }) => [
      ...paragraph([bold(`${name}:`), ` ${detail}`], width, MARKS[status]),
      ...(fix === undefined ? [] : paragraph(fix, width, '  Fix: ')),
    ]),
  ]);
  return report.ok ? EXIT.done : EXIT.failed;
}
