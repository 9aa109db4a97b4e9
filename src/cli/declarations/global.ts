import type { Command, Option } from 'commander';
import { commaList, patternList, positiveDuration } from '../../app/input';
import { PROVIDER_SETTINGS } from '../../app/providers';
import { readerOf } from '../../app/settings';
import { flag, listFlag, toggle } from './declare';

export function declareGlobalFlags(program: Command): void {
  const flags = [
    toggle('--json', 'print one JSON value; progress goes to stderr'),
    toggle('-y, --yes', 'confirm a change without being asked'),
    toggle('--dry-run', 'check a change and describe it, but send nothing'),
    flag(
      '--timeout <DURATION>',
      "each clock's deadline (default: 30m, more for an upgrade)",
      positiveDuration,
    ),
    toggle('--sandbox', 'use the built-in simulated clouds'),
    flag('--kubeconfig <FILE>', 'watch the nodes through this kubeconfig'),
    flag('--context <NAME>', 'watch the nodes through this context'),
    toggle('--require-nodes', 'refuse a change whose nodes cannot be watched'),
    listFlag('--ready-when <RULE>', 'also await resource:NAME or daemonset:NAMESPACE/NAME'),
    flag('--poll <DURATION>', 'time between polls of the cloud (default: 2s)', positiveDuration),
    listFlag('--startup-taint <KEY>', 'a taint that means not Ready yet', commaList),
    listFlag('--read-only <PATTERN>', 'refuse to change matching clusters', patternList),
    toggle('--managed-identity', "allow the machine's own cloud identity"),
    ...PROVIDER_SETTINGS.flatMap((own) =>
      own.flag ? flag(own.flag.usage, own.flag.help, readerOf(own)) : [],
    ),
    toggle('--verbose', "print Poolwatch's log on stderr"),
  ];
  for (const option of flags) program.addOption(option);
}

const flagsOf = (settings: typeof PROVIDER_SETTINGS) =>
  settings.flatMap(({ flag }) => flag?.usage.split(' ')[0] ?? []);

const REACHING = [
  ...['--sandbox', '--managed-identity', '--kubeconfig'],
  ...flagsOf(PROVIDER_SETTINGS.filter(({ selectsService }) => selectsService)),
];
const CLOUD = [...REACHING, ...flagsOf(PROVIDER_SETTINGS)];
const NODES = [...CLOUD, '--context', '--ready-when', '--startup-taint'];
const TIMING = [...NODES, '--timeout', '--poll', '--require-nodes'];
const CONFIRMED = ['--yes', '--dry-run'];
const SENDING = [...CLOUD, ...CONFIRMED, '--read-only'];
const CHANGING = [...TIMING, ...SENDING];

/** The global flags that each command heeds, beside --json and --verbose. Those not named here are changes. */
const HEEDED: Record<string, string[]> = {
  demo: ['--dry-run', '--timeout', '--poll'],
  sandbox: [],
  startup: [...NODES, '--dry-run'],
  clusters: [...REACHING, '--read-only'],
  pools: [...NODES, '--read-only'],
  doctor: [...CLOUD, '--context', '--read-only'],
  attach: TIMING,
  record: TIMING,
  history: ['--sandbox'],
  show: [],
  cancel: SENDING,
  resume: [...SENDING, '--poll'],
  prune: [...CONFIRMED, '--sandbox'],
  compare: [],
  cleanup: [...SENDING, '--context', '--poll'],
  export: ['--dry-run'],
  import: ['--dry-run'],
};

/** For a command's help. It still takes the others, since scripts pass one set of flags to every command. */
export function globalFlagsOf(command: Command): Option[] {
  const heeded = ['--json', '--verbose', ...(HEEDED[command.name()] ?? CHANGING)];
  return (command.parent?.options ?? []).filter(({ long = '' }) => heeded.includes(long));
}
