import { Command, CommanderError, Help } from 'commander';
import { version } from '../../package.json';
import { problemOf, type Problem } from '../app/errors';
import { NATIVE_NAMES, REFERENCE_FORMS } from '../app/providers';
import { declareChanges } from './declarations/changes';
import { examples, type Action } from './declarations/declare';
import { declareGlobalFlags, globalFlagsOf } from './declarations/global';
import { declareLooking, declareTrying } from './declarations/looking';
import { declareOperations } from './declarations/operations';
import { declareResults } from './declarations/results';
import { EXIT } from './exit';
import type { GlobalFlags } from './flags';

// All that this file imports is loaded for `--help`: each action imports its own code when it runs.

const CLUSTER_HELP = `
CLUSTER is a name that is unique, or one of:
${[...REFERENCE_FORMS, ...NATIVE_NAMES].map((form) => `  ${form}`).join('\n')}

Exit codes: 0 done; 1 failed, cancelled or timed out; 2 bad input, and nothing
was changed; 3 regression; 4 inconclusive.`;

/** On the first page the commands matter more than the flags, so those go last. */
function formatHelp(command: Command, help: Help): string {
  const sections = Help.prototype.formatHelp.call(help, command, help).trimEnd().split('\n\n');
  const goesLast = (section: string) => Number(!command.parent && section.startsWith('Options:'));
  return `${sections.sort((a, b) => goesLast(a) - goesLast(b)).join('\n\n')}\n`;
}

/** Reads the arguments into the action that they ask for; null once help or the version is printed. */
export function parseArguments(argv: string[]): { flags: GlobalFlags; action: Action } | null {
  const program = new Command('poolwatch')
    .description('Find out why your Kubernetes nodes are slow to arrive, and time changes to their pools.')
    .usage('COMMAND [options]')
    .exitOverride()
    .configureOutput({ outputError: () => undefined })
    .configureHelp({
      formatHelp,
      showGlobalOptions: true,
      visibleGlobalOptions: globalFlagsOf,
      subcommandTerm: (command) => command.name(),
    })
    .addHelpText('after', CLUSTER_HELP)
    .addHelpText(
      'after',
      examples(['startup', 'startup render --sandbox', 'demo', 'scale prod work --count 5', 'help scale']),
    );
  declareGlobalFlags(program);
  program.version(version, '-V', 'print the version; so does --version before a command');

  const chosen: Action[] = [];
  const choose = (action: Action) => void chosen.push(action);
  for (const declare of [declareTrying, declareLooking, declareChanges, declareOperations, declareResults]) {
    declare({ program, choose, argv });
  }
  program.commandsGroup('More:').helpCommand('help [COMMAND]', "show a command's flags and examples");
  try {
    // Not declared as a global flag, since `create` has a --version of its own.
    program.parse(argv[0] === '--version' ? ['-V'] : argv, { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError) || error.exitCode !== 0) throw error;
  }
  return chosen[0] ? { flags: program.opts(), action: chosen[0] } : null;
}

function usageProblem(error: unknown): Problem {
  if (!(error instanceof CommanderError)) return problemOf(error);
  const said = error.code === 'commander.help' ? 'name a command' : error.message.replace(/^error: /, '');
  const [cause = '', suggestion] = said.split('\n');
  const advice = suggestion?.slice(1, -1) ?? 'Add --help to see the usage.';
  const sentence = cause.charAt(0).toUpperCase() + cause.slice(1).replace(/\.$/, '');
  return { code: 'InvalidInput', message: `${sentence}. ${advice}` };
}

/** Resolves to the exit code. */
export async function runProgram(argv: string[]): Promise<number> {
  let parsed;
  try {
    parsed = parseArguments(argv);
  } catch (error) {
    const own = argv.includes('--') ? argv.slice(0, argv.indexOf('--')) : argv;
    const { Terminal } = await import('./terminal/terminal');
    const { reportError } = await import('./report-error');
    const { standardStreams } = await import('./standard-streams');
    reportError(new Terminal(standardStreams, process.env), usageProblem(error), own.includes('--json'));
    return EXIT.badInput;
  }
  return parsed ? (await import('./boundary')).runAction(parsed.flags, parsed.action) : EXIT.done;
}
