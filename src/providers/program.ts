import spawn from 'cross-spawn';
import { invalid, PoolwatchError } from '../core/errors';
import { withTimeout } from '../core/time/waiting';
import type { Host } from '../network/host';

const TIMEOUT_SECONDS = 60;
const OUTPUT_LIMIT = 8 * 1024 * 1024;
/** On Windows these programs are batch files, which read their arguments again as shell text. */
const PLAIN_ARGUMENT = /^[\w.:/=@,+-]+$/;

export interface Program {
  /** Looked up on PATH, on Windows with `.cmd` and the other PATHEXT endings. */
  name: string;
  /** The user's setting, which outranks the name unless it is empty. */
  path: string;
  /** Added to the host's environment. */
  env?: Record<string, string>;
}

export interface ProgramResult {
  status: number | null;
  stdout: string;
  stderr: string;
}

/**
 * Runs a cloud's command line without a shell or a terminal. Resolves with null when the program is not
 * installed, and throws kind `sign-in` when it hangs or cannot be started.
 */
export async function runProgram(
  host: Host,
  program: Program,
  args: string[],
): Promise<ProgramResult | null> {
  const odd = args.find((argument) => !PLAIN_ARGUMENT.test(argument));
  if (odd !== undefined)
    throw invalid(`${JSON.stringify(odd)} cannot be passed to ${program.name}. Check its spelling.`);
  const timeoutError = () =>
    new PoolwatchError(
      'sign-in',
      `${program.name} did not answer within ${TIMEOUT_SECONDS} s. Run it in a terminal to see what it waits for.`,
    );
  return withTimeout(host.clock, { seconds: TIMEOUT_SECONDS, timeoutError }, (signal) =>
    collect(program, args, { ...host.env, ...program.env }, signal),
  );
}

function collect(program: Program, args: string[], env: Host['env'], signal: AbortSignal) {
  return new Promise<ProgramResult | null>((resolve, reject) => {
    const command = program.path || program.name;
    const child = spawn(command, args, { env, signal, stdio: ['ignore', 'pipe', 'pipe'], windowsHide: true });
    const output = { stdout: '', stderr: '' };
    for (const stream of ['stdout', 'stderr'] as const) {
      child[stream]?.setEncoding('utf8').on('data', (text: string) => {
        if (output[stream].length < OUTPUT_LIMIT) output[stream] += text;
      });
    }
    child.on('error', (error: NodeJS.ErrnoException) => {
      // A grandchild may hold the pipes open, which would keep this process alive.
      child.stdout?.destroy();
      child.stderr?.destroy();
      if (error.code === 'ENOENT' && !program.path) return resolve(null);
      const message = `${command} could not be run (${error.code ?? error.message}). Correct the path set for ${program.name}.`;
      reject(new PoolwatchError('sign-in', message, { cause: error }));
    });
    child.on('close', (status) =>
      resolve({ ...output, status, stdout: output.stdout.replace(/^\uFEFF/, '') }),
    );
  });
}

/** The line of a failed program's output that says what went wrong. */
export function complaintOf({ stderr, status }: ProgramResult): string {
  const lines = stderr.split(/\r?\n/).filter((line) => line.trim() !== '');
  const line = lines.find((text) => text.startsWith('ERROR')) ?? lines.at(-1);
  return line?.replace(/^ERROR:\s*/, '').slice(0, 300) ?? `It ended with status ${status ?? 'unknown'}.`;
}
