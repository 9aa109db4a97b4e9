import { EXPORT_FORMATS, formatOfName, type ExportFormat } from '../../app/export-formats';
import { fraction, oneOf } from '../../app/input';
import { command, flag, listFlag, required, toggle, type Declaring } from './declare';

const threshold = () =>
  flag('--threshold <PERCENT>', 'the least change that matters (default: 10%)', fraction);

export function declareResults({ program, choose }: Declaring): void {
  const formats = EXPORT_FORMATS.map(({ id }) => id);
  program.commandsGroup('Benchmark:');

  command(program, 'run <FILE>', {
    summary: 'run a scenario, then delete its pools',
    flags: [
      flag(
        '--baseline <BASELINE>',
        'compare with this run, result file or folder, and exit 3 on a regression',
      ),
      threshold(),
      listFlag('--out <PATH>', 'also save the results, in the format of its extension'),
      toggle('--force', 'go ahead in spite of blockers, or of a drain that is blocked'),
    ],
    examples: [
      'run scale.poolwatch.yaml --dry-run',
      'run scale.poolwatch.yaml --yes --baseline baseline.json',
    ],
  }).action(
    (file: string, flags: { baseline?: string; threshold?: number; out?: string[]; force?: boolean }) =>
      choose(async (context) => (await import('../commands/run')).run(context, file, flags)),
  );

  command(program, 'compare <BASELINE> <CANDIDATE>', {
    summary: 'say whether it got slower, and in which layer',
    details: 'Each side is a run id, RUN:VARIANT, a result file or a folder of them.',
    flags: [threshold()],
    examples: ['compare baseline.json 20260105-100000-120a3f9', 'compare RUN:small RUN:large --threshold 5%'],
  }).action((baseline: string, candidate: string, flags: { threshold?: number }) =>
    choose(async (context) =>
      (await import('../commands/compare')).compare(context, baseline, candidate, flags),
    ),
  );

  command(program, 'cleanup [CLUSTER]', {
    summary: 'delete the pools that runs left behind',
    flags: [
      flag('--run <ID>', "find this run's pools in CLUSTER by their tag, with no journal"),
      toggle('--force', 'delete what cannot be drained, and without a journal to show that the run is over'),
    ],
    examples: ['cleanup', 'cleanup bench --run 20260105-100000-120a3f9 --force'],
  }).action((cluster: string | undefined, flags: { run?: string; force?: boolean }) =>
    choose(async (context) => (await import('../commands/cleanup')).cleanup(context, cluster, flags)),
  );

  command(program, 'export <ID>', {
    summary: 'write an operation or a run as a report or as data',
    flags: [
      flag('--format <FORMAT>', `${formats.join(', ')} (default: by the extension of --out)`, oneOf(formats)),
      flag('--out <PATH>', 'write to this file in place of stdout'),
    ],
    examples: [
      'export 20260105-100000-120a3f9 --out report.html',
      'export 20260105-100000-120a3f9 --format csv',
    ],
  }).action((id: string, flags: { format?: ExportFormat; out?: string }) => {
    const named = flags.out === undefined || flags.out === '-' ? undefined : flags.out;
    const format = required(
      flags.format ?? (named === undefined ? undefined : formatOfName(named, 'Use one, or add --format.')),
      `--format ${formats.join('|')}`,
    );
    choose(async (context) =>
      (await import('../commands/export')).exportResults(context, id, { ...flags, format }),
    );
  });

  command(program, 'import <FILE...>', {
    summary: 'add result files, or folders of them, to the history',
    details: "It reads Poolwatch's, Telescope's and PerfKitBenchmarker's. Importing twice adds nothing.",
    examples: ['import results.json'],
  }).action((files: string[]) =>
    choose(async (context) => (await import('../commands/import')).importResults(context, files)),
  );
}
