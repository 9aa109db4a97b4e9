import { invalid } from '../../app/errors';
import type { HistoryFlags } from '../commands/history';
import type { FleetFlags } from '../commands/record-fleet';
import { address, cutoff, moment, oneOf, positiveDuration, wholeDays, wholeNumber } from '../../app/input';
import { command, flag, required, toggle, type Declaring } from './declare';

export function declareOperations({ program, choose, argv }: Declaring): void {
  program.commandsGroup("Time others' changes, with read rights only:");

  command(program, 'attach <CLUSTER> <POOL>', {
    summary: 'time the operation that is running on a pool',
    examples: ['attach prod work'],
  }).action((cluster: string, pool: string) =>
    choose(async (context) => (await import('../commands/attach')).attach(context, cluster, pool)),
  );

  command(program, 'record <CLUSTER...>', {
    summary: 'record every pool change, and how long pods wait',
    details: 'It runs until Ctrl-C, or around a command, whose exit status it passes on.',
    flags: [
      flag('--for <DURATION>', 'stop after this long', positiveDuration),
      flag('--listen <[HOST:]PORT>', 'serve /metrics and /healthz; a bare port means loopback', address),
      flag(
        '--retain <DAYS>',
        "delete these clusters' finished history after this long, such as 90d",
        wholeDays,
      ),
    ],
    examples: ['record prod --for 8h', 'record prod -- terraform apply', 'record prod staging --listen 9464'],
  })
    .usage('[options] <CLUSTER...> [-- COMMAND...]')
    .action(
      (
        given: string[],
        { for: seconds, ...flags }: Pick<FleetFlags, 'listen' | 'retain'> & { for?: number },
      ) => {
        const words = argv.includes('--') ? argv.slice(argv.indexOf('--') + 1) : [];
        const [cluster, ...others] = given.slice(0, given.length - words.length);
        if (cluster === undefined) throw invalid('Name a cluster before the --: record CLUSTER -- COMMAND.');
        if (words.length > 0 && seconds !== undefined) throw invalid('Give --for or a command, not both.');
        choose(async (context) => {
          if (context.flags.dryRun)
            throw invalid('Recording changes nothing itself, so it has no dry run. Leave out --dry-run.');
          if (others.length === 0 && (flags.listen ?? flags.retain) === undefined)
            return (await import('../commands/record')).record(context, cluster, { words, seconds });
          const { recordFleet } = await import('../commands/record-fleet');
          return recordFleet(context, [cluster, ...others], { ...flags, words, seconds });
        });
      },
    );

  program.commandsGroup('Operations:');

  command(program, 'history', {
    summary: 'list operations, newest first',
    details: 'With --sandbox, it lists only those made in the sandbox.',
    flags: [
      flag('--cluster <CLUSTER>', 'only on this cluster'),
      flag('--pool <POOL>', 'only on this pool'),
      flag(
        '--kind <KIND>',
        'create, scale, upgrade, delete or update',
        oneOf(['create', 'scale', 'upgrade', 'delete', 'update']),
      ),
      flag('--since <WHEN>', 'from this UTC date or time, or an age such as 7d', moment('start')),
      flag('--until <WHEN>', 'up to this time; a date includes its day', moment('end')),
      flag('--run <ID>', "only this run's"),
      flag('--limit <N>', 'the size of a page (default: 20, or all with --json)', wholeNumber(1)),
      flag('--before <ID>', 'the page after this operation'),
    ],
    examples: ['history', 'history --cluster prod --kind scale --since 7d --json'],
  }).action((flags: HistoryFlags) =>
    choose(async (context) => (await import('../commands/history')).history(context, flags)),
  );

  command(program, 'show <ID>', {
    summary: "show an operation's clocks and nodes",
    details: "Given a run's id, it shows that run's operations and results.",
    flags: [toggle('-f, --follow', 'follow it until it ends, and exit as it does')],
    examples: ['show 20260105-100000-120a3f9', 'show 20260105-100000-120a3f9 --follow'],
  }).action((id: string, flags: { follow?: true }) =>
    choose(async (context) => (await import('../commands/show')).show(context, id, flags)),
  );

  command(program, 'cancel <ID>', {
    summary: 'ask the cloud to stop an operation',
    details: 'What it has already done is not rolled back.',
    examples: ['cancel 20260105-100000-120a3f9'],
  }).action((id: string) =>
    choose(async (context) => (await import('../commands/cancel')).cancel(context, id)),
  );

  command(program, 'resume [ID]', {
    summary: 'carry on with what was interrupted',
    details:
      'An operation is only watched again. A run makes further changes, so it is confirmed first; it keeps its --baseline, --threshold and --out.',
    examples: ['resume', 'resume 20260105-100000-120a3f9'],
  }).action((id: string | undefined) =>
    choose(async (context) => (await import('../commands/resume')).resume(context, id)),
  );

  command(program, 'prune', {
    summary: 'delete old history',
    details: 'It keeps whatever is unfinished, and deletes a run or a stepped scale whole or not at all.',
    flags: [
      flag('--before <WHEN>', 'what ended before this UTC date or time, or an age such as 90d', cutoff),
    ],
    examples: ['prune --before 90d --dry-run', 'prune --before 2026-01-01 --yes'],
  }).action((flags: { before?: number }) => {
    const before = required(flags.before, '--before WHEN');
    choose(async (context) => (await import('../commands/prune')).prune(context, before));
  });
}
